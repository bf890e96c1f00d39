"""Find the disc in a picture of any framing, outline disc and cup, and tell the eye's side."""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from fundus_core.anatomy.field import field_frame
from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.outlines import Outlines, area, centroid, diameter, trace
from fundus_core.errors import FundusError
from fundus_core.locations import models_folders

SIZE = 192
CLOSE_SPAN = 0.6
_WIDTHS = (1, 0.6, 0.36)
_SETTLED = 0.9
_LEAST_CONVEXITY = 0.97
NETWORKS = ("disc-finder", "segmenter")
Forward = Callable[[np.ndarray], list[np.ndarray]]


@dataclass(frozen=True, eq=False)
class Finding:
    """The segmenter's view of one place: how surely it is a disc, and a right eye's."""

    outlines: Outlines | None
    p_disc: float
    side_logit: float

    @property
    def p_right(self) -> float:
        return float(_sigmoid(np.array(self.side_logit)))


@dataclass(frozen=True)
class Segmenter:
    finder: Forward
    segmenter: Forward

    @classmethod
    def load(cls, finder: Path, segmenter: Path) -> Segmenter:
        from fundus_core.anatomy import unets

        return cls(unets.load(NETWORKS[0], finder), unets.load(NETWORKS[1], segmenter))

    def find(self, pixels: np.ndarray, tries: int = 3) -> Finding:
        """The likeliest disc. The finder proposes places and the segmenter judges them."""
        best = Finding(None, 0.0, 0.0)
        # Atrophy round a disc makes the finder's width too large, so a narrower one is tried too.
        for (peak, center, width), share in itertools.product(
            self._propose(pixels)[:tries], _WIDTHS
        ):
            if best.p_disc >= min(peak, _SETTLED):
                break
            finding = self.outline(pixels, center, share * width)
            if min(peak, finding.p_disc) > best.p_disc:
                best = replace(finding, p_disc=min(peak, finding.p_disc))
        return best

    def outline(self, pixels: np.ndarray, center: np.ndarray, width: float) -> Finding:
        """Outline the disc that lies about there, looking again until the view is centred on it."""
        for _ in range(3):
            finding = self.look(pixels, center, width)
            if finding.outlines is None:
                break
            moved = math.dist(finding.outlines.center, center)
            resized = abs(finding.outlines.diameter - width)
            center, width = finding.outlines.center, finding.outlines.diameter
            if max(moved, resized) < 0.04 * width or not lies_within(center, pixels):
                break
        return finding if finding.outlines and _is_convex(finding.outlines) else Finding(None, 0, 0)

    def look(self, pixels: np.ndarray, center: np.ndarray, width: float) -> Finding:
        """One close look, averaged with its mirror image so that neither side is favoured."""
        frame = Frame.at(center, width / CLOSE_SPAN, SIZE)
        masks, facts = self.segmenter(_with_mirror(frame.cut(pixels)))
        chances = _mirror_mean(masks)
        side_logit = _side_logit(facts)
        disc, cup = trace(chances[..., 0]), trace(chances.min(axis=-1))
        if disc is None or area(disc) < 16:
            return Finding(None, 0.0, side_logit)
        has_cup = cup is not None and 4 < area(cup) < area(disc)
        outlines = Outlines(
            frame.outward(disc),
            frame.outward(cup) if cup is not None and has_cup else None,
            "model",
        )
        return Finding(outlines, float(_sigmoid(np.array(facts[:, 0].mean()))), side_logit)

    def side_logit_on_its_side(self, pixels: np.ndarray, outlines: Outlines) -> float:
        """Give the logit for a right eye that the disc gets after a quarter turn."""
        view = Frame.on_disc(outlines.disc, SIZE, CLOSE_SPAN).cut(pixels)
        return _side_logit(self.segmenter(_with_mirror(np.rot90(view)))[1])

    def _propose(self, pixels: np.ndarray) -> list[tuple[float, np.ndarray, float]]:
        """Each place that may be the disc: its probability, centre and width. Likeliest first."""
        frame = field_frame(pixels, SIZE)
        (logits,) = self.finder(_with_mirror(frame.cut(pixels, cv2.BORDER_CONSTANT)))
        chances = _mirror_mean(logits)
        count, parts = cv2.connectedComponents((chances > 0.03).astype(np.uint8))
        places = []
        for part in range(1, count):
            within = np.where(parts == part, chances, 0)
            line = trace(within / within.max())
            if line is not None and area(line) > 1:
                line = frame.outward(line)
                width = max(diameter(line), frame.side / 16)
                if lies_within(centroid(line), pixels):
                    places.append((float(within.max()), centroid(line), width))
        return sorted(places, key=lambda place: -place[0])


def network_files() -> tuple[Path, Path]:
    for folder in models_folders(also_hidden=True):  # the worker has one disc finder for everyone
        finder, segmenter = (folder / f"{name}.safetensors" for name in NETWORKS)
        if finder.is_file() and segmenter.is_file():
            return finder, segmenter
    raise FundusError("The disc finder and the segmenter are missing from the models folder.")


@functools.cache
def segmenter() -> Segmenter:
    return Segmenter.load(*network_files())


def lies_within(point: np.ndarray, pixels: np.ndarray) -> bool:
    return bool(0 <= point[0] < pixels.shape[1] - 1 and 0 <= point[1] < pixels.shape[0] - 1)


def _is_convex(outlines: Outlines) -> bool:
    hull = cv2.convexHull(outlines.disc.astype(np.float32))
    return area(outlines.disc) >= _LEAST_CONVEXITY * area(hull)


def _side_logit(facts: np.ndarray) -> float:
    return float(facts[0, 1] - facts[1, 1]) / 2


def _with_mirror(picture: np.ndarray) -> np.ndarray:
    return np.stack([picture, picture[:, ::-1]])


def _mirror_mean(logits: np.ndarray) -> np.ndarray:
    return _sigmoid(cv2.resize((logits[0] + logits[1, :, ::-1]) / 2, (SIZE, SIZE)))


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
