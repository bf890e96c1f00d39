import numpy as np
from PIL import ImageColor

from fundus_core.figures.heatmap import cell_colour
from fundus_core.figures.saving import INK


def luminance(colour):
    """As WCAG 2.2 defines it."""
    channels = np.array(ImageColor.getrgb(colour)) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def test_every_number_meets_wcag_aa_on_its_cell():
    for share in np.linspace(-1, 1, 2001):
        assert (luminance(cell_colour(share)) + 0.05) / (luminance(INK) + 0.05) >= 4.5
