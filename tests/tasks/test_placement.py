"""Models of whole photographs, square or not."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageOps
from small_models import in_a_row, saved
from support import RETINA, json_lines, write

from fundus_core import curves, explain, explain_many, open_study, own_model, run_study, shapley
from fundus_core.anatomy.sectors import REGIONS, SCHEMES, SECTORS, sector_polygons
from fundus_core.backends.loading import load_network
from fundus_core.figures.scene import input_picture
from fundus_core.figures.still import draw_figure
from fundus_core.models.architectures import Grid
from fundus_core.models.model import ModelInput
from fundus_core.runtime import keras
from fundus_core.tasks.placement import Placement
from fundus_core.tasks.result import Display, Result

layers = keras.layers
FITS = ("stretch", "pad", "crop", "field")
pytestmark = pytest.mark.filterwarnings("ignore")


def painted(eye, pixels):
    return replace(eye, photograph=replace(eye.photograph, pixels=pixels))


@pytest.fixture(scope="module")
def wide(eye):
    """The sample with black bars at its sides, as many cameras save it."""
    pixels = np.pad(eye.photograph.pixels, [(0, 0), (300, 100), (0, 0)])
    return replace(painted(eye, pixels), outlines=eye.outlines.moved(lambda x: np.add(x, (300, 0))))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    keras.utils.set_random_seed(0)
    parts = [
        layers.Rescaling(1 / 64, -2),
        layers.Conv2D(6, 5, 4, "same", activation="relu"),
        layers.Conv2D(6, 3, 4, "same"),
    ]
    network = in_a_row([*parts, layers.Flatten(), layers.Dense(2, "softmax")], (96, 130, 3))
    return saved(network, tmp_path_factory.mktemp("whole") / "whole.keras", framing="whole")


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("shape", [(300, 300), (260, 420)])
def test_a_spot_is_scored_in_the_sector_where_it_was_painted(wide, fit, shape):
    wedges = sector_polygons(wide.outlines.disc, "OS", SCHEMES["90-40-110"])
    pixels = wide.photograph.pixels.copy()
    for n, wedge in enumerate(wedges.values()):
        x, y = np.rint(0.3 * wedge[0] + 0.7 * wedge[len(wedge) // 2]).astype(int)
        pixels[y - 9 : y + 10, x - 9 : x + 10] = (0, 40 * n, 255)
    placed = Placement(painted(wide, pixels), ModelInput(shape, None, fit))
    picture, regions = placed.picture().astype(int), placed.regions()
    for n, sector in enumerate(SECTORS):
        is_spot = np.abs(picture - (0, 40 * n, 255)).sum(-1) < 10
        assert {REGIONS[x] for x in regions[is_spot]} == {sector}


def test_the_usual_fits_give_what_pillow_gives(wide):
    image, size = Image.fromarray(wide.photograph.pixels), (120, 120)
    expected = {
        "stretch": image.resize(size),
        "pad": ImageOps.pad(image, size),
        "crop": ImageOps.fit(image, size),
    }
    for fit, theirs in expected.items():
        ours = Placement(wide, ModelInput(size, None, fit)).picture()
        assert np.abs(ours - np.asarray(theirs, float)).mean() < 2


def test_text_in_a_corner_reaches_the_model_and_no_picture(wide):
    pixels = wide.photograph.pixels.copy()
    pixels[20:80, 20:400] = 255
    placed = Placement(painted(wide, pixels), ModelInput((200, 300), None, "stretch"))
    assert placed.picture()[:14, :70].max() == 255
    assert not input_picture(placed)[:14, :70].any()


def test_every_method_runs_on_a_picture_that_is_not_square(wide, whole):
    quick = {"smoothgrad.samples": 2, "intgrad.steps": 2, "occlusion.squares": 3}
    assert load_network(own_model(whole)).grid == Grid(6, 16, Grid(1, 16))
    for each in explain_many(
        wide, whole, ["all", "hirescam", "layercam"], quick, target="glaucoma"
    ):
        result = Result.of(each, Display())
        assert (each.map.shape, each.location()) == ((96, 130), None)
        assert each.is_empty or result.scores.chance["B"] == pytest.approx(0.99, abs=0.005)
        assert ("coarse" in result.doubts) == (each.progress.step.grain > 1)
    assert np.ptp(draw_figure(result)) == 255
    each = explain(wide, whole, "grad")
    assert curves(each).deletion[0, 0] == pytest.approx(
        abs(load_network(each.model).margin(each.crop)), abs=1e-3
    )


def test_only_the_sector_that_a_model_reads_has_a_shapley_value(eye):
    inferior = Placement(eye, ModelInput((320, 320), None, "stretch")).regions() == REGIONS.index(
        "TI"
    )
    stated = {"classes": ["glaucoma"], "framing": "whole", "preprocessing": "unit", "size": 320}
    values = shapley(eye, own_model(lambda x: x[:, inferior, 2].mean(axis=1), **stated))
    assert max(values, key=lambda region: abs(values[region])) == "TI"


def test_a_crop_is_refused_and_stops_no_other_photograph(command, whole, eye, tmp_path):
    crop = write(tmp_path / "photos/crop.png", eye.crop(400))
    status, output, _ = command("predict", crop, RETINA, "--model", whole, "--json")
    errors = [row.get("error", "") for row in json_lines(output)]
    assert (status, sorted("takes whole photographs" in x for x in errors)) == (1, [False, True])
    run_study([crop, RETINA], tmp_path / "study", whole, "grad", known_answers=False)
    rows = open_study(tmp_path / "study").to_frame().query("control == ''")
    assert rows[list(REGIONS)].to_dict("records") == [
        pytest.approx(explain(eye, whole, "grad").scores().paper.regions)
    ]
