"""Tasks that score many photographs, each from its file."""

from collections.abc import Iterator

from fundus_core.anatomy.outlines import Outlines
from fundus_core.datasets.entry import Entry
from fundus_core.errors import Refused, UnreadableFile
from fundus_core.models.model import Model
from fundus_core.photos.orientation import Orientation
from fundus_core.photos.photograph import Side
from fundus_core.tasks.evaluation import Outcome, score_entries
from fundus_core.tasks.facts import Row, eye_facts, prediction_facts, rim_facts
from fundus_core.tasks.prediction import prediction_task
from fundus_core.tasks.reading import eyes_of, open_case, segmenter_version
from fundus_core.tasks.task import Task, in_one_step

Edits = dict[int, tuple[Side | None, Outlines | None]]  # by part, from 1
_EYES_A_TASK = 8


def rows_task(
    entry: Entry,
    content: bytes | None,
    orientation: Orientation | None,
    edits: Edits,
    models: list[Model],
) -> Task[list[Row]]:
    """Give one picture's rows of `fundus predict`, with a visitor's edits."""
    return Task(f"rows {segmenter_version()}", _rows, (entry, content, orientation, edits, models))


def scores_tasks(entries: list[Entry], models: list[Model]) -> list[Task[list[Outcome]]]:
    """Score the photographs a few to a task, so that little is lost when a visitor moves on."""
    name, size = f"outcomes {segmenter_version()}", _EYES_A_TASK // min(len(models), 2)
    parts = (entries[start : start + size] for start in range(0, len(entries), size))
    return [Task(name, in_one_step, (_scores, part, models), may_be_stored=True) for part in parts]


def _scores(entries: list[Entry], models: list[Model]) -> list[Outcome]:
    return list(score_entries(entries, models))


def _rows(
    entry: Entry,
    content: bytes | None,
    orientation: Orientation | None,
    edits: Edits,
    models: list[Model],
) -> Iterator[tuple[float, list[Row]]]:
    try:
        eyes = eyes_of(open_case(entry, content, orientation=orientation))
    except (UnreadableFile, Refused) as error:
        yield 1, [{"error": str(error)}]
        return
    rows: list[Row] = []
    for part, eye in enumerate(eyes, 1):
        if isinstance(eye, Refused):
            rows.append({"error": str(eye), "part": part if len(eyes) > 1 else None})
            continue
        eye = eye.edited(*edits.get(part, (None, None)))
        task = prediction_task(eye, models)
        for done, prediction in task.run(*task.arguments):
            if done == 1:
                rows.append(eye_facts(eye) | rim_facts(eye) | prediction_facts(prediction))
            else:
                yield (part - 1 + done) / len(eyes), rows
    yield 1, rows
