"""A training run is named by its recipe and data, so that it resumes only its own work."""

import hashlib
import json
from pathlib import Path

from fundus_core.errors import FundusError
from fundus_core.models.model import card_of, file_hash

_SUFFIXES = (".safetensors", ".keras")


def run_name(*recipe_and_data: object) -> str:
    return hashlib.sha256(repr(recipe_and_data).encode()).hexdigest()[:8]


def is_finished(files: list[Path], run: str) -> bool:
    """Whether the run has written all its files. Another run's are never overwritten."""
    # The other recipe's model of the same name would hide this one, or be hidden by it.
    namesakes = (file.with_suffix(suffix) for file in files for suffix in _SUFFIXES)
    for file in filter(Path.exists, namesakes):
        if card_of(file).get("run") != run:
            raise FundusError(f"{file} comes from other data or settings. Choose another --out.")
    return all(map(Path.exists, files))


def manifest(folder: Path) -> str:
    """The cards of a folder's models as JSON, without their long lists of hashes and shapes."""
    cards = {
        path.name: {"sha256": file_hash(path)}
        | {key: value for key, value in card_of(path).items() if key not in ("seen", "shapes")}
        for path in sorted(folder.glob("[!.]*"))
        if path.suffix in _SUFFIXES
    }
    return json.dumps(cards, indent=1) + "\n"
