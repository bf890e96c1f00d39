import numpy as np
from made_up_maps import made_up
from PIL import ImageColor

from fundus_core.figures.wheel import fill_of, wheel
from fundus_core.tasks.result import Display, Result


def luminance(colour):
    linear = [
        x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4
        for x in np.divide(ImageColor.getrgb(colour), 255)
    ]
    return np.dot(linear, [0.2126, 0.7152, 0.0722])


def test_every_figure_meets_wcag_aa_on_a_fill_that_hides_the_theme(eye):
    figure = wheel([Result.of(made_up(eye, hour=9), Display())], "OS")
    (ink,) = {note.font.color for note in figure.layout.annotations}
    assert {shape.fillcolor for shape in figure.data} == {fill_of(0), fill_of(1)}
    for share in np.linspace(0, 1, 21):
        assert (luminance(fill_of(share)) + 0.05) / (luminance(ink) + 0.05) >= 4.5
