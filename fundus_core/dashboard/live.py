"""The chosen eye, its explanation and its votes, as far as the worker has got."""

from fundus_core.dashboard.controls import Choice
from fundus_core.dashboard.visitor import Item, Visitor
from fundus_core.dashboard.waiting import ask, ask_all
from fundus_core.engine.jobs import anatomy_job, maps_job, votes_job
from fundus_core.errors import FundusError
from fundus_core.networks.catalogue import Model, catalogue
from fundus_core.pipeline.explanation import Explanation
from fundus_core.pipeline.eye import Case, Eye, open_case
from fundus_core.pipeline.prediction import Prediction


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
    eye = case.stated_eye()
    if eye is None:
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
    crop = eye.crop(model.size)
    job = maps_job(crop, model, method.family, settings, may_be_stored=not item.is_upload)
    progress = ask(job, doing_with([model], f"Computing {method.title}")).result
    return Explanation(eye, model, method, settings, crop, progress) if progress else None


def live_votes(item: Item, eye: Eye) -> Prediction | None:
    """Of the models trained here. A Keras file of the user's own does not vote."""
    models = [model for model in catalogue().values() if model.architecture]
    job = votes_job(eye, models, may_be_stored=not item.is_upload)
    doing = doing_with(models, f"Asking all {len(models)} models")
    (state,) = ask_all([job], doing, "votes", early=False)
    return state.result if state.finished else None


def doing_with(models: list[Model], doing: str) -> str:
    """What a progress bar says, which is of the download if one must come first."""
    missing = (m for m in models if m.architecture and m.download and not m.download.on_disk())
    if (model := next(missing, None)) and model.architecture:
        return f"Downloading the weights of {model.architecture.title}, this once"
    return doing


def _open(visitor: Visitor, item: Item) -> Case:
    # Held by the item itself, so a reload reads a file again that may have changed.
    opened = visitor.last_opened
    if opened is None or opened[0] is not item:
        visitor.last_opened = opened = (item, open_case(item.entry, item.upload))
    return opened[1]
