"""The chosen eye and its explanation, as far as the worker has got."""

from fundus_core.dashboard.controls import Choice
from fundus_core.dashboard.visitor import Item, Visitor
from fundus_core.dashboard.waiting import ask
from fundus_core.engine.jobs import anatomy_job, maps_job
from fundus_core.errors import FundusError
from fundus_core.pipeline.explanation import Explanation
from fundus_core.pipeline.eye import Case, Eye, open_case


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
    if case.drawn and not case.needs_anatomist:
        eye = case.eye(case.drawn, None)
    else:
        job = anatomy_job(case, may_be_stored=not item.is_upload)
        examined = ask(job, "Finding the optic disc").result
        if examined is None:
            return None
        eye = case.eye(*examined)
    if outlines := visitor.corrections.get(item.id):
        eye = eye.with_outlines(outlines)
    return eye.with_side(visitor.sides[item.id]) if item.id in visitor.sides else eye


def live_explanation(item: Item, eye: Eye, choice: Choice) -> Explanation | None:
    """The map so far. None until its first picture."""
    model, method, settings = choice.model, choice.method, choice.settings
    crop = eye.crop(model.architecture.size)
    job = maps_job(crop, model, method.family, settings, may_be_stored=not item.is_upload)
    doing = f"Computing {method.title}"
    if not model.architecture.start.on_disk():
        doing = f"Downloading the weights of {model.architecture.title}, this once"
    progress = ask(job, doing).result
    return Explanation(eye, model, method, settings, crop, progress) if progress else None


def _open(visitor: Visitor, item: Item) -> Case:
    # Held by the item itself, so a reload reads a file again that may have changed.
    opened = visitor.last_opened
    if opened is None or opened[0] is not item:
        visitor.last_opened = opened = (item, open_case(item.entry, item.upload))
    return opened[1]
