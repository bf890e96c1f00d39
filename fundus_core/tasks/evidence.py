"""What else is known about an explanation, by which to judge it."""

from dataclasses import dataclass, field, replace

from fundus_core.anatomy.sectors import DEFAULT_SCHEME
from fundus_core.models.catalogue import select_models
from fundus_core.saliency.registry import METHODS, QUICK_METHODS, Settings, other_seed
from fundus_core.tasks.explanation import Explanation, explanations
from fundus_core.tasks.own_checks import inapplicable
from fundus_core.tasks.prediction import Prediction, prediction_task
from fundus_core.tasks.restoration import Restoration, restore, restoring_edit
from fundus_core.tasks.result import Display, Result
from fundus_core.tasks.task import Runner, Task, run_here


@dataclass(frozen=True)
class Verdict:
    """A study's, on a method against one control: passes, fails or unclear."""

    word: str
    eyes: int


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is not known yet is None. `others` are the quick methods' maps of the same eye and model."""

    explanation: Explanation
    votes: Prediction | None = None
    others: list[Explanation] = field(default_factory=list)
    reseeded: Explanation | None = None
    checks: dict[str, Verdict] | None = None
    restoration: Restoration | None = None

    def result(self, display: Display) -> Result:
        return replace(Result.of(self.explanation, display), restoration=self.restoration)

    @property
    def is_complete(self) -> bool:
        is_random = other_seed(self.explanation.method.family, self.explanation.settings)
        return self.checks is not None and bool(self.votes and (self.reseeded or not is_random))


def gather_evidence(
    explanation: Explanation,
    checks: Task[dict[str, Verdict]],
    run: Runner = run_here,
    scheme: str = DEFAULT_SCHEME,
) -> Evidence:
    """Gather the models' votes, the study's `checks`, the quick methods and another seed's map.

    A signed map gets its restoration instead of other maps. The same maps are compared for
    everybody, whatever else has been computed. With a `run` that has not finished, the evidence is
    incomplete.
    """
    if explanation.gives_reason:
        return _of_signed_map(explanation, checks, run, scheme)
    eye, model, method = explanation.eye, explanation.model, explanation.method
    quick = [METHODS[name] for name in QUICK_METHODS if name != method.id]
    if (left_out := inapplicable(model, quick, run)) is None:
        return Evidence(explanation)
    wanted = [(model, other, Settings()) for other in quick if other.id not in left_out]
    if settings := other_seed(method.family, explanation.settings):
        wanted.append((model, method, settings))
    votes, verdicts = run([prediction_task(eye, select_models("all")), checks])
    if votes is None or verdicts is None or None in (maps := explanations(eye, wanted, run)):
        return Evidence(explanation, votes)
    reseeded = maps.pop() if settings else None
    return Evidence(explanation, votes, list(filter(None, maps)), reseeded, verdicts)


def _of_signed_map(
    explanation: Explanation, checks: Task[dict[str, Verdict]], run: Runner, scheme: str
) -> Evidence:
    votes, restoration = explanation.votes, restore(explanation, scheme, run)
    if restoration is None and restoring_edit(explanation, scheme):
        return Evidence(explanation, votes)
    verdicts: dict[str, Verdict] | None = {}  # a study has no controls for an ensemble
    if votes is None:
        votes, verdicts = run([prediction_task(explanation.eye, select_models("all")), checks])
    return Evidence(explanation, votes, checks=verdicts, restoration=restoration)
