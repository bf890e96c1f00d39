"""How a method did in a study's sanity checks. Importing this loads no table library."""

import functools
from collections.abc import Iterator
from pathlib import Path

from fundus_core.locations import SHIPPED_STUDY, own_study
from fundus_core.models.catalogue import Model
from fundus_core.tasks.evidence import Verdict

Verdicts = dict[str, Verdict]
Studies = tuple[tuple[Path, tuple[Path, ...]], ...]


def studies_at_hand() -> Studies:
    """The user's study and the shipped one, each with its files, whose names change with the rows."""
    folders = filter(None, [own_study(), SHIPPED_STUDY])
    return tuple((folder, tuple(sorted(folder.rglob("rows-*.parquet")))) for folder in folders)


def sanity_verdicts(model: Model, method: str, studies: Studies = ()) -> Verdicts:
    """By control, from the first study that checked the method on these very weights."""
    found = (_of_study(*study, model, method) for study in studies or studies_at_hand() if study[1])
    return next(filter(None, found), {})


def compute_verdicts(
    model: Model, method: str, studies: Studies
) -> Iterator[tuple[float, Verdicts]]:
    yield 1, sanity_verdicts(model, method, studies)


def _of_study(folder: Path, files: tuple[Path, ...], model: Model, method: str) -> Verdicts:
    digests, verdicts = _all_verdicts(folder, files, method)
    return verdicts.get(model.family, {}) if digests.get(model.name) == model.digest else {}


@functools.lru_cache(maxsize=32)
def _all_verdicts(
    folder: Path, files: tuple[Path, ...], method: str
) -> tuple[dict[str, str], dict[str, Verdicts]]:
    from fundus_core.metrics.agreement import randomization
    from fundus_core.study.files import Study
    from fundus_core.study.reading import read_scores

    cube = read_scores(study := Study(folder)).part(methods=[method])
    verdicts: dict[str, Verdicts] = {}
    for control in ("untrained", "shuffled") if cube.methods else ():
        table = randomization(cube, control, "architecture", same_class=False).table
        for cell in table[table["verdict"] != "too few eyes"].to_dict("records"):
            of_family = verdicts.setdefault(cell["row"], {})
            of_family[control] = Verdict(cell["verdict"], cell["eyes"])
    return study.about()["models"], verdicts
