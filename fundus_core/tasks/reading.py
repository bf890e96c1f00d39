"""From a file to its eye, or to each of its eyes."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from fundus_core.anatomy import quality
from fundus_core.anatomy.drawn import Masks, load_outlines, saved_orientation
from fundus_core.anatomy.outlines import Outlines
from fundus_core.anatomy.segmentation import VERSION, Segmentation, segment
from fundus_core.anatomy.side import decide_side
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.scan import scan
from fundus_core.errors import FundusError, Refused, UnreadableFile
from fundus_core.photos.names import side_in_name
from fundus_core.photos.orientation import Orientation
from fundus_core.photos.photograph import Photograph, Side
from fundus_core.photos.read import read_file, read_photograph
from fundus_core.records.corrections import KINDS, Corrections
from fundus_core.records.store import by_file, saved_store
from fundus_core.tasks.eye import Eye, check_drawn, checked_side
from fundus_core.tasks.provenance import anatomy_provenance
from fundus_core.tasks.task import Runner, Task, in_one_step, run_here

FilePath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Case:
    """A photograph that passed the first checks, and what is stated about it. No network has run."""

    photograph: Photograph
    drawn: Outlines | None
    user_side: Side | None
    dataset_side: Side | None
    named_side: Side | None
    part: int | None
    corrections: Corrections = field(default_factory=Corrections)

    def stated_eye(self, *, find_side: bool = True) -> Eye | None:
        """The eye, if no network is needed for it."""
        has_side = self.user_side or self.photograph.side or self.dataset_side
        if self.drawn and (has_side or not find_side):
            return self._eye(Segmentation(self.drawn, 0.5, None), None)
        return None

    def eyes(self, found: list[Segmentation | Refused]) -> list[Eye | Refused]:
        """Give every eye that was found, or only the `part` that was asked for."""
        count = len(found)
        if self.part and not 1 <= self.part <= count:
            return [Refused(f"There is no part {self.part}: the picture shows {count}.")]
        if count == 1:
            return [x if isinstance(x, Refused) else self._eye(x, None) for x in found]
        if self.user_side and not self.part:
            return [_several_eyes(count)]
        return [
            Refused(f"Eye {part} of {count}: {x}") if isinstance(x, Refused) else self._eye(x, part)
            for part, x in enumerate(found, 1)
            if self.part in (None, part)
        ]

    def _eye(self, found: Segmentation, part: int | None) -> Eye:
        turned = None if self.photograph.orientation else found.turned
        p_right = None if turned else found.p_right
        if part:  # what a file says of its side cannot hold for each of several eyes
            laterality = decide_side(user=self.user_side, p_right=p_right)
        else:
            laterality = decide_side(
                user=self.user_side,
                dicom=self.photograph.side,
                dataset=self.dataset_side,
                file_name=self.named_side,
                p_right=p_right,
            )
        question = turned and f"The picture seems to be {turned}. That changes score and sectors."
        eye = Eye(self.photograph, found.outlines, laterality, part, question)
        # What is stated in this very call wins over earlier corrections.
        side = None if self.user_side else self.corrections.side(part)
        return eye.edited(side, self.corrections.outlines(part, self.photograph.orientation))


def with_corrections(entries: list[Entry]) -> list[Entry]:
    """Add the turns, sides and outlines that the user has corrected in the dashboard."""
    found = by_file(saved_store().all(*KINDS), (entry.path for entry in entries))
    return [
        replace(x, corrections=Corrections.of(found[x.path])) if x.path in found else x
        for x in entries
    ]


def open_case(
    entry: Entry,
    content: bytes | np.ndarray | Image.Image | None = None,
    *,
    eye: Side | None = None,
    disc: FilePath | None = None,
    cup: FilePath | None = None,
    outlines: FilePath | None = None,
    orientation: Orientation | None = None,
    part: int | None = None,
) -> Case:
    """Read the entry's file, or `content` in its place."""
    check_drawings(disc, cup, outlines)
    original = read_photograph(entry.path if content is None else content)
    original = replace(original, is_on_disk=content is None)
    saved = read_file(Path(outlines)) if outlines else b""
    orientation = orientation or saved_orientation(saved)
    if not (saved or orientation):
        orientation = entry.corrections.orientation
    photograph, drawn, saved_side = original.oriented(orientation), None, None
    _check_panels(photograph)
    if saved:
        drawn, saved_side = load_outlines(saved, photograph)
    elif drawing := Masks(Path(disc), Path(cup) if cup else None) if disc else entry.drawing:
        drawn = drawing.read(original, "user" if disc else "dataset")
        drawn = drawn.moved(lambda x: (orientation or Orientation()).of_points(x, original.pixels))
    if drawn:
        check_drawn(photograph, drawn)
    user_side = checked_side(eye) if eye else saved_side
    corrections = entry.corrections.without("outlines") if saved or disc else entry.corrections
    if (orientation or Orientation()).mirror != (corrections.orientation or Orientation()).mirror:
        corrections = corrections.without("side")
    named = side_in_name(entry.path.name)
    return Case(photograph, drawn, user_side, entry.side, named, part, corrections)


def eyes_of(case: Case, run: Runner = run_here, *, find_side: bool = True) -> list[Eye | Refused]:
    """Give the picture's eyes. The list is empty while `run` has no result yet."""
    if stated := case.stated_eye(find_side=find_side):
        return [stated]
    arguments = (segment, case.photograph, case.drawn)
    (found,) = run([Task(segmenter_version(), in_one_step, arguments, case.photograph.is_on_disk)])
    return case.eyes(found) if found else []


def segmenter_version() -> str:
    return f"segmenter {VERSION} {anatomy_provenance()}"


def check_real(case: Case) -> Case:
    """Keep an edited picture from passing for a patient's eye in a measurement or in training."""
    if case.photograph.is_simulated:
        raise Refused("The picture is simulated, and only real eyes count here.")
    return case


def segmented_eye(case: Case, *, find_side: bool = True) -> Eye:
    return only_eye(eyes_of(case, find_side=find_side))


def only_eye(eyes: list[Eye | Refused]) -> Eye:
    if len(eyes) > 1:
        raise _several_eyes(len(eyes))
    if isinstance(eyes[0], Refused):
        raise Refused(str(eyes[0]))
    return eyes[0]


def read_eye(
    source: FilePath | bytes | np.ndarray | Image.Image,
    *,
    eye: Side | None = None,
    disc: FilePath | None = None,
    cup: FilePath | None = None,
    outlines: FilePath | None = None,
    turn: int | None = None,
    mirror: bool = False,
    part: int | None = None,
) -> Eye:
    """Read a photograph, and find its optic disc, its cup and which eye it shows.

    A file's turn, side and outlines are as you corrected them in the dashboard, unless given here.

    Parameters
    ----------
    source : path, bytes, array or PIL image
        The photograph, whole or cropped: its file, that file's content, or its pixels. An array
        is RGB of (height, width, 3), in 0..255 or as floats in 0..1.
    eye : {"OD", "OS"}, optional
        Right or left eye. By default the file, its dataset or a model says which.
    disc, cup : path, optional
        Masks of the photograph's size. They win over a dataset's outlines and the segmenter's.
    outlines : path, optional
        A file of outlines that the dashboard saved, in place of masks.
    turn : {0, 90, 180, 270}, optional
        Degrees by which to turn the picture clockwise first. 0 says that it is upright.
    mirror : bool
        Whether to swap left and right, after any turn.
    part : int, optional
        Which eye of a picture that shows several, counted from 1 in reading order.

    Returns
    -------
    Eye
        Check its `question`, which is set when the side or the orientation is in doubt.

    Raises
    ------
    UnreadableFile, Refused
        With the reason, if the file cannot be read or the picture cannot be judged.

    Examples
    --------
    >>> eye = read_eye(photo)
    >>> eye.side, round(eye.vcdr, 1), eye.question
    ('OS', 0.4, None)
    >>> read_eye(photo, mirror=True).side
    'OD'
    """
    if not isinstance(source, str | os.PathLike):
        entry, content = Entry(Path()), source
    elif Path(source).expanduser().is_dir():
        raise UnreadableFile("That is a folder. Give one photograph.")
    else:
        entry, content = with_corrections(scan(source).entries)[0], None
    orientation = Orientation.stated(turn, mirror)
    return segmented_eye(
        open_case(
            entry, content, eye=eye, disc=disc, cup=cup, outlines=outlines,
            orientation=orientation, part=part,
        )
    )  # fmt: skip


def check_drawings(disc: FilePath | None, cup: FilePath | None, outlines: FilePath | None) -> None:
    if cup and not disc:
        raise FundusError("A cup mask needs a disc mask too.")
    if disc and outlines:
        raise FundusError("Give either masks or saved outlines, not both.")


def _check_panels(photograph: Photograph) -> None:
    """Refuse at once a picture in which no panel could be a fundus photograph."""
    *others, largest = sorted(photograph.panels, key=lambda panel: panel.area)
    for panel in others:
        with suppress(Refused):
            return quality.check_picture(panel.of(photograph.pixels))
    return quality.check_picture(largest.of(photograph.pixels))


def _several_eyes(count: int) -> Refused:
    return Refused(
        f"The picture shows {count} eyes. Choose one with --part (part= in Python), or save each "
        "as a file of its own."
    )
