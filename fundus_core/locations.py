"""Where the product's own files, its cache and the user's records lie."""

import os
from contextvars import ContextVar
from importlib import resources
from pathlib import Path

import platformdirs

from fundus_core.errors import FundusError

_PACKAGE = Path(__file__).parent
# A wheel carries the checkout's top-level files inside the package.
ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
SHIPPED_MODELS = ROOT / "models"
REFERENCES = ROOT / "assets" / "references"
SHIPPED_STUDY = ROOT / "assets" / "study"
# The dashboard turns this off while it draws a page for a browser that was not let in.
shows_own_files = ContextVar("shows_own_files", default=True)


def sample_photograph() -> Path:
    return Path(str(resources.files("skimage") / "data/retina.jpg"))


def own_study() -> Path | None:
    own = os.environ.get("FUNDUS_STUDY")
    return Path(own) if own and shows_own_files.get() else None


def models_folders(*, also_hidden: bool = False) -> list[Path]:
    """The folders to search for trained models, the user's own first."""
    own = os.environ.get("FUNDUS_MODELS") if also_hidden or shows_own_files.get() else None
    if own and not Path(own).is_dir():
        raise FundusError("FUNDUS_MODELS does not name a folder.")
    return [Path(own), SHIPPED_MODELS] if own else [SHIPPED_MODELS]


def named_models() -> list[Path]:
    """The model files that `fundus app --model` was given."""
    named = os.environ.get("FUNDUS_MODEL_FILES", "") if shows_own_files.get() else ""
    return [Path(os.path.abspath(x)) for x in named.split(os.pathsep) if x]


def records_folder() -> Path:
    return Path(os.environ.get("FUNDUS_RECORDS") or platformdirs.user_data_dir("fundus-saliency"))


def cache_folder() -> Path:
    return Path(os.environ.get("FUNDUS_CACHE") or platformdirs.user_cache_dir("fundus-saliency"))
