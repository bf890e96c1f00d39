"""From a patient's photographs to each eye's series of visits."""

from dataclasses import dataclass

from fundus_core.dashboard.shared import identity
from fundus_core.dashboard.shared.many_eyes import Shown, eyes_in, results_of
from fundus_core.dashboard.shared.viewer import photograph_name
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.dashboard.shared.waiting import runner
from fundus_core.datasets.patients import timeline
from fundus_core.errors import FundusError
from fundus_core.photos.photograph import SIDE_NAMES
from fundus_core.tasks.result import Result
from fundus_core.tasks.series import Series, Visit
from fundus_core.tasks.visits import registration_task

MOST_PHOTOGRAPHS = 60


@dataclass(frozen=True, eq=False)
class Patient:
    """Each eye's series under its heading, the right eye first, and the photographs that are in none."""

    series: dict[str, Series]
    shown: dict[Visit, Shown]
    left_out: list[str]


def patient_of(visitor: Visitor, items: list[Item], *, as_pair: bool = False) -> Patient | None:
    """Sort the photographs by eye and time. The result is None until all are computed.

    Two that were chosen `as_pair` keep their order unless both have a time.
    """
    if len(items) > MOST_PHOTOGRAPHS:
        raise FundusError(
            f"This patient has {len(items):,} photographs, and at most {MOST_PHOTOGRAPHS} are shown "
            "together. Check which column of your table is read as the patient."
        )
    found = eyes_in(visitor, items)
    every = [shown for eyes in found.values() for shown in eyes]
    usable = {x: x.eye for x in every if x.eye and x.eye.side}
    if len(found) < len(items) or not all(results := results_of(list(usable.values()))):
        return None
    result_of = dict(zip(usable, filter(None, results), strict=True))
    left_out = [
        f"{photograph_name(x.item)} is left out. "
        + (x.problem or "Say on Explore whether it is a right or a left eye.")
        for x in every
        if x not in usable
    ]
    patient = Patient({}, {}, left_out)
    for side, name in SIDE_NAMES.items():
        if own := {x: result_of[x] for x, eye in usable.items() if eye.side == side}:
            if not (visits := _visits(own, as_pair)):
                return None
            patient.series[name] = Series(list(visits))
            patient.shown.update(visits)
    return patient


def _visits(results: dict[Shown, Result], as_pair: bool) -> dict[Visit, Shown] | None:
    unordered = list(results)
    order, years = timeline([x.item.entry for x in unordered])
    first, *later = ordered = unordered if as_pair and not years else [unordered[n] for n in order]
    tasks = [registration_task(*(results[y].explanation.eye for y in (first, x))) for x in later]
    fits = runner("Aligning the photographs", patience=1.0)(tasks) if tasks else []
    if not all(fits):
        return None
    visits = {}
    for n, (shown, fit) in enumerate(zip(ordered, [None, *fits], strict=True)):
        time = years[n] if years else None
        after = f", {time:.1f} years" if time else ""
        plain = f"Photograph {n + 1} of {len(ordered)}{after}"
        name = identity.visit_of(shown.item) or photograph_name(shown.item)
        if as_pair:
            name = identity.whose(shown.item, None) or photograph_name(shown.item)
        title = f"{name[0].upper()}{name[1:]}{after}"
        visits[Visit(title, plain, results[shown], time, fit)] = shown
    return visits
