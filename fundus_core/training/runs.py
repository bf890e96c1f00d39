"""A training run is named by its recipe and data, so that it resumes only its own work."""

import hashlib
from pathlib import Path

from fundus_core.errors import FundusError
from fundus_core.storage import read_card


def run_name(*recipe_and_data: object) -> str:
    return hashlib.sha256(repr(recipe_and_data).encode()).hexdigest()[:8]


def is_finished(files: list[Path], run: str) -> bool:
    """Whether the run has written all its files. Another run's are never overwritten."""
    for file in filter(Path.exists, files):
        if read_card(file)["run"] != run:
            raise FundusError(f"{file} comes from other data or settings. Choose another --out.")
    return all(map(Path.exists, files))
