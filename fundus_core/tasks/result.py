"""A result: an explanation's numbers, what they are, and their doubts. Every view renders one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean, stdev
from typing import Literal

import numpy as np
from scipy.special import logit

from fundus_core.anatomy.frame import DISC_SPAN
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, REGIONS
from fundus_core.metrics.locating import Location
from fundus_core.metrics.ranks import Ranks
from fundus_core.metrics.sector_scores import DEFAULT_THRESHOLD, Scores, Shares, scored_area
from fundus_core.models.model import Model
from fundus_core.saliency.integrated import allowed_error
from fundus_core.saliency.registry import Method
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.restoration import Restoration, restore
from fundus_core.tasks.targets import gives_reason
from fundus_core.tasks.task import Runner, run_here

LAYERS = ("Map", "Strongest", "Disc", "Cup", "Sectors", "Red-free")
# The contours of a map that names a rim already show where it is strongest.
REASON_LAYERS = tuple(layer for layer in LAYERS if layer != "Strongest")
_LEAST_SHARE = 0.25
_COARSEST = DISC_SPAN / 2  # of the square on the disc, which makes it the disc's radius
Doubt = Literal[
    "simulated",
    "orientation",
    "side",
    "part",
    "outlines",
    "borderline",
    "empty",
    "estimate",
    "sum",
    "edge",
    "backwards",
    "classes",
    "coarse",
    "share",
]


@dataclass(frozen=True)
class Display:
    """How a map is drawn and scored, on a screen or in a file.

    `score` is one of SCORES. With `per_area`, two maps are compared by each region's score
    divided by its area. With `signed`, a map's negative part is drawn too.
    """

    layers: Sequence[str] = LAYERS[:-1]
    opacity: float = 0.7
    threshold: float = DEFAULT_THRESHOLD
    scheme: str = DEFAULT_SCHEME
    score: str = "smoothed"
    per_area: bool = False
    signed: bool = False


def layers_for(method: Method, model: Model) -> list[str]:
    """Give the layers that suit one map."""
    return list(REASON_LAYERS if gives_reason(method, model) else LAYERS)


@dataclass(frozen=True, eq=False)
class Result:
    """An explanation, scored as `display` says. An empty map or an unknown side has no `scores`.

    A signed map also has a `location`, and may have the `restoration` of the rim there.
    """

    explanation: Explanation
    display: Display
    scores: Scores | None
    restoration: Restoration | None = None

    @classmethod
    def of(cls, explanation: Explanation, display: Display) -> Result:
        return cls(explanation, display, explanation.scores(display.scheme, display.threshold))

    def restored(self, run: Runner = run_here) -> Result:
        """Add the restoration, if there is a rim to restore and `run` has scored it."""
        return replace(self, restoration=restore(self.explanation, self.display.scheme, run))

    @cached_property
    def location(self) -> Location | None:
        return self.explanation.location(self.display.scheme)

    @property
    def leader(self) -> str | None:
        """The region that the sentence names."""
        named = self.location or self.shares
        return named.leader if named else None

    @property
    def shares(self) -> Shares | None:
        """The chosen score: the one that is outlined, put in words and compared."""
        return getattr(self.scores, self.display.score) if self.scores else None

    def area(self) -> np.ndarray:
        """Mark the pixels of the crop that `shares` counts."""
        explanation, display = self.explanation, self.display
        return scored_area(
            explanation.map, display.score, display.threshold, explanation.placement.span
        )

    def ranks(self) -> Ranks | None:
        """Rank the regions by `shares`, to compare this map with another."""
        explanation, display = self.explanation, self.display
        if (regions := explanation.placement.regions(display.scheme)) is None:
            return None
        return Ranks.of_map(
            explanation.map,
            regions,
            display.score,
            display.threshold,
            per_area=display.per_area,
            span=explanation.placement.span,
        )

    @property
    def doubts(self) -> list[Doubt]:
        """What a reader must know before relying on the numbers. `text.doubts` words each."""
        explanation, eye, notes = self.explanation, self.explanation.eye, self.explanation.notes
        allowed = allowed_error(notes.get("margin_change", 0))
        architecture = explanation.model.architecture
        pair = (explanation.method.id, architecture and architecture.name)
        raised: dict[Doubt, object] = {
            "simulated": eye.is_simulated,
            "orientation": eye.orientation_question,
            "side": eye.laterality.question and not eye.orientation_question,
            "part": eye.part,
            "outlines": eye.outlines.source == "model",
            "borderline": explanation.call == "borderline"
            and not (
                explanation.gives_reason
                or explanation.model.target
                or explanation.model.kind == "elsewhere"
            ),
            "empty": explanation.is_empty,
            "estimate": notes.get("masks_run", 0) < notes.get("masks", 0),
            "sum": notes.get("completeness_error", 0) > allowed,
            "edge": pair == ("guided", "inceptionv3"),
            "backwards": explanation.progress.is_backwards,
            "share": _misses_the_answer(explanation),
            "classes": explanation.classes,
            "coarse": explanation.progress.step.grain > _COARSEST * explanation.placement.span,
        }
        return [doubt for doubt, is_raised in raised.items() if is_raised]


def _misses_the_answer(explanation: Explanation) -> bool:
    """HiResCAM shares out the log-odds only where a model's top is about linear in the CAM layer."""
    if (signed := explanation.signed_map) is None or not explanation.model.stated:
        return False
    margin = logit(np.clip(explanation.p_glaucoma, 1e-6, 1 - 1e-6))
    return bool(abs(margin) > 1 and signed.sum() / margin < _LEAST_SHARE)


def share_summary(results: list[Result]) -> dict[str, dict[str, float]]:
    """Summarize each region's share over one eye's results. One map has no standard deviation."""
    summary = {}
    for region in REGIONS:
        shares = [x.shares.regions[region] for x in results if x.shares]
        summary[region] = {
            "mean": fmean(shares),
            **({"standard_deviation": stdev(shares)} if len(shares) > 1 else {}),
            "lowest": min(shares),
            "highest": max(shares),
            "chance": fmean(x.scores.chance[region] for x in results if x.scores),
        }
    return summary
