"""The score after the rim that a signed map names is widened towards a healthy one."""

from collections.abc import Iterator
from dataclasses import dataclass

from fundus_core.anatomy.outlines import Outlines
from fundus_core.anatomy.side import decide_side
from fundus_core.models.catalogue import Model, select_models
from fundus_core.photos.photograph import Photograph, Side
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.prediction import prediction_task
from fundus_core.tasks.rim_analysis import VERSION as EDIT_VERSION
from fundus_core.tasks.simulation import simulate
from fundus_core.tasks.task import Runner, Task, run_here

# The median widths, in disc diameters, of RIM-ONE DL's 57 normal training eyes of stated side.
HEALTHY_RIM = {"T": 0.25, "TS": 0.29, "NS": 0.35, "N": 0.38, "NI": 0.35, "TI": 0.30}
_RADIUS = 0.5
_LEAST_SHARE, _MOST_SHARE = 0.1, 0.6  # of the cup's radius


@dataclass(frozen=True)
class Restoration:
    """The edit, as `simulate` takes it, and the score of the edited picture."""

    thin: dict[str, float]
    p_glaucoma: float


def restoring_edit(explanation: Explanation, scheme: str) -> dict[str, float]:
    """Give the edit that widens the named sectors. It is empty if none of them is thin."""
    location, rim = explanation.location(scheme), explanation.eye.rim(scheme)
    if not (location and rim):
        return {}
    lacks = {name: HEALTHY_RIM[name] - rim.sectors[name] for name in location.sectors}
    shares = {x: lack / (_RADIUS - rim.sectors[x]) for x, lack in lacks.items() if lack > 0}
    return {x: -round(min(y, _MOST_SHARE), 2) for x, y in shares.items() if y >= _LEAST_SHARE}


def restore(explanation: Explanation, scheme: str, run: Runner = run_here) -> Restoration | None:
    """Score the restored eye. The result is None with nothing to restore, or until `run` has it."""
    if not (thin := restoring_edit(explanation, scheme)):
        return None
    eye, models = explanation.eye, select_models(explanation.model)
    arguments = (eye.photograph, eye.outlines, eye.side, thin, scheme, models)
    name = f"restoration {EDIT_VERSION}"
    restoration: Restoration | None
    (restoration,) = run([Task(name, _restored, arguments, eye.photograph.is_on_disk)])
    return restoration


def _restored(
    photograph: Photograph,
    outlines: Outlines,
    side: Side,
    thin: dict[str, float],
    scheme: str,
    models: list[Model],
) -> Iterator[tuple[float, Restoration | None]]:
    edited = simulate(Eye(photograph, outlines, decide_side(user=side)), thin, scheme)
    task = prediction_task(edited, models)
    for done, prediction in task.run(*task.arguments):
        yield done, Restoration(thin, prediction.p_glaucoma) if done == 1 else None
