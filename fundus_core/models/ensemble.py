"""All the models that vote, explained as one. Imports no TensorFlow."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from fundus_core.models.model import Model, ModelInput

ENSEMBLE = "ensemble"
_SHIPPED_COUNT = 20
# Chosen on RIM-ONE DL's training eyes, where these two place a planted notch less well.
_MAP_WEIGHTS = {"resnet50": 0.25, "xception": 0.5}


@dataclass(frozen=True, repr=False)
class Ensemble(Model):
    """Several models whose score is the mean of theirs. Only its `members` can be loaded."""

    members: tuple[Model, ...] = ()

    @classmethod
    def of(cls, members: Sequence[Model]) -> Ensemble:
        first, count = members[0], len(members)
        return cls(
            name=ENSEMBLE,
            title="All twenty" if count == _SHIPPED_COUNT else f"All {count} models",
            kind="ensemble",
            group=ENSEMBLE,
            backend=first.backend,
            path=first.path.parent,
            modified=max(member.modified for member in members),
            members=tuple(members),
        )

    @property
    def map_weights(self) -> list[float]:
        """How much each member counts in the mean of their maps. In the score, all count alike."""
        return [_MAP_WEIGHTS.get(member.group, 1) for member in self.members]

    @functools.cached_property
    def input(self) -> ModelInput:
        """The crop on which its map is drawn. Each member still reads its own."""
        return self.members[0].input

    @functools.cached_property
    def digest(self) -> str:
        parts = [member.digest for member in self.members], self.map_weights
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    @property
    def is_shipped(self) -> bool:
        return all(member.is_shipped for member in self.members)
