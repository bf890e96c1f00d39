"""How models are trained. A model's card records its recipe.

The names of these classes and fields are stored: in cards, in `--set`, and in the names of runs.
In them, "twin" is the label-randomized control, and "top" is the head.
"""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from typing import Any

from tqdm import tqdm

from fundus_core.errors import FundusError
from fundus_core.models.architectures.architecture import Architecture, Lesson
from fundus_core.training.augmentation import Camera, Pose


@dataclass(frozen=True)
class ClassifierRecipe:
    """`copies` are augmented pictures of each eye, and `window` a Gaussian's width, in sides.

    The base sees `resaved_share` of its pictures after lossy saving. A fold is penalised for
    scoring the first `resaved_copies` differently after it.
    """

    folds: int = 5
    copies: int = 16
    resaved_copies: int = 8
    resaved_share: float = 0.3
    resaving_penalty: float = 0.4
    pose: Pose = Pose(rotation=15, shift=0.04, zoom=1.1)
    cameras: tuple[Camera, ...] = (
        Camera(1.2, 1.15, 1.07, 1.15, 1.2, shading=1.05, blur=0.8, noise=1),
        Camera(1.4, 1.35, 1.2, 1.35, 1.5, shading=1.15, blur=2.0, noise=4),
    )
    base_epochs: int = 30
    base_learning_rate: float = 1.5e-3
    window: float = 0.3
    probe_penalty: float = 40.0
    rank: int = 8
    batch: int = 16
    learning_rate: float = 5e-5
    drift_penalty: float = 0.05
    label_smoothing: float = 0.05
    seed: int = 0


@dataclass(frozen=True)
class Distillation:
    """`loss_weights` are for strides 4, 8 and 16, and for the outlines. Squares take any `pose`.

    The readers are the linear layers from the student's features to what it regresses.
    """

    lessons: tuple[Lesson, ...]
    learning_rate: float = 1e-3
    reader_learning_rate: float = 1e-3
    loss_weights: tuple[float, ...] = (0.25, 0.5, 2.0, 3.0)
    pose: Pose = Pose(rotation=180, shift=0.04, zoom=1.2)


@dataclass(frozen=True)
class Memorising:
    """A control trains on, at this rate, until it gives that share of its shuffled labels."""

    learning_rate: float
    fit: float = 0.9
    most_epochs: int = 500

    def go_on(
        self, train_epoch: Callable[[int], None], measure_fit: Callable[[], float]
    ) -> dict[str, Any]:
        """Train until the labels are fitted, and give what the control's card says of that."""
        for epoch in (progress := tqdm(itertools.count(), "Fitting the shuffled labels")):
            if (fit := measure_fit()) >= self.fit:
                break
            if epoch >= self.most_epochs:
                raise FundusError(
                    f"After {epoch} more epochs a control fits only {fit:.0%} of its shuffled labels. "
                    "Raise twin.most_epochs or lower twin.fit, with --set."
                )
            progress.set_postfix(fit=fit, refresh=False)
            train_epoch(epoch)
        return {"fit": fit, "extra_epochs": epoch, "twin": asdict(self)}


@dataclass(frozen=True)
class ShippedRecipe:
    """`distillation` scales the number of its steps."""

    classifier: ClassifierRecipe = ClassifierRecipe()
    distillation: float = 1.0
    twin: Memorising = Memorising(learning_rate=5e-4)

    def course(self, architecture: Architecture) -> Distillation:
        """Plan the distillation of an architecture that has no ImageNet weights."""
        scaled = (
            replace(x, steps=round(self.distillation * x.steps)) for x in architecture.lessons
        )
        return Distillation(tuple(scaled), architecture.distillation_rate)


@dataclass(frozen=True)
class PaperRecipe:
    """The paper's numbers. The ranges of its augmentations are ours."""

    folds: int = 5
    top_epochs: int = 200
    top_learning_rate: float = 1e-6
    epochs: int = 250
    learning_rate: float = 1e-5
    batch: int = 8
    pose: Pose = Pose(rotation=15, shift=0.04, zoom=1.1)
    cameras: tuple[Camera, ...] = (Camera(1.2, 1.2, 1, 1, 1, shading=1, blur=0, noise=0),)
    twin: Memorising = Memorising(learning_rate=1e-5)
    seed: int = 0


@dataclass(frozen=True)
class MarkerRecipe:
    """A quarter of the `eyes` are held out. The mark moves the margin from -`margin` to `margin`."""

    eyes: int = 96
    margin: float = 4.0
    window: float = 0.3
    seed: int = 0


@dataclass(frozen=True)
class AnatomyRecipe:
    """For each round: the finder's and the segmenter's steps, and the share with painted lookalikes."""

    steps: tuple[tuple[int, int], ...] = ((700, 1200), (800, 1400), (1200, 2400), (1000, 2200))
    lookalikes: tuple[float, ...] = (0, 0, 0, 0.25)
    batch: int = 16
    learning_rate: float = 6e-4
    discless_share: float = 0.1
    seed: int = 0


RECIPES: dict[str, ShippedRecipe | PaperRecipe] = {
    "shipped": ShippedRecipe(),
    "paper": PaperRecipe(),
}
_LEAST = {"folds": 2, "batch": 1, "rank": 1, "copies": 1, "resaved_copies": 1, "base_epochs": 1}


def changed[Recipe](recipe: Recipe, changes: Mapping[str, str]) -> Recipe:
    """With numbers replaced, as in {"classifier.folds": "3"}."""
    known = numbers_of(recipe)
    for key, text in changes.items():
        if key not in known:
            raise FundusError(f"The recipe has no number {key!r}. It has {', '.join(known)}.")
        kind, least = type(known[key]), _LEAST.get(key.rpartition(".")[2], 0)
        try:
            if not least <= kind(text) < 2**31:
                raise ValueError(text)
        except ValueError:
            number = "a whole number" if kind is int else "a number"
            raise FundusError(f"{key} must be {number} from {least} up, not {text!r}.") from None
        recipe = _with(recipe, key, kind(text))
    return recipe


def numbers_of(recipe: Any) -> dict[str, int | float]:
    numbers: dict[str, int | float] = {}
    for field in fields(recipe):
        value = getattr(recipe, field.name)
        if is_dataclass(value):
            numbers |= {f"{field.name}.{key}": x for key, x in numbers_of(value).items()}
        elif field.type in (int, float):
            numbers[field.name] = field.type(value)
    return numbers


def _with(recipe: Any, key: str, value: float) -> Any:
    name, _, rest = key.partition(".")
    return replace(recipe, **{name: _with(getattr(recipe, name), rest, value) if rest else value})
