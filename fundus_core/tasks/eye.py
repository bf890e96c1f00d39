"""An eye: a photograph with its outlines and its side."""

from dataclasses import dataclass, replace

import numpy as np

from fundus_core.anatomy import quality
from fundus_core.anatomy.frame import Colour, Frame
from fundus_core.anatomy.measures import Rim, measure_rim, vertical_cdr
from fundus_core.anatomy.outlines import Outlines
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, region_map, scheme_named
from fundus_core.anatomy.side import Laterality, decide_side
from fundus_core.display import Displayed
from fundus_core.errors import FundusError
from fundus_core.photos.panels import Panel
from fundus_core.photos.photograph import SIDE_NAMES, Photograph, Side


@dataclass(frozen=True, eq=False, repr=False)
class Eye(Displayed):
    """One eye in a photograph, as `read_eye` gives it.

    Attributes
    ----------
    outlines : Outlines
        `disc` and `cup` as (points, 2) arrays of (x, y), in pixels of the upright photograph.
    part : int or None
        Which of the picture's eyes this is, from 1, or None if it shows only one.
    orientation_question : str or None
        Why the picture seems to be turned.

    Examples
    --------
    >>> eye = read_eye(photo)
    >>> eye.crop(224).shape, eye.outlines.source, list(eye.rim().sectors)
    ((224, 224, 3), 'model', ['T', 'TS', 'NS', 'N', 'NI', 'TI'])
    >>> eye.with_side("OD").side
    'OD'
    """

    photograph: Photograph
    outlines: Outlines
    laterality: Laterality
    part: int | None = None
    orientation_question: str | None = None

    @property
    def question(self) -> str | None:
        """What the user should check before they rely on the sectors."""
        return self.orientation_question or self.laterality.question

    @property
    def side(self) -> Side | None:
        """OD for a right eye, OS for a left one, or None if that is unknown."""
        return self.laterality.side

    @property
    def is_simulated(self) -> bool:
        """Whether the picture's rim was edited, so that it shows no real eye."""
        return self.photograph.is_simulated

    @property
    def vcdr(self) -> float | None:
        """The vertical cup-to-disc ratio, or None if no cup is outlined."""
        return vertical_cdr(self.outlines)

    @property
    def panel(self) -> Panel:
        """This eye's own photograph, within a picture that may be a page or show several."""
        panel = self.photograph.panel_at(center := self.outlines.center)
        parts = panel.squares() if self.part else ()
        return next((part for part in parts if part.holds(center)), panel)

    def rim(self, scheme: str = DEFAULT_SCHEME) -> Rim | None:
        """Measure the rim's width in disc diameters. The result is None without a cup or a side."""
        return self.side and measure_rim(self.outlines, self.side, scheme_named(scheme))

    def frame(self, size: int) -> Frame:
        return Frame.on_disc(self.outlines.crop_disc, size)

    def crop(self, size: int, mean_colour: Colour | None = None) -> np.ndarray:
        """Cut the square on the disc: in its true colours, or scaled to a model's mean colour."""
        return self.frame(size).cut_from(self.photograph, mean_colour)

    def regions(self, size: int, scheme: str = DEFAULT_SCHEME) -> np.ndarray | None:
        """Each pixel of the crop's index in REGIONS. None if the side is unknown."""
        disc = self.frame(size).inward(self.outlines.disc)
        return self.side and region_map(disc, size, self.side, scheme_named(scheme))

    def with_side(self, side: Side) -> Eye:
        """Give the same eye, stated to be a right (OD) or a left (OS) one."""
        return replace(self, laterality=decide_side(user=checked_side(side)))

    def with_outlines(self, outlines: Outlines) -> Eye:
        check_drawn(self.photograph, outlines)
        return replace(self, outlines=outlines)

    def edited(self, side: Side | None, outlines: Outlines | None) -> Eye:
        eye = self.with_outlines(outlines) if outlines else self
        return eye.with_side(side) if side else eye


def check_drawn(photograph: Photograph, outlines: Outlines) -> None:
    panel = photograph.panel_at(outlines.center)
    within = panel.of(photograph.pixels)
    quality.check_picture(within)
    quality.check_disc(within, outlines.moved(lambda line: line - panel.corner))


def checked_side(given: str) -> Side:
    for side in SIDE_NAMES:
        if given.upper() == side:
            return side
    raise FundusError(f"The eye is OD (right) or OS (left), not {given!r}.")
