"""How the shipped models are trained. A model's card records its recipe."""

from dataclasses import dataclass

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
class AnatomyRecipe:
    """For each round: the finder's and the segmenter's steps, and the share with painted lookalikes."""

    steps: tuple[tuple[int, int], ...] = ((700, 1200), (800, 1400), (1200, 2400), (1000, 2200))
    lookalikes: tuple[float, ...] = (0, 0, 0, 0.25)
    batch: int = 16
    learning_rate: float = 6e-4
    discless_share: float = 0.1
    seed: int = 0
