"""Any other folder. Names such as glaucoma, normal, left and test label what lies in them."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fundus_core.datasets import words
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.survey import Survey

_MEANINGS: dict[str, Mapping[str, Any]] = {
    "diagnosis": words.DIAGNOSIS_NAMES,
    "side": words.vocabulary({"OD": "od right righteye", "OS": "os left lefteye"}),
    "split": words.SPLITS,
}


def read(path: Path, survey: Survey) -> Entry:
    labels: dict[str, Any] = {}
    for folder in reversed(path.parents[:2]):
        labels |= survey.once(_labels_of_children, folder.parent).get(folder.name.lower(), {})
    return Entry(path, **labels)


def _labels_of_children(parent: Path, survey: Survey) -> dict[str, dict[str, Any]]:
    labels: dict[str, dict[str, Any]] = defaultdict(dict)
    for fact, meanings in _MEANINGS.items():
        named = {n: m for n in survey.children(parent) if (m := words.meaning(n, meanings))}
        # A lone folder called "glaucoma" or "test" is a project's name, not a label.
        if len(set(named.values())) > 1:
            for name, meaning in named.items():
                labels[name][fact] = meaning
    return labels
