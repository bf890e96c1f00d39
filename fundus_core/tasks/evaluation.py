"""Measure the classifiers on labelled photographs that they did not learn from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fundus_core.datasets.entry import Entry
from fundus_core.datasets.patients import patient_groups
from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.locations import SHIPPED_MODELS, models_folders
from fundus_core.metrics.evaluation import SUFFIX, UNNAMED, Evaluation, ModelRecord, ScoredEye
from fundus_core.models.catalogue import catalogue
from fundus_core.models.model import Model
from fundus_core.photos.read import file_digest
from fundus_core.tasks.batch import read_eyes
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.prediction import Prediction, predict_each

Cause = Literal["unlabelled", "trained on", "refused", "copy", "opposite labels"]
_SHIPPED = [SHIPPED_MODELS / f"{name}{SUFFIX}" for name in ("classifiers", "controls")]


class Outcome(NamedTuple):
    """A photograph's scores and the digest of its pixels, or else why it was refused."""

    prediction: Prediction | None
    pixels: str = ""
    refusal: str = ""


@dataclass(frozen=True)
class LeftOut:
    """A photograph that does not count. `same_as` is a file that holds the same picture."""

    path: Path
    cause: Cause
    refusal: str = ""
    same_as: Path | None = None


class SavedEvaluations(NamedTuple):
    """Evaluations by their file's name, which is "" for the shipped one, and the files' problems."""

    by_name: dict[str, Evaluation]
    problems: list[str]


def unseen_labelled(entries: list[Entry], models: list[Model]) -> list[Entry]:
    """Keep the photographs that are labelled normal or glaucoma, and that no model learned from."""
    labelled = [entry for entry in entries if entry.is_labelled]
    if not labelled:
        raise FundusError(
            "No photograph here is labelled normal or glaucoma. Put them in folders with those "
            "names, or add a table with the columns file and diagnosis. If a table has other "
            "headers, assign its columns."
        )
    return unseen(labelled, [m.card for m in models])


def unseen(entries: list[Entry], cards: Iterable[dict[str, Any]]) -> list[Entry]:
    """Keep the photographs that none of the models with these cards learned from."""
    seen = {digest for card in cards for digest in card.get("seen", [])}
    if fresh := [entry for entry in entries if file_identity(entry) not in seen]:
        return fresh
    raise FundusError("The models have learned from every usable photograph here. Give others.")


def score_entries(entries: Iterable[Entry], models: list[Model]) -> Iterator[Outcome]:
    """Score each photograph with each model."""
    eyes = (
        ((eye.photograph.digest, ""), eye) if isinstance(eye, Eye) else (("", str(eye)), None)
        for _, eye in read_eyes(entries, find_side=False, real_only=True, models=models)
    )
    return (Outcome(prediction, *facts) for facts, prediction in predict_each(eyes, models))


def evaluation_of(
    entries: list[Entry], outcomes: dict[Path, Outcome], models: list[Model]
) -> tuple[Evaluation, list[LeftOut]]:
    """Gather the outcomes of the entries that were scored, and list every entry that does not count.

    Copies of one picture count once, and not at all if their labels differ.
    """
    left_out, copies = [], defaultdict(list)
    for entry in entries:
        if entry.path in outcomes:
            copies[outcomes[entry.path].pixels or file_identity(entry)].append(entry)
        else:
            left_out.append(
                LeftOut(entry.path, "trained on" if entry.is_labelled else "unlabelled")
            )
    scored = [e for e in entries if e.path in outcomes and outcomes[e.path].prediction]
    patients = dict(zip((entry.path for entry in scored), patient_groups(scored), strict=True))
    eyes, datasets = [], _datasets(entries)
    for same in copies.values():
        if len({entry.diagnosis for entry in same}) > 1:
            for entry in same:
                other = next(x for x in same if x.diagnosis != entry.diagnosis)
                left_out.append(LeftOut(entry.path, "opposite labels", same_as=other.path))
            continue
        path, is_glaucoma = same[0].path, same[0].diagnosis == "glaucoma"
        prediction, _, refusal = outcomes[path]
        left_out += [] if prediction else [LeftOut(path, "refused", refusal)]
        left_out += [LeftOut(copy.path, "copy", same_as=path) for copy in same[1:]]
        scores = [float(f"{x:.9g}") for x in prediction.models.values()] if prediction else None
        eyes.append(ScoredEye(datasets[path], is_glaucoma, patients.get(path, -1), scores))
    records = [
        ModelRecord(m.name, "-".join(filter(None, [m.group, m.control])), m.digest) for m in models
    ]
    return Evaluation(records, eyes), left_out


def saved_evaluations(*, controls: bool) -> SavedEvaluations:
    """Read those in the models' folders, the shipped one first, cut down to the models in use."""
    models = catalogue(controls=controls).values()
    in_use = {(model.name, model.digest) for model in models if bool(model.control) == controls}
    found = [file for folder in models_folders() for file in sorted(folder.glob(f"[!.]*{SUFFIX}"))]
    saved = SavedEvaluations({}, [])
    for file in dict.fromkeys([*_SHIPPED, *found]):
        try:
            evaluation = Evaluation.load(file).keeping(lambda m: (m.name, m.sha256) in in_use)
        except UnreadableFile as error:
            saved.problems.append(str(error))
            continue
        if evaluation.models:
            saved.by_name.setdefault("" if file in _SHIPPED else file.name, evaluation)
    return saved


def _datasets(entries: list[Entry]) -> dict[Path, str]:
    """Name each photograph's dataset. A public set's name on a few of a user's files is ignored."""
    names = {entry.path: entry.dataset or UNNAMED for entry in entries}
    beside = Counter((path.parent, name) for path, name in names.items())
    classes: dict[str, set[str | None]] = defaultdict(set)
    for entry in entries:
        classes[names[entry.path]] |= {entry.diagnosis} if entry.is_labelled else set()

    def is_stray(path: Path, name: str) -> bool:
        complete_each_other = len(classes[name]) == len(classes[UNNAMED]) == 1
        return complete_each_other or beside[path.parent, name] <= beside[path.parent, UNNAMED]

    public = {name for path, name in names.items() if not is_stray(path, name)}
    return {path: name if name in public else UNNAMED for path, name in names.items()}


def file_identity(entry: Entry) -> str:
    """Give a text that only the copies of one file share."""
    with suppress(UnreadableFile):
        return file_digest(entry.path)
    return str(entry.path)
