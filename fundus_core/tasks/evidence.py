"""What else is known about an explanation, by which to judge it."""

from dataclasses import dataclass, field

from fundus_core.models.catalogue import Model, catalogue
from fundus_core.saliency.registry import QUICK_METHODS, other_seed
from fundus_core.tasks.explanation import Explanation, explain, explain_many
from fundus_core.tasks.prediction import Prediction, predict


@dataclass(frozen=True)
class Verdict:
    """A study's, on a method against one control: passes, fails or unclear."""

    word: str
    eyes: int


@dataclass(frozen=True, eq=False)
class Evidence:
    """None is not known yet. `others` are of the same eye and model, by methods of other families.

    SmoothGrad's three share their samples, so they are no check on one another.
    """

    explanation: Explanation
    votes: Prediction | None = None
    others: list[Explanation] = field(default_factory=list)
    reseeded: Explanation | None = None
    checks: dict[str, Verdict] | None = None

    @property
    def is_complete(self) -> bool:
        is_random = other_seed(self.explanation.method.family, self.explanation.settings)
        return self.checks is not None and bool(self.votes and (self.reseeded or not is_random))


def voters() -> list[Model]:
    """The models trained here. A Keras file of the user's own does not vote."""
    return [model for model in catalogue().values() if model.architecture]


def gather_evidence(
    explanation: Explanation, at_hand: list[Explanation], checks: dict[str, Verdict]
) -> Evidence:
    """It computes the votes, the quick methods that are not `at_hand`, and another seed's map."""
    eye, model, method = explanation.eye, explanation.model, explanation.method
    known = {each.method.id: each for each in at_hand if each.model == model}
    lacking = [name for name in QUICK_METHODS if name not in (*known, method.id)]
    known |= {each.method.id: each for each in explain_many(eye, model, lacking)}
    reseeded = None
    if settings := other_seed(method.family, explanation.settings):
        changes = {f"{method.id}.{name}": value for name, value in settings.items()}
        reseeded = explain(eye, model, method.id, changes)
    others = [each for each in known.values() if each.method.family != method.family]
    return Evidence(explanation, predict(eye, voters()), others, reseeded, checks)
