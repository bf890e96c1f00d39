"""Any other folder. Names such as glaucoma, normal, train and test label what lies in them."""

from pathlib import Path

from fundus_core.datasets import words
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.survey import Survey


def read(path: Path, survey: Survey) -> Entry:
    labels = survey.once(_folder_labels, path.parent) or Entry(path)
    return Entry(path, diagnosis=labels.diagnosis, split=labels.split)


def _folder_labels(folder: Path, survey: Survey) -> Entry:
    # A lone folder called "glaucoma" or "test" is a project's name, not a label.
    def label(named: Path, meanings: dict[str, words.Meaning]) -> words.Meaning | None:
        beside = {meanings.get(words.plain(name)) for name in survey.children(named.parent)}
        return meanings.get(words.plain(named.name)) if len(beside - {None}) > 1 else None

    nearest = [folder, folder.parent]
    diagnoses = (label(named, words.DIAGNOSIS_NAMES) for named in nearest)
    splits = (label(named, words.SPLITS) for named in nearest)
    return Entry(
        folder,
        diagnosis=next(filter(None, diagnoses), None),
        split=next(filter(None, splits), None),
    )
