"""Early layers for images that differ from a known one in a small box: only what that box reaches."""

from dataclasses import dataclass, replace

import numpy as np

from fundus_core.backends.shared_trunk import passes
from fundus_core.backends.shared_trunk.plan import INPUT, NO_PADDING, Node, Tensors, output_size
from fundus_core.runtime import tf

_WORTH_WHILE = 0.6  # the share of a layer's area beyond which the whole of it is computed


@dataclass(frozen=True, eq=False)
class Boxes:
    """One for each image, all of one `size`. `starts` is (images, 2)."""

    starts: np.ndarray
    size: np.ndarray

    @classmethod
    def covering(cls, starts: np.ndarray, stops: np.ndarray, limit: np.ndarray) -> Boxes:
        starts = starts.clip(0)
        size = (np.minimum(stops, limit) - starts).max(axis=0).clip(1)
        return cls(np.minimum(starts, limit - size), size)

    @classmethod
    def of_changes(cls, images: np.ndarray, known: np.ndarray) -> Boxes:
        changed = (images != known).reshape(*images.shape[:2], -1)
        columns = changed.any(axis=1).reshape(len(images), *known.shape[1:]).any(axis=-1)
        lines = np.stack([changed.any(axis=2), columns], axis=1)
        starts, stops = lines.argmax(axis=-1), len(known) - lines[..., ::-1].argmax(axis=-1)
        return cls.covering(starts, stops * lines.any(axis=-1), np.array(known.shape[:2]))

    def equal(self, other: Boxes) -> bool:
        return np.array_equal(self.starts, other.starts) and np.array_equal(self.size, other.size)


class Patcher:
    """Remembers one image's activations, as far as they have been needed."""

    def __init__(self, plan: list[Node], weights: Tensors, image: np.ndarray) -> None:
        self.plan, self.weights, self.image = plan, weights, image.astype(np.float32)
        self.known = {INPUT: self.image}
        self.last_use = {name: n for n, node in enumerate(plan) for name in node.inputs}

    def run(self, images: np.ndarray) -> tuple[int, dict[str, tf.Tensor]]:
        """How many nodes of the plan are done, and the whole values that the rest of it reads."""
        boxes, done = self._reach(images)
        given = boxes[INPUT]
        patches = {
            INPUT: np.stack(
                [
                    x[_slices(start, given.size)]
                    for x, start in zip(images, given.starts, strict=True)
                ]
            )
        }
        for n, node in enumerate(self.plan[:done]):
            weights, box = self.weights.get(node.name, []), boxes[node.name]
            if node.name not in self.known:
                whole = [tf.constant(self.known[name][None]) for name in node.inputs]
                self.known[node.name] = np.asarray(passes.apply(node, weights, whole))[0]
            before = np.array(node.padding)[:, 0]
            read = Boxes(
                box.starts * node.stride - before, (box.size - 1) * node.stride + node.window
            )
            inputs = [
                self._read(x, patches[x], boxes[x], read, passes.fill_of(node)) for x in node.inputs
            ]
            patches[node.name] = passes.apply(replace(node, padding=NO_PADDING), weights, inputs)
            patches = {x: patch for x, patch in patches.items() if self.last_use.get(x, n + 1) > n}
        ((name, patch),) = patches.items()
        everything = Boxes(np.zeros_like(given.starts), np.array(self.known[name].shape[:2]))
        return done, {name: self._read(name, patch, boxes[name], everything, 0)}

    def _reach(self, images: np.ndarray) -> tuple[dict[str, Boxes], int]:
        """The boxes, up to the last node that all paths cross while they are still small."""
        boxes, done = {INPUT: Boxes.of_changes(images, self.image)}, 0
        for n, node in enumerate(self.plan):
            padding, sources = np.array(node.padding), [boxes[name] for name in node.inputs]
            starts = np.min([box.starts for box in sources], axis=0) + padding[:, 0]
            stops = np.max([box.starts + box.size for box in sources], axis=0) + padding[:, 0]
            limit = output_size(node)
            first, last = (starts - node.window) // node.stride + 1, (stops - 1) // node.stride
            boxes[node.name] = Boxes.covering(first, last + 1, limit)
            if boxes[node.name].size.prod() > _WORTH_WHILE * limit.prod():
                break
            if all(self.last_use[name] <= n for name in boxes if name != node.name):
                done = n + 1
        return boxes, done

    def _read(
        self, name: str, patch: tf.Tensor, own: Boxes, wanted: Boxes, fill: float
    ) -> tf.Tensor:
        if own.equal(wanted):
            return tf.convert_to_tensor(patch)
        known, patch = self.known[name], np.asarray(patch)
        read = np.full((len(patch), *wanted.size, known.shape[-1]), fill, known.dtype)
        for canvas, corner, new, start in zip(read, wanted.starts, patch, own.starts, strict=True):
            _paste(canvas, known, -corner)
            _paste(canvas, new, start - corner)
        return tf.constant(read)


def _paste(canvas: np.ndarray, picture: np.ndarray, corner: np.ndarray) -> None:
    start = corner.clip(0)
    size = (np.minimum(corner + picture.shape[:2], canvas.shape[:2]) - start).clip(0)
    canvas[_slices(start, size)] = picture[_slices(start - corner, size)]


def _slices(start: np.ndarray, size: np.ndarray) -> tuple[slice, slice]:
    return slice(start[0], start[0] + size[0]), slice(start[1], start[1] + size[1])
