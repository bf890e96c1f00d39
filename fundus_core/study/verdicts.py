"""How a method did in a study's sanity checks. Importing this loads no table library."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fundus_core.locations import SHIPPED_STUDY, own_study
from fundus_core.models.catalogue import Model
from fundus_core.tasks.evidence import Verdict
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.provenance import method_provenance
from fundus_core.tasks.task import Task, in_one_step

if TYPE_CHECKING:
    from fundus_core.metrics.study_scores import StudyScores

Verdicts = dict[str, Verdict]


def verdicts_task(explanation: Explanation) -> Task[Verdicts]:
    """Look up the verdict against each control, in the user's study and then in the shipped one.

    A study counts only if it ran these very weights, method version and settings.
    """
    folders = filter(None, [own_study(), SHIPPED_STUDY])
    # The files' names change with their rows, and so make the task a new one.
    studies = [(folder, row_files(folder)) for folder in folders]
    method = explanation.method
    provenance = method_provenance(method.family, explanation.settings)
    return Task(
        "verdicts", in_one_step, (_look_up, studies, explanation.model, method.id, provenance)
    )


def row_files(folder: Path) -> tuple[Path, ...]:
    return tuple(sorted([*folder.glob("rows-*.parquet"), *folder.glob("_parts/rows-*.parquet")]))


def _look_up(
    studies: list[tuple[Path, tuple[Path, ...]]],
    model: Model,
    method: str,
    provenance: dict[str, Any],
) -> Verdicts:
    from fundus_core.study.files import Study

    for folder, files in studies:
        about = Study(folder).about() if files else {"models": {}, "methods": {}}
        ran = about["models"].get(model.name), about["methods"].get(method)
        if ran == (model.digest, provenance) and (
            verdicts := study_verdicts(folder, files, method).get(model.group)
        ):
            return verdicts
    return {}


@functools.lru_cache(maxsize=1)
def _scores(folder: Path, files: tuple[Path, ...]) -> StudyScores:
    from fundus_core.study.files import Study
    from fundus_core.study.reading import read_scores

    return read_scores(Study(folder))


@functools.lru_cache(maxsize=32)
def study_verdicts(folder: Path, files: tuple[Path, ...], method: str) -> dict[str, Verdicts]:
    """Give a method's verdicts in the study that has those `row_files`, by architecture."""
    from fundus_core.metrics.agreement import randomization

    scores = _scores(folder, files).part(methods=[method])
    verdicts: dict[str, Verdicts] = {}
    for control in ("untrained", "shuffled") if scores.methods else ():
        table = randomization(scores, control, "architecture", same_class=False).table
        for cell in table[table["verdict"].isin(["passes", "fails", "unclear"])].to_dict("records"):
            of_family = verdicts.setdefault(cell["row"], {})
            of_family[control] = Verdict(cell["verdict"], cell["eyes"])
    return verdicts
