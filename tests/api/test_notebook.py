"""What a researcher does in a notebook."""

import io

import nbclient
import nbformat
import numpy as np
import pytest
from PIL import Image
from small_models import in_a_row
from support import RETINA

from fundus_core import FundusError, explain, open_study, own_model, read_eye, run_study
from fundus_core.api.study_report import FIGURES
from fundus_core.locations import ROOT
from fundus_core.models.spec import AS_TRAINED
from fundus_core.photos.read import read_photograph
from fundus_core.runtime import keras


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x,
        lambda x: x / 255,
        lambda x: x.astype("f"),
        lambda x: x.astype(int),
        lambda x: x.astype("H") * 257,
        lambda x: Image.fromarray(x).convert("RGBA"),
        lambda x: Image.open(RETINA),
    ],
)
def test_pixels_in_memory_are_read_as_their_file_is(retina, form):
    np.testing.assert_array_equal(read_photograph(form(retina)).pixels, retina)


def test_an_array_gives_the_files_eye_unless_it_is_no_rgb_picture(retina, eye):
    assert read_eye(retina).vcdr == eye.vcdr
    for wrong in (retina.transpose(2, 0, 1), retina / 127.5 - 1, retina[..., ::-1], None):
        with pytest.raises(FundusError):
            read_eye(wrong)


def test_results_have_a_short_repr_a_picture_a_plot_and_a_table(eye, flat):
    explanation = explain(eye, flat, "grad")
    for shown in (eye, explanation):
        assert len(repr(shown)) < 80
        assert Image.open(io.BytesIO(shown._repr_png_())).width >= 448
        assert shown.plot().axes[0].images
        assert shown.to_frame()["vcdr"].tolist() == [round(eye.vcdr, 3)]
    assert explanation.to_frame()["T"][0] == explanation.scores().paper.regions["T"]


@pytest.fixture
def pallor(eye):
    """A Keras model that adds up the blue of the middle, and so reads the cup."""
    layers, middle = keras.layers, np.pad(np.ones((6, 6)), 1).reshape(-1, 1)
    network = in_a_row(
        [layers.Conv2D(1, 8, 8, activation="relu"), layers.Flatten(), layers.Dense(1, "sigmoid")]
    )
    network.set_weights(
        [np.tile([[0], [0], [1 / 64]], (8, 8, 1, 1)), np.zeros(1), middle / 36, np.zeros(1)]
    )
    level = eye.crop(64)[8:56, 8:56, 2].mean()
    network.layers[-1].bias.assign([-level - 1])
    return own_model(network, name="pallor", **AS_TRAINED)


@pytest.mark.filterwarnings("ignore")
def test_a_study_of_a_users_model_has_its_control_its_ranking_and_every_figure(
    clinic, pallor, tmp_path, capsys
):
    run_study(clinic, tmp_path, pallor, ["gradcam", "grad"])
    last_line = capsys.readouterr().err.splitlines()[-1]
    study = open_study(tmp_path)
    assert repr(study) == "<Study: 10 eyes, 2 models with controls, 2 methods>"
    assert last_line == study.figure("ranking").sentence
    assert study.figure("untrained").to_frame()["eyes"].max() > 0
    drawn = [name for name in FIGURES if study.figure(name)._repr_png_()]
    assert {"ranking", "notch", "methods", "untrained", "mean_scores", "thresholds"} <= {*drawn}
    with pytest.raises(FundusError, match="has no 'vargrad'"):
        study.figure("methods", methods=["vargrad"])


def test_the_example_notebook_runs():
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    nbclient.execute(notebook, timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) >= 5
