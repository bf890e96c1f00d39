"""The methods on Keras networks: against tf-keras-vis, and where the answer is built in."""

import numpy as np
import pytest
from scipy import ndimage
from small_models import network_from
from support import DISC, SIZE, assert_same_map, at_clock, final_step, map_of, round_mask

from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES, region_map
from fundus_core.backends.shared_trunk.folds import assemble, flat_model
from fundus_core.backends.shared_trunk.network import FoldNetwork
from fundus_core.metrics.sector_scores import is_empty, score_map
from fundus_core.models.catalogue import select_model
from fundus_core.runtime import keras, tf
from fundus_core.saliency.cams import as_blocks
from fundus_core.saliency.registry import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:The structure of")
layers = keras.layers
RAW_CAM = {"seek_penultimate_conv_layer": False, "expand_cam": False, "normalize_cam": False}
QUICK = {"smoothgrad": {"samples": 2}, "intgrad": {"steps": 2}, "scorecam": {"masks": 2}}
QUICK["occlusion"] = {"squares": 2, "overlap": 1}


def margin(logits):
    return logits[:, 1] - logits[:, 0]


def network_of(size, parts, **stated):
    model = assemble((size, size, 3), parts)
    return network_from(model, **stated)


def exported_logits():
    model = flat_model(select_model("resnet50-1"))
    model.layers[-1].activation = keras.activations.linear
    return model


@pytest.fixture(scope="module")
def crop(eye):
    return eye.crop(SIZE).astype(np.float32)


@pytest.fixture(scope="module")
def peer_model():
    return exported_logits()


# A ReLU at the edge of zero can fall either way in two float32 computations, hence 1% below.
def test_gradient_matches_tf_keras_vis(network, crop, peer_model):
    from tf_keras_vis.saliency import Saliency

    theirs = Saliency(peer_model)(margin, crop, normalize_map=False)[0]
    assert_same_map(map_of(network, crop, "grad"), theirs, 0.01)


def test_guided_backpropagation_matches_tf_keras_vis(network, crop):
    from tf_keras_vis.saliency import Saliency
    from tf_keras_vis.utils.model_modifiers import GuidedBackpropagation

    peer = Saliency(exported_logits(), GuidedBackpropagation(), clone=False)
    theirs = peer(lambda logits: -margin(logits), crop, normalize_map=False)[0]
    assert_same_map(map_of(network.opposite, crop, "guided"), theirs, 0.01)


def test_smoothgrad_matches_tf_keras_vis(network, crop, peer_model, monkeypatch):
    from tf_keras_vis.saliency import Saliency

    noise = 5 * np.random.default_rng(0).standard_normal((3, 1, *crop.shape), np.float32)
    monkeypatch.setattr(np.random, "normal", lambda *_: noise)
    options = {"smooth_samples": 3, "gradient_modifier": None, "normalize_map": False}
    signed = Saliency(peer_model)(margin, crop, keepdims=True, **options)[0]
    assert_same_map(map_of(network, crop, "smoothgrad", samples=3), np.abs(signed).max(-1), 0.01)


@pytest.mark.parametrize("method", ["gradcam", "gradcampp", "layercam"])
def test_cams_match_tf_keras_vis_on_the_whole_model(network, crop, peer_model, method):
    from tf_keras_vis.gradcam import Gradcam, GradcamPlusPlus
    from tf_keras_vis.layercam import Layercam

    def for_normal(logits):
        return tf.stop_gradient(margin(logits)) - margin(logits)

    peer = {"gradcam": Gradcam, "gradcampp": GradcamPlusPlus, "layercam": Layercam}[method]
    cam = np.asarray(peer(peer_model)(for_normal, crop, "conv5_block3_out", **RAW_CAM))[0]
    assert_same_map(
        map_of(network.opposite, crop, method), as_blocks(cam, network.grid, (SIZE, SIZE)), 0.01
    )


def test_score_cam_matches_tf_keras_vis():
    from tf_keras_vis.scorecam import Scorecam

    # On this grid the outer cells look at the corners, as tf-keras-vis assumes.
    keras.utils.set_random_seed(0)
    trunk = [layers.Rescaling(1 / 16, -8), layers.Conv2D(6, 3, 2, "same", activation="relu")]
    last_stage = [layers.Conv2D(12, 3, 2, "same", activation="relu")]
    top = [layers.Flatten(), layers.Dense(2)]
    network = network_of(33, [*trunk, *last_stage, *top])
    image = np.random.default_rng(0).uniform(0, 255, (33, 33, 3)).astype(np.float32)
    mean = image.mean((0, 1))

    x = shifted = keras.Input(image.shape)
    shift, tap = layers.Rescaling(1, mean.tolist()), layers.Identity(name="tap")
    for layer in [shift, *trunk, *last_stage, tap, *top]:
        x = layer(x)
    peer = Scorecam(keras.Model(shifted, x))
    cam = np.asarray(peer(lambda chances: chances[:, 1], image - mean, "tap", **RAW_CAM))[0]

    ours = map_of(network, image, "scorecam", masks="all")
    assert_same_map(ours, as_blocks(cam, network.grid, (33, 33)))


@pytest.mark.long
def test_integrated_gradients_converge_on_a_real_model(network, crop):
    coarse, medium, fine = (final_step(network, crop, "intgrad", steps=n) for n in (4, 32, 128))
    distances = [
        np.abs(step.maps["intgrad"] - fine.maps["intgrad"]).sum() for step in (coarse, medium)
    ]
    assert distances[1] < distances[0] / 2
    errors = [step.notes["completeness_error"] for step in (coarse, fine)]
    assert errors[1] < min(0.1 * abs(fine.notes["margin_change"]), errors[0] / 4)


@pytest.fixture(scope="module")
def mark_detector():
    """Responds to blue above 150, which only the mark has."""
    blue, reader = layers.Conv2D(1, 1, activation="relu"), layers.Dense(2)
    parts = [
        blue,
        layers.AveragePooling2D(8, name="cells"),
        layers.GlobalAveragePooling2D(),
        reader,
    ]
    network = network_of(SIZE, parts, cam_layer="cells")
    blue.set_weights([np.array([0, 0, 1]).reshape(1, 1, 3, 1), np.array([-150])])
    reader.set_weights([np.array([[0, 100]]), np.zeros(2)])
    return network


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("hour", "side", "sector"), [(6.8, "OD", "TI"), (11.3, "OS", "NS")])
def test_every_method_finds_the_mark(mark_detector, method, hour, side, sector):
    image = np.full((SIZE, SIZE, 3), [190, 90, 40])
    image[round_mask(image.shape, at_clock(hour, 62), 9) > 0] = [40, 40, 155]
    regions = region_map(DISC, SIZE, side, SCHEMES[DEFAULT_SCHEME])
    scores = score_map(map_of(mark_detector, image, method), regions)
    assert scores.paper.regions[sector] > 0.7
    assert scores.smoothed.regions[sector] > 0.7


def test_cam_blocks_pass_the_mirror_test(network, eye):
    """Over many views, a CAM and its mirror image's, flipped back, have one centroid."""
    rng, gaps = np.random.default_rng(0), []
    for _ in range(40):
        center = eye.outlines.center + rng.uniform(-30, 30, 2)
        view = np.rot90(
            Frame.at(center, rng.uniform(230, 300), SIZE).cut(eye.photograph.pixels),
            rng.integers(4),
        )
        plain = map_of(network.opposite, view, "gradcam")
        flipped_back = map_of(network.opposite, view[:, ::-1], "gradcam")[:, ::-1]
        gaps.append(ndimage.center_of_mass(plain)[1] - ndimage.center_of_mass(flipped_back)[1])
    assert abs(np.mean(gaps)) < 5  # plain upsampling gives about 25 pixels


@pytest.mark.parametrize("method", ["gradcam", "scorecam"])
def test_a_cam_follows_the_eye_and_not_the_padding(network, crop, method):
    quick = QUICK.get(method, {})
    maps = [map_of(network.opposite, np.rot90(crop, turns), method, **quick) for turns in range(4)]
    peaks = [saliency.argmax() for saliency in maps]
    assert len(set(peaks)) > 1
    assert 0 not in peaks


@pytest.mark.parametrize("method", METHODS)
def test_a_saturated_model_still_gives_a_map(network, crop, method):
    kernel, bias = (weight[..., ::-1] for weight in network.weights["output"])
    saturated = FoldNetwork(
        network.graphs, network.weights | {"output": [kernel, bias + np.float32([0, 500])]}
    )
    assert saturated.margin(crop) > 400
    saliency = map_of(saturated, crop, method, **QUICK.get(METHODS[method].family.name, {}))
    assert np.isfinite(saliency).all()
    assert not is_empty(saliency)


def test_explaining_never_changes_the_model(network, crop):
    def behaviour():
        return network.margins(crop[None]), network.gradients(crop[None])

    before = behaviour()
    for method in METHODS.values():
        map_of(network, crop, method.id, **QUICK.get(method.family.name, {}))
    np.testing.assert_equal(behaviour(), before)
