"""From a photograph to an eye: its outlines and its side."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fundus_core.anatomy import quality
from fundus_core.anatomy.drawn import Masks, load_outlines
from fundus_core.anatomy.finder import anatomist
from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.measures import Rim, measure_rim, vertical_cdr
from fundus_core.anatomy.outlines import Outlines
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, region_map, scheme_named
from fundus_core.anatomy.side import Laterality, decide_side
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.scan import scan
from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.photos.names import side_in_name
from fundus_core.photos.photograph import SIDE_NAMES, Photograph, Side
from fundus_core.photos.read import read_file, read_photograph

FilePath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Eye:
    """Outlines are in the upright photograph's pixels."""

    photograph: Photograph
    outlines: Outlines
    laterality: Laterality

    @property
    def side(self) -> Side | None:
        return self.laterality.side

    @property
    def vcdr(self) -> float | None:
        return vertical_cdr(self.outlines)

    def rim(self, scheme: str = DEFAULT_SCHEME) -> Rim | None:
        return self.side and measure_rim(self.outlines, self.side, scheme_named(scheme))

    def frame(self, size: int) -> Frame:
        return Frame.on_disc(self.outlines.crop_disc, size)

    def crop(self, size: int) -> np.ndarray:
        """A classifier's input."""
        return self.frame(size).cut(self.photograph.pixels)

    def regions(self, size: int, scheme: str = DEFAULT_SCHEME) -> np.ndarray | None:
        """Each pixel of the crop's index in REGIONS. None if the side is unknown."""
        disc = self.frame(size).inward(self.outlines.disc)
        return self.side and region_map(disc, size, self.side, scheme_named(scheme))

    def with_side(self, side: Side) -> "Eye":
        return replace(self, laterality=decide_side(user=checked_side(side)))

    def with_outlines(self, outlines: Outlines) -> "Eye":
        quality.check_disc(self.photograph.pixels, outlines)
        return replace(self, outlines=outlines)


@dataclass(frozen=True, eq=False)
class Case:
    """A photograph that passed the first checks, and what is stated about it. No network has run."""

    photograph: Photograph
    drawn: Outlines | None
    user_side: Side | None
    dataset_side: Side | None
    named_side: Side | None

    def stated_eye(self, *, find_side: bool = True) -> Eye | None:
        """The eye, if no network is needed for it."""
        has_side = self.user_side or self.photograph.side or self.dataset_side
        return self.eye(self.drawn, None) if self.drawn and (has_side or not find_side) else None

    def eye(self, outlines: Outlines, p_right: float | None) -> Eye:
        laterality = decide_side(
            user=self.user_side,
            dicom=self.photograph.side,
            dataset=self.dataset_side,
            file_name=self.named_side,
            p_right=p_right,
        )
        return Eye(self.photograph, outlines, laterality)


def open_case(
    entry: Entry,
    content: bytes | None = None,
    *,
    eye: Side | None = None,
    disc: FilePath | None = None,
    cup: FilePath | None = None,
    outlines: FilePath | None = None,
) -> Case:
    """Read the entry's file, or `content` in its place."""
    check_drawings(disc, cup, outlines)
    photograph = read_photograph(entry.path if content is None else content)
    quality.check_picture(photograph.pixels)
    drawn, saved_side = None, None
    if outlines:
        drawn, saved_side = load_outlines(read_file(Path(outlines)), photograph)
    elif disc:
        drawn = Masks(Path(disc), Path(cup) if cup else None).read(photograph, "user")
    elif entry.drawing:
        drawn = entry.drawing.read(photograph, "dataset")
    if drawn:
        quality.check_disc(photograph.pixels, drawn)
    user_side = checked_side(eye) if eye else saved_side
    return Case(photograph, drawn, user_side, entry.side, side_in_name(entry.path.name))


def examine(pixels: np.ndarray, drawn: Outlines | None) -> tuple[Outlines, float]:
    """The outlines, drawn or else found, and the probability that this is a right eye."""
    if drawn:
        return drawn, anatomist().look(pixels, drawn.center, drawn.diameter).p_right
    finding = anatomist().find(pixels)
    outlines = quality.accepted_outlines(pixels, finding)
    quality.check_disc(pixels, outlines)
    return outlines, finding.p_right


def settle(case: Case, *, find_side: bool = True) -> Eye:
    stated = case.stated_eye(find_side=find_side)
    return stated or case.eye(*examine(case.photograph.pixels, case.drawn))


def read_eye(
    source: FilePath | bytes,
    *,
    eye: Side | None = None,
    disc: FilePath | None = None,
    cup: FilePath | None = None,
    outlines: FilePath | None = None,
) -> Eye:
    """Read a photograph, from a path or from a file's bytes, and find its disc, cup and side.

    `disc` and `cup` are masks and `outlines` is a file that the dashboard saved. They win over a
    dataset's outlines, which win over the segmenter's. Raises FundusError, with the reason, for a
    file that cannot be read or a picture that cannot be judged.
    """
    if isinstance(source, bytes):
        entry, content = Entry(Path()), source
    elif Path(source).expanduser().is_dir():
        raise UnreadableFile("That is a folder. Give one photograph.")
    else:
        entry, content = scan(source).entries[0], None
    return settle(open_case(entry, content, eye=eye, disc=disc, cup=cup, outlines=outlines))


def check_drawings(disc: FilePath | None, cup: FilePath | None, outlines: FilePath | None) -> None:
    if cup and not disc:
        raise FundusError("A cup mask needs a disc mask too.")
    if disc and outlines:
        raise FundusError("Give either masks or saved outlines, not both.")


def checked_side(given: str) -> Side:
    for side in SIDE_NAMES:
        if given.upper() == side:
            return side
    raise FundusError(f"The eye is OD (right) or OS (left), not {given!r}.")
