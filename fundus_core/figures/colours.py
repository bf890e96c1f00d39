"""The figures' colours. Green, yellow and red are left out: clinicians read them as verdicts."""

import numpy as np
from PIL import ImageColor

HEAT = ("#0a1045", "#1f45c9", "#1e9bf0", "#7fe6ff", "#ffffff")
STRONGEST = "#ff4fe1"
FOR, AGAINST = "#8a1fff", "#12c8ff"
DISC = "#ffffff"
CUP = "#d9c2ff"
SMOOTHED = "#2f7de1"
PAPER = "#b36bd9"
NEUTRAL = "#8a90a0"
AGREEMENT = ("#7b3fa0", "#c9a6e0", "#f4f5f8", "#8fbcf0", "#1f56b8")
SECTOR_COLOURS = ("#2f7de1", "#17b3c9", "#c9a6e0", "#8d6e63", "#7b3fa0", "#e668b3", NEUTRAL)
LINES = ("#2f7de1", "#17b3c9", "#b36bd9", "#e668b3", "#8d6e63")
_MOST_TINT = 110  # of 255


def heat_table() -> np.ndarray:
    """RGBA for 256 levels. Low levels are more transparent, so that the disc shows through."""
    stops = np.array([ImageColor.getrgb(colour) for colour in HEAT])
    levels = np.linspace(0, 1, 256)
    rgb = [np.interp(levels, np.linspace(0, 1, len(HEAT)), channel) for channel in stops.T]
    alpha = np.interp(levels, [0, 0.5, 1], [165, 245, 255])
    return np.column_stack([*rgb, alpha]).round().astype(np.uint8)


def signed_tint(levels: np.ndarray, most: int = _MOST_TINT) -> np.ndarray:
    """RGBA for levels from -1 to 1. It is clear at 0, and by default nowhere hides the rim."""
    rgb = np.where(levels[..., None] > 0, ImageColor.getrgb(FOR), ImageColor.getrgb(AGAINST))
    return np.dstack([rgb, np.rint(most * np.abs(levels))]).astype(np.uint8)


def signed_colour(value: float) -> str:
    return FOR if value > 0 else AGAINST


def paled(colour: str, strength: float) -> str:
    """Mix a colour with white. At a strength of 1 it is unchanged."""
    mixed = (round(255 + strength * (value - 255)) for value in ImageColor.getrgb(colour))
    return f"#{bytes(mixed).hex()}"


def translucent(colour: str, alpha: float) -> str:
    red, green, blue = ImageColor.getrgb(colour)[:3]
    return f"rgba({red},{green},{blue},{alpha:.2f})"
