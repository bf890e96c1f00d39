"""The chosen eye, its maps and the evidence on them, as far as the worker has got."""

import functools
import hashlib
from typing import Any

from fundus_core.dashboard.shared import edits
from fundus_core.dashboard.shared.controls import Choice, settings_in_use
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.dashboard.shared.waiting import ask, ask_all
from fundus_core.errors import FundusError, Refused
from fundus_core.models.catalogue import Model
from fundus_core.saliency.registry import METHODS, QUICK_METHODS, other_seed
from fundus_core.study.verdicts import compute_verdicts, studies_at_hand
from fundus_core.tasks.evidence import Evidence, voters
from fundus_core.tasks.explanation import Explanation, Progress
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.reading import Case, only_eye, open_case
from fundus_core.worker.engine import shared_engine
from fundus_core.worker.jobs import Job, anatomy_job, maps_job, votes_job


def live_eye(visitor: Visitor, item: Item | None) -> Eye | None:
    """With the visitor's corrections. None while the disc is being found."""
    if item is None:
        raise FundusError(
            "This photograph is not here. An upload is kept for an hour, and only for the browser "
            "that sent it. Choose or upload one in the sidebar."
        )
    if item.problem:
        raise FundusError(item.problem)
    case = _open(visitor, item)
    eyes: list[Eye | Refused]
    if stated := case.stated_eye():
        eyes = [stated]
    else:
        job = anatomy_job(case, may_be_stored=not item.is_upload)
        if (found := ask([job], "Finding the optic disc")[0].result) is None:
            return None
        eyes = case.eyes(found)
    part = edits.choose_part(visitor, item, len(eyes))
    return only_eye(eyes[part - 1 : part]).edited(*edits.edits_of(visitor, item, part))


def live_maps(item: Item, eye: Eye, choices: list[Choice], doing: str) -> list[Explanation | None]:
    """The maps so far, each None until its first picture. Quick methods are computed first."""
    maps = _Maps(item, eye)
    jobs = [maps.job(choice) for choice in choices]
    in_turn = sorted(
        zip(choices, jobs, strict=True), key=lambda x: x[0].method.id not in QUICK_METHODS
    )
    distinct = {job.key: job for _, job in in_turn}
    states = ask(list(distinct.values()), doing_with([choice.model for choice in choices], doing))
    results = {key: state.result for key, state in zip(distinct, states, strict=True)}
    return [maps.explanation(x, results[job.key]) for x, job in zip(choices, jobs, strict=True)]


def live_evidence(item: Item, explanation: Explanation) -> Evidence:
    """It asks for the votes, the quick methods and another seed, and takes what else is at hand."""
    model, method, eye = explanation.model, explanation.method, explanation.eye
    maps, models, engine = _Maps(item, eye), voters(), shared_engine()
    apart = (other for other in METHODS.values() if other.family != method.family)
    others = [Choice(model, other, settings_in_use(other.family)) for other in apart]
    studies = studies_at_hand()
    study = hashlib.sha256(repr((studies, model.digest, method.id)).encode()).hexdigest()
    jobs: list[Job[Any]] = [
        votes_job(eye, models, may_be_stored=not item.is_upload),
        Job(study, compute_verdicts, (model, method.id, studies)),
        *(maps.job(choice) for choice in others if choice.method.id in QUICK_METHODS),
    ]
    doing = doing_with(models, f"Asking all {len(models)} models, and other methods")
    votes, checks, *_ = states = ask_all(jobs, doing, "evidence", early=False)
    if not all(state.finished for state in states):
        return Evidence(explanation, votes.result if votes.finished else None)
    reseeded = None
    if settings := other_seed(method.family, explanation.settings):
        again = Choice(model, method, settings)
        (state,) = ask_all([maps.job(again)], "Trying another seed", "evidence", early=False)
        reseeded = maps.explanation(again, state.result) if state.finished else None
    at_hand = (maps.explanation(choice, engine.at_hand(maps.job(choice))) for choice in others)
    return Evidence(explanation, votes.result, list(filter(None, at_hand)), reseeded, checks.result)


class _Maps:
    def __init__(self, item: Item, eye: Eye) -> None:
        self.eye, self.crop, self.may_be_stored = eye, functools.cache(eye.crop), not item.is_upload

    def job(self, choice: Choice) -> Job[Progress]:
        crop, family = self.crop(*choice.model.input), choice.method.family
        return maps_job(
            crop, choice.model, family, choice.settings, may_be_stored=self.may_be_stored
        )

    def explanation(self, choice: Choice, progress: Progress | None) -> Explanation | None:
        model, crop = choice.model, self.crop(*choice.model.input)
        if progress is None:
            return None
        return Explanation(self.eye, model, choice.method, choice.settings, crop, progress)


def doing_with(models: list[Model], doing: str) -> str:
    """What a progress bar says, which is of the download if one must come first."""
    for weights, architecture in {m.download: m.architecture for m in models}.items():
        if weights and architecture and not weights.on_disk():
            return f"Downloading the weights of {architecture.title}, this once"
    return doing


def _open(visitor: Visitor, item: Item) -> Case:
    # Held by the item itself, so a reload reads a file again that may have changed.
    opened, orientation = visitor.last_opened, edits.orientation_of(visitor, item)
    if opened is None or opened[0] is not item or opened[1].photograph.orientation != orientation:
        case = open_case(item.entry, item.upload, orientation=orientation)
        visitor.last_opened = opened = (item, case)
    return opened[1]
