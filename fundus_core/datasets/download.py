"""Download an open dataset from its makers. An interrupted download goes on where it stopped."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import platformdirs
import requests

from fundus_core.errors import FundusError

_CHUNK = 2**16
_TIMEOUT_SECONDS = 30
_SUMS = "SHA256SUMS.txt"


@dataclass(frozen=True)
class Remote:
    """A file: its address below the set's, its name on disk, and its hash if one is published."""

    address: str
    name: str
    sha256: str | None = None


@dataclass(frozen=True)
class OpenSet:
    """With no `files`, the set's SHA256SUMS.txt lists them."""

    name: str
    title: str
    contents: str
    credit: str
    page: str
    address: str
    files: tuple[Remote, ...] = ()

    @property
    def terms(self) -> str:
        return (
            f"It comes straight from its makers, under the terms at {self.page}. "
            f"Use it for research and teaching, and credit {self.credit}."
        )

    @property
    def default_folder(self) -> Path:
        return platformdirs.user_data_path("fundus-saliency") / self.name


OPEN_SETS = {
    open_set.name: open_set
    for open_set in [
        OpenSet(
            "hygd",
            "HYGD",
            "747 whole photographs, diagnosed by OCT and visual field (126 MB).",
            "Abramovich et al. 2025",
            "https://physionet.org/content/hillel-yaffe-glaucoma-dataset/1.0.0/",
            "https://physionet.org/files/hillel-yaffe-glaucoma-dataset/1.0.0/",
        ),
        OpenSet(
            "hrf",
            "HRF",
            "15 healthy and 15 glaucomatous eyes at high resolution.",
            "Budai et al. 2013",
            "https://www5.cs.fau.de/research/data/fundus-images/",
            "https://www5.cs.fau.de/fileadmin/research/datasets/fundus-images/",
            (Remote("healthy.zip", "healthy.zip"), Remote("glaucoma.zip", "glaucoma.zip")),
        ),
        OpenSet(
            "papila",
            "PAPILA",
            "Both eyes of 244 patients, with experts' outlines.",
            "Kovalyk et al. 2022",
            "https://doi.org/10.6084/m9.figshare.14798004",
            "https://ndownloader.figshare.com/files/",
            (
                Remote(
                    "35013982",
                    "papila.zip",
                    "15b053dff496bc8e53eb8a8d0707ef73ba3d56c988eea92b65832c9c82852a7d",
                ),
            ),
        ),
    ]
}


def open_set_named(name: str) -> OpenSet:
    if name.lower() not in OPEN_SETS:
        raise FundusError(f"There is no open set {name!r}. Choose from {', '.join(OPEN_SETS)}.")
    return OPEN_SETS[name.lower()]


def download(open_set: OpenSet, folder: Path, report: Callable[[float], None]) -> None:
    """Fill `folder`, calling `report` with the share that is done."""
    mirror = os.environ.get("FUNDUS_MIRROR")
    address = f"{mirror.rstrip('/')}/{open_set.name}/" if mirror else open_set.address
    try:
        with requests.Session() as session:
            files = open_set.files or _listed(session, address)
            for number, remote in enumerate(files):
                for share in _fetch(session, address + remote.address, remote, folder):
                    report((number + share) / len(files))
    except requests.RequestException as error:
        answer = error.response
        cause = type(error).__name__ if answer is None else f"HTTP status {answer.status_code}"
        raise FundusError(
            f"The download of {open_set.title} from {address} failed ({cause}). "
            "What has arrived is kept: start it again to go on."
        ) from error
    except OSError as error:
        raise FundusError(f"The download cannot be saved: {error.strerror}.") from error


def _listed(session: requests.Session, address: str) -> tuple[Remote, ...]:
    response = session.get(address + _SUMS, timeout=_TIMEOUT_SECONDS)
    _check_status(response)
    files = []
    for line in filter(str.strip, response.text.splitlines()):
        sha256, _, name = (part.strip(" *") for part in line.partition(" "))
        path = PurePosixPath(name.replace("\\", "/"))
        if len(sha256) != 64 or not name or path.is_absolute() or ".." in path.parts or ":" in name:
            raise FundusError(f"{address}{_SUMS} is not a list of the set's own files.")
        files.append(Remote(name, name, sha256))
    if not files:
        raise FundusError(f"{address}{_SUMS} is empty. Try again later.")
    return tuple(files)


def _check_status(response: requests.Response) -> None:
    """A host that turns programs away can answer 202 or 204, with no file."""
    if response.status_code not in (requests.codes.ok, requests.codes.partial_content):
        raise requests.HTTPError(response=response)


def _fetch(session: requests.Session, url: str, remote: Remote, folder: Path) -> Iterator[float]:
    path = folder / remote.name
    if not path.exists():
        partial = path.with_name(f".{path.name}.partial")
        path.parent.mkdir(parents=True, exist_ok=True)
        yield from _continue(session, url, partial)
        if not _unpack_if_sound(partial, remote, folder):
            partial.unlink()
            raise FundusError(f"{remote.name} arrived damaged. Start the download again.")
        partial.replace(path)
    yield 1


def _continue(session: requests.Session, url: str, partial: Path) -> Iterator[float]:
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
    with session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        if response.status_code == requests.codes.range_not_satisfiable and have:
            return
        _check_status(response)
        resumes = response.status_code == requests.codes.partial_content
        with partial.open("ab" if resumes else "wb") as file:
            size = file.tell() + int(response.headers.get("Content-Length", 2**40))
            for chunk in response.iter_content(_CHUNK):
                file.write(chunk)
                yield min(file.tell() / size, 1)


def _unpack_if_sound(partial: Path, remote: Remote, folder: Path) -> bool:
    with partial.open("rb") as file:
        if remote.sha256 not in (None, hashlib.file_digest(file, "sha256").hexdigest()):
            return False
    if remote.name.endswith(".zip"):
        try:
            with zipfile.ZipFile(partial) as archive:
                archive.extractall(folder)
        except zipfile.BadZipFile, zlib.error:
            return False
    return True
