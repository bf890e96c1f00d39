"""One eye at several visits: its measures, and its photographs laid over each other."""

from dataclasses import replace

import cv2
import numpy as np

from fundus_core.anatomy import registration
from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.registration import Registration, surround
from fundus_core.photos.panels import Panel
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.task import Task, in_one_step

VIEW_SPAN = 0.55  # the disc's share of a picture in which visits are compared


def near_disc(eye: Eye) -> Eye:
    """Drop the pixels that are far from the disc, so that many eyes fit in memory. No crop changes."""
    frame, panel = surround(eye.outlines), eye.photograph.panel_at(eye.outlines.center)
    corner = np.array([frame.left, frame.top])
    far_corner = np.add(panel.corner, [panel.width, panel.height])
    (left, top) = start = np.maximum(corner - 2, panel.corner)
    right, bottom = np.minimum(corner + frame.side + 2, far_corner)
    photograph = replace(
        eye.photograph, pixels=eye.photograph.pixels[top:bottom, left:right].copy()
    )
    vars(photograph)["panels"] = [Panel.whole(photograph.pixels)]
    return replace(eye, photograph=photograph, outlines=eye.outlines.moved(lambda x: x - start))


def registration_task(fixed: Eye, moving: Eye) -> Task[Registration]:
    pictures = [_cut(eye, surround(eye.outlines)) for eye in (fixed, moving)]
    is_on_disk = fixed.photograph.is_on_disk and moving.photograph.is_on_disk
    name = f"registration {registration.VERSION}"
    return Task(name, in_one_step, (registration.register, *pictures), is_on_disk)


def laid_over(fixed: Eye, moving: Eye, fit: Registration | None, size: int) -> np.ndarray:
    """Show the moving eye where the fixed one lies, in its mean colour. Without a fit, centre its disc."""
    view = Frame.on_disc(fixed.outlines.crop_disc, size, VIEW_SPAN)
    corners = np.array([[0, 0], [size, 0], [0, size]], float)
    on_fixed = surround(fixed.outlines).inward(view.outward(corners))
    back = cv2.invertAffineTransform(fit.matrix) if fit and fit.holds else np.eye(2, 3)
    source = replace(surround(moving.outlines), size=round(1.5 * size))
    on_source = source.inward(
        surround(moving.outlines).outward(on_fixed @ back[:, :2].T + back[:, 2])
    )
    matrix = cv2.getAffineTransform(on_source.astype(np.float32), corners.astype(np.float32))
    picture = cv2.warpAffine(_cut(moving, source), matrix, (size, size), flags=cv2.INTER_CUBIC)
    wanted, own = (np.array(cv2.mean(eye.crop(64))[:3]) for eye in (fixed, moving))
    return cv2.transform(picture, np.diag(wanted / np.maximum(own, 1)))


def _cut(eye: Eye, frame: Frame) -> np.ndarray:
    return frame.cut(eye.photograph.pixels, cv2.BORDER_CONSTANT)
