"""The chosen eye, its maps and the evidence on them, as far as the worker has got."""

from dataclasses import replace

from fundus_core.dashboard.shared import edits
from fundus_core.dashboard.shared.controls import Choice
from fundus_core.dashboard.shared.samples import sample_eyes
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.dashboard.shared.waiting import runner
from fundus_core.errors import FundusError, Refused
from fundus_core.models.catalogue import Model, select_models
from fundus_core.photos.orientation import Orientation
from fundus_core.study.verdicts import verdicts_task
from fundus_core.tasks.evidence import Evidence, gather_evidence
from fundus_core.tasks.explanation import Explanation, explanations
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.reading import Case, eyes_of, only_eye, open_case
from fundus_core.tasks.task import Runner

# An ensemble has no early picture, and drawing the page without one would only slow it down.
_ENSEMBLE_SECONDS = 1.5


def present(item: Item | None) -> Item:
    if item is None:
        raise FundusError(
            "This photograph is not here. An upload is kept for an hour, and only for the browser "
            "that sent it. Choose or upload one in the sidebar."
        )
    return item


def live_eye(visitor: Visitor, item: Item | None) -> Eye | None:
    """With the visitor's corrections. None while the disc is being found."""
    item = present(item)
    if not (eyes := eyes_so_far(visitor, item, runner("Finding the optic disc"))):
        return None
    part = edits.choose_part(visitor, item, len(eyes))
    return only_eye(eyes[part - 1 : part])


def eyes_so_far(visitor: Visitor, item: Item, run: Runner) -> list[Eye | Refused]:
    """Give a photograph's eyes with the visitor's corrections, or none until `run` has found them."""
    if item.problem:
        raise FundusError(item.problem)
    corrections = edits.corrections_of(visitor, item)
    if not item.thin:
        return eyes_of(
            replace(_open(visitor, item, corrections.orientation), corrections=corrections), run
        )
    outlines = corrections.outlines(1, corrections.orientation)
    eyes = sample_eyes(item, corrections.orientation, run)
    return [x.edited(corrections.side(1), outlines) if isinstance(x, Eye) else x for x in eyes]


def live_maps(eye: Eye, choices: list[Choice], doing: str) -> list[Explanation | None]:
    """The maps so far, each None until its first picture."""
    wanted = [(choice.model, choice.method, choice.settings) for choice in choices]
    doing = doing_with([x.model for x in choices], doing)
    if choices[0].model.kind == "ensemble":
        return explanations(eye, wanted, runner(doing, patience=_ENSEMBLE_SECONDS))
    return explanations(eye, wanted, runner(doing))


def live_evidence(explanation: Explanation, scheme: str) -> Evidence:
    models = select_models("all")
    doing = doing_with(models, f"Asking all {len(models)} models, and checking the map")
    run = runner(doing, "evidence")
    return gather_evidence(explanation, verdicts_task(explanation), run, scheme)


def doing_with(models: list[Model], doing: str) -> str:
    """What a progress bar says, which is of the download if one must come first."""
    members = [each for model in models for each in select_models(model)]
    for weights, architecture in {m.download: m.architecture for m in members}.items():
        if weights and architecture and not weights.on_disk():
            return f"Downloading the weights of {architecture.title}, this once"
    return doing


def _open(visitor: Visitor, item: Item, orientation: Orientation | None) -> Case:
    # Held by the item itself, so a reload reads a file again that may have changed.
    opened = visitor.last_opened
    if opened is None or opened[0] is not item or opened[1].photograph.orientation != orientation:
        case = open_case(item.entry, item.upload, orientation=orientation)
        visitor.last_opened = opened = (item, case)
    return opened[1]
