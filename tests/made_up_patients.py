"""Patients made from the sample photograph. Nothing here is a real visit."""

import cv2
import numpy as np
from support import write

from fundus_core import simulate

TABLE = """File,Patient,Eye,Visit date,Diagnosis,IOP,MD,Site,Notes
c.jpg,007,OS,2022-03-01,glaucoma,14,-0.5,01,first
a.jpg,007,OS,2023-03-01,glaucoma,18.5,-1.2,01,=2+2
b.jpg,007,OS,2025-03-01,glaucoma,27,-6.4,02,**drops** <b>missed</b>
d.jpg,007,OD,2025-03-01,normal,15,0.3,02,
e.jpg,SMITH-9,OS,2024-06-01,normal,12,0.1,01,
"""


def retaken(pixels, center, turn=0, scale=1, gains=(1, 1, 1)):
    """The surround of the disc, as another camera might show it. Also give the map of its points."""
    matrix = cv2.getRotationMatrix2D(tuple(center), turn, scale)
    matrix[:, 2] += np.array([240, 300]) - center
    return cv2.transform(cv2.warpAffine(pixels, matrix, (640, 600)), np.diag(gains)), matrix


def write_patients(folder, eye):
    """Patient 007's left eye is unchanged at the second visit, and has a notch at the third."""
    pixels, center = eye.photograph.pixels, eye.outlines.center
    notched = simulate(eye, {"all": 0.35, "TI": 0.6}).photograph.pixels
    pictures = {
        "c": retaken(pixels, center)[0],
        "a": retaken(pixels, center, 6, 0.9, (0.9, 1, 1.1))[0],
        "b": retaken(notched, center, -5, 1.1, (0.8, 0.8, 0.8))[0],
        "d": retaken(pixels, center)[0][:, ::-1],
        "e": retaken(pixels, center)[0][::-1],
    }
    for name, picture in pictures.items():
        write(folder / f"{name}.jpg", np.ascontiguousarray(picture))
    write(folder / "clinic.csv", TABLE)
    return folder
