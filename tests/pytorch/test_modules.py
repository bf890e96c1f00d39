"""PyTorch modules, against Captum. `make test-torch` runs these."""

import numpy as np
import pytest
import timm
import torch
from captum import attr
from huggingface_hub import constants
from support import RETINA, assert_same_map, json_lines, write
from torch import nn

from fundus_core import FundusError, NotApplicable, explain, own_model, predict
from fundus_core.backends.loading import load_network
from fundus_core.models.architectures import Grid
from fundus_core.saliency.cams import as_blocks
from fundus_core.tasks.result import Display, Result

pytestmark = pytest.mark.filterwarnings("ignore")
STATED = {
    "classes": ["normal", "glaucoma"],
    "framing": "disc",
    "preprocessing": "torch",
    "size": 224,
}
NETWORKS = {
    "resnet18.a1_in1k": Grid(0, 32),
    "vit_tiny_patch16_224.augreg_in21k_ft_in1k": Grid(7.5, 16),
}


class Preprocessed(nn.Module):
    """Takes RGB in 0..255 and gives the margin, which is what the maps are of."""

    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, pictures):
        mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[
            ..., None, None
        ]
        logits = self.network((pictures / 255 - mean) / deviation)
        return logits[:, 1] - logits[:, 0]


@pytest.fixture(scope="module", params=NETWORKS)
def hub(request, eye):
    """An ImageNet network, cut down to two of its classes, which stand for ours."""
    # A timeout of years, to mean "never", overflows in the hub's HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 3600)
    network = timm.create_model(request.param, pretrained=True).eval()
    last = network.get_classifier()
    last.weight, last.bias = (
        nn.Parameter(last.weight[[107, 722]]),
        nn.Parameter(last.bias[[107, 722]]),
    )
    model = own_model(network, **STATED)
    assert load_network(model).grid == NETWORKS[request.param]
    picture = torch.tensor(eye.crop(224)).permute(2, 0, 1)[None].float().requires_grad_()
    return model, Preprocessed(network), picture


def ours(eye, model, method, **settings):
    changes = {f"{method}.{name}": value for name, value in settings.items()}
    return explain(eye, model, method, changes, target="glaucoma").map


def test_score_and_gradient(eye, hub):
    model, theirs, picture = hub
    assert predict(eye, model).p_glaucoma == pytest.approx(
        theirs(picture).sigmoid().item(), abs=1e-4
    )
    assert_same_map(
        ours(eye, model, "grad"), attr.Saliency(theirs).attribute(picture)[0].amax(0).numpy(), 5e-3
    )


def test_integrated_gradients(eye, hub):
    model, theirs, picture = hub
    expected = attr.IntegratedGradients(theirs).attribute(picture, n_steps=4)[0].sum(0).detach()
    # Rounding can tip a ReLU or a pooling at one step, which moves a small patch of pixels.
    errors = np.abs(ours(eye, model, "intgrad", steps=4) - expected.numpy())
    assert np.median(errors) < 1e-5 * expected.abs().max()
    assert np.linalg.norm(errors) < 0.02 * expected.norm()


def test_occlusion(eye, hub):
    model, theirs, picture = hub
    expected = attr.Occlusion(theirs).attribute(picture, (3, 112, 112), (3, 112, 112), baselines=0)
    found = ours(eye, model, "occlusion", squares=2, overlap=1, fill="black")
    np.testing.assert_allclose(found, expected[0, 0].relu(), atol=2e-3)


def test_guided_backpropagation(eye, hub):
    model, theirs, picture = hub
    if not hasattr(theirs.network, "layer4"):
        with pytest.raises(NotApplicable, match="has no ReLU"):
            explain(eye, model, "guided")
        return
    expected = attr.GuidedBackprop(theirs).attribute(picture)[0].abs().amax(0)
    assert_same_map(ours(eye, model, "guided"), expected.numpy(), 5e-3)


def test_the_cams(eye, hub):
    model, theirs, picture = hub
    network, ran = theirs.network, load_network(model)
    if hasattr(network, "layer4"):
        cam = attr.LayerGradCam(theirs, network.layer4).attribute(picture)[0, 0].detach().numpy()
        cam *= (sign := np.sign(cam.flat[np.abs(cam).argmax()]))
        found = explain(eye, model, "gradcam", target="glaucoma" if sign > 0 else "normal").map
        assert_same_map(found, as_blocks(cam.clip(0), ran.grid, (224, 224)), 1e-3)
    else:
        tokens = attr.LayerGradientXActivation(theirs, network.blocks[-1].norm1).attribute(picture)
        found = np.einsum("ijk,ijk->ij", *ran.activations(eye.crop(224)))
        assert_same_map(found, tokens[0, 1:].sum(-1).reshape(14, 14).detach().numpy(), 1e-3)


def test_a_transformers_hirescam_says_that_it_misses_the_answer(eye, hub):
    model, theirs, picture = hub
    doubts = Result.of(explain(eye, model), Display()).doubts
    assert ("share" in doubts) == (
        hasattr(theirs.network, "blocks") and abs(theirs(picture).item()) > 1
    )


class ByHand(nn.Module):
    """Functional calls, a `view`, and a softmax of its own, as tutorials write them."""

    def __init__(self, ending):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.last, self.ending = nn.Conv2d(3, 4, 8, 8), nn.Linear(4 * 8 * 12, 2), ending
        self.drop = nn.Dropout()

    def forward(self, pictures):
        features = self.first(pictures).relu()
        return self.ending(self.last(self.drop(features.view(len(pictures), -1))))


@pytest.mark.parametrize(
    "ending",
    [lambda x: x.softmax(1), lambda x: nn.functional.log_softmax(x, 1), lambda x: {"logits": x}],
)
def test_every_ending_gives_the_maps_of_the_logits(eye, ending):
    stated = STATED | {"framing": "whole", "size": (64, 96)}
    network = ByHand(ending)
    model, plain = own_model(network, **stated), own_model(ByHand(lambda x: x), **stated)
    assert (network.training, network.first.weight.requires_grad) == (True, True)
    for method in ("guided", "hirescam"):
        assert_same_map(ours(eye, model, method), ours(eye, plain, method))
    assert np.abs(ours(eye, model, "guided") - ours(eye, model, "grad")).max() > 0
    assert predict(eye, model.controls["untrained"]).p_glaucoma != predict(eye, model).p_glaucoma


@pytest.mark.parametrize("ending", [lambda x: x.softmax(1)[:, 1], lambda x: x.log_softmax(1).exp()])
def test_probabilities_are_never_taken_for_logits(eye, ending):
    with pytest.raises(FundusError, match="changes its probabilities"):
        predict(eye, own_model(ByHand(ending), **STATED | {"size": (64, 96)}))


def test_a_wrong_size_or_layer_is_named(eye):
    network = ByHand(lambda x: x)
    with pytest.raises(FundusError, match=r"fails on a tensor of \(1, 3, 224, 224\)"):
        predict(eye, own_model(network, **STATED))
    with pytest.raises(FundusError, match="has no layer second"):
        predict(eye, own_model(network, **STATED | {"size": (64, 96), "cam_layer": "second"}))


def test_a_command_reaches_a_module_through_a_file(command, tmp_path):
    code = "import timm\nprint('loading')\nmodel = timm.create_model('resnet18', num_classes=2)"
    flags = (
        "--classes=normal,glaucoma",
        "--framing=whole",
        "--preprocessing=torch",
        "--size=160x224",
    )
    file = write(tmp_path / "mine.py", code)
    (row,) = json_lines(
        command("explain", RETINA, "--model", file, *flags, "--out", tmp_path, "--json")[1]
    )
    assert (np.load(row["map"]).shape, row["stated"]["size"]) == ((160, 224), [160, 224])
