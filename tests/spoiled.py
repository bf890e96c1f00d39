"""Ways in which a photograph reaches the product other than as the camera took it."""

import cv2
import numpy as np


def scaled(pixels, gains):
    return np.clip(pixels * np.float32(gains), 0, 255).astype(np.uint8)


def red_free(pixels, tint=(1, 1.3, 0.95)):
    return scaled(np.repeat(pixels[..., 1:2], 3, axis=-1), tint)


def overexposed(pixels):
    """So that the brightest green would be half as much again as white."""
    return scaled(pixels, 380 / np.percentile(pixels[..., 1], 99.7))


def squashed(pixels, across=2 / 3, down=1):
    return cv2.resize(pixels, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)


def on_a_page(pixels, paper=(255, 255, 255), ink=(30, 30, 30)):
    """Its top left corner is at half its width and a third of its height."""
    height, width = pixels.shape[:2]
    page = np.full((5 * height // 2, 2 * width, 3), paper, np.uint8)
    page[height // 3 :, width // 2 :][:height, :width] = pixels
    for line in range(4):
        place = (width // 8, (16 + 2 * line) * height // 10)
        cv2.putText(page, "Fundus report, page 1", place, 0, width / 300, ink, width // 200 + 1)
    return page


def side_by_side(*pictures, gap=0, ground=0):
    spacer = np.full((len(pictures[0]), gap, 3), ground, np.uint8)
    return np.hstack([part for picture in pictures for part in (spacer, picture)])
