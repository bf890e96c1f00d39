"""From the files of a base, a fold or an untrained network to each layer's weights.

A base's file holds either whole layers (`name.0`, `name.1`, ...) or, for each convolution of the
ImageNet network that it changes, a low-rank difference (`down`, `up`) and the change of the bias.
It also holds the relay, from which the last stage's weights are made (see docs/training.md).
A fold's file holds such differences from its base,
and the whole head, whose first kernel has rank 2. An untrained network's holds a gain for each
seeded kernel, and the head.
"""

from collections import defaultdict

import numpy as np

from fundus_core.errors import FundusError
from fundus_core.models.architectures.architecture import LayerWeights
from fundus_core.models.model import Base, Model
from fundus_core.storage import load_weights, read_card

Stored = dict[str, np.ndarray]


def base_weights(base: Base) -> LayerWeights:
    card, stored, architecture = read_card(base.path), load_weights(base.path), base.architecture
    if card["kind"] == "untrained":
        drawn = random_weights(card["shapes"], card["seed"])
        return {
            name: [*depthwise, stored[f"{name}.gain"] * kernel, bias]
            for name, (*depthwise, kernel, bias) in drawn.items()
        }
    if card["start"] != (architecture.start and architecture.start.repository):
        raise FundusError(f"{base.path.name} starts from weights that this version does not have.")
    ignored, deviation = stored["relay.ignored"], stored["relay.deviation"]
    kept = stored.get("relay.kept", np.eye(len(ignored), dtype=np.float32))
    relay = (kept - ignored @ (ignored.T @ kept)) / deviation[:, None]
    relayed = architecture.relay.weights(relay)
    return with_changes(architecture.starting_weights(), stored) | {
        name: [array.astype(np.float32, copy=False) for array in arrays]
        for name, arrays in relayed.items()
    }


def fold_file(model: Model) -> Stored:
    model.check_base()
    return load_weights(model.path)


def head_weights(stored: Stored) -> LayerWeights:
    head = {
        name: [stored[f"{name}.kernel"], stored[f"{name}.bias"]] for name in ("hidden", "output")
    }
    return head | {"down": [stored["down.kernel"]]}


def side_branch(
    stored: Stored, layer: str, kernel_shape: tuple[int, ...], base_bias: np.ndarray
) -> LayerWeights:
    """The change to a convolution, as two thin ones, and its whole bias. Untrained, it has no change."""
    *window, filters = kernel_shape
    shapes = {"down": (*window, 1), "up": (1, filters), "bias": (filters,)}
    down, up, bias = (stored.get(f"{layer}.{part}", np.zeros(x)) for part, x in shapes.items())
    return {f"{layer}.down": [down], f"{layer}.up": [up[None, None], base_bias + bias]}


def with_changes(weights: LayerWeights, stored: Stored) -> LayerWeights:
    whole: LayerWeights = defaultdict(list)
    for key in sorted(stored):
        name, _, place = key.rpartition(".")
        if place.isdigit():
            whole[name].append(stored[key])
    changed = {
        name: [
            *depthwise,
            kernel + np.tensordot(stored[f"{name}.down"], stored[f"{name}.up"], axes=1),
            bias + stored[f"{name}.bias"],
        ]
        for name, (*depthwise, kernel, bias) in weights.items()
        if f"{name}.down" in stored
    }
    return weights | whole | changed


def as_whole_layers(weights: LayerWeights) -> Stored:
    return {f"{name}.{n}": w for name, arrays in weights.items() for n, w in enumerate(arrays)}


def random_weights(shapes: dict[str, list[tuple[int, ...]]], seed: int) -> LayerWeights:
    """Uniform kernels that keep their input's variance, and no biases."""
    # Of NumPy's random numbers, only a bit generator's raw stream is promised never to change.
    bits = np.random.PCG64(seed)

    def kernel(shape: tuple[int, ...]) -> np.ndarray:
        count = int(np.prod(shape))
        raw = bits.random_raw(count // 4 + 1).astype("<u8").view("<i2")[:count]
        limit = np.float32(np.sqrt(3 / np.prod(shape[:-1])))
        return ((raw + np.float32(0.5)) * (limit / 2**15)).reshape(shape)

    return {
        name: [*map(kernel, kernels), np.zeros(bias, np.float32)]
        for name, (*kernels, bias) in shapes.items()
    }
