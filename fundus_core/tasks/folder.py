"""Tasks that score many photographs, each from its file."""

from collections.abc import Iterator

import numpy as np

from fundus_core.anatomy.sectors import SCHEMES, SECTORS
from fundus_core.datasets.entry import Entry
from fundus_core.errors import Refused, UnreadableFile
from fundus_core.metrics.locating import RULE_VERSION
from fundus_core.metrics.sector_scores import region_means
from fundus_core.models.model import Model
from fundus_core.saliency.registry import DEFAULT_METHOD, METHODS, Family, Settings, settings_of
from fundus_core.tasks.evaluation import Outcome, score_entries
from fundus_core.tasks.explanation import Explanation, maps_task
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.facts import Row, eye_facts, location_facts, prediction_facts, rim_facts
from fundus_core.tasks.placement import picture_for
from fundus_core.tasks.reading import eyes_of, open_case, segmenter_version
from fundus_core.tasks.task import Task, in_one_step

_EYES_A_TASK = 8


def rows_task(
    entry: Entry,
    content: bytes | None,
    model: Model,
    family: Family = METHODS[DEFAULT_METHOD].family,
) -> Task[list[Row]]:
    """Give a row for each of a picture's eyes, with `top_sectors`, where each of the family's maps peaks.

    The ensemble's rows are those of `fundus predict`, with the place of the evidence.
    """
    arguments = (entry, content, model, family, settings_of(family, {}))
    return Task(f"rows {RULE_VERSION} {segmenter_version()}", _rows, arguments, content is None)


def scores_tasks(entries: list[Entry], models: list[Model]) -> list[Task[list[Outcome]]]:
    """Score the photographs a few to a task, so that little is lost when a visitor moves on."""
    name, size = f"outcomes {segmenter_version()}", _EYES_A_TASK // min(len(models), 2)
    parts = (entries[start : start + size] for start in range(0, len(entries), size))
    return [Task(name, in_one_step, (_scores, part, models), may_be_stored=True) for part in parts]


def _scores(entries: list[Entry], models: list[Model]) -> list[Outcome]:
    return list(score_entries(entries, models))


def _rows(
    entry: Entry, content: bytes | None, model: Model, family: Family, settings: Settings
) -> Iterator[tuple[float, list[Row]]]:
    try:
        eyes = eyes_of(open_case(entry, content))
    except (UnreadableFile, Refused) as error:
        yield 1, [{"error": str(error)}]
        return
    rows: list[Row] = []
    wanted = [(model, x, settings) for x in METHODS.values() if x.family.name == family.name]
    for part, eye in enumerate(eyes, 1):
        if isinstance(eye, Refused):
            rows.append({"error": str(eye), "part": part if len(eyes) > 1 else None})
            continue
        # The maps' task is run here in steps, so that other visitors get their turns.
        task = maps_task(eye, model, family, settings)
        for done, progress in task.run(*task.arguments):
            if done == 1 and progress:
                crop = picture_for(eye, model.input)
                rows.append(_row(eye, [Explanation(eye, *each, crop, progress) for each in wanted]))
            else:
                yield (part - 1 + done) / len(eyes), rows
    yield 1, rows


def _row(eye: Eye, maps: list[Explanation]) -> Row:
    first = maps[0]
    row = eye_facts(eye) | rim_facts(eye) | {"p_glaucoma": first.p_glaucoma}
    row["vcdr"] = eye.vcdr  # rounded only once, when it is shown, so that it matches Explore's
    if first.votes:
        places = {scheme: location_facts(first.location(scheme)) for scheme in SCHEMES}
        row |= prediction_facts(first.votes) | {"location_by_scheme": places}
    return row | {"top_sectors": {each.method.id: _top_sector(each) for each in maps}}


def _top_sector(explanation: Explanation) -> str | None:
    """Give the sector with most evidence for glaucoma. An unsigned map of "normal" has none."""
    signed, regions = explanation.signed_map, explanation.placement.regions()
    if regions is None or (signed is None and explanation.explained_class != "glaucoma"):
        return None
    values = np.maximum(explanation.map, 0) if signed is None else signed
    means = region_means(values, regions)[: len(SECTORS)]
    return SECTORS[int(means.argmax())] if np.ptp(means) > 0 else None
