"""The architectures, described without importing TensorFlow."""

import importlib
from dataclasses import dataclass
from types import ModuleType

from fundus_core.models import hub


@dataclass(frozen=True)
class Grid:
    """Where a layer's cells look: cell i is centred on the input's pixel first + i * stride."""

    first: float
    stride: float


@dataclass(frozen=True)
class Architecture:
    name: str
    title: str
    size: int
    cam_layer: str
    grid: Grid
    dropout: float
    start: hub.HubWeights | None  # without ImageNet weights, the base is distilled

    @property
    def layers(self) -> ModuleType:
        """The module of this name, which builds the stages and gives their starting weights."""
        return importlib.import_module(f"fundus_core.models.{self.name}")


ARCHITECTURES = {
    architecture.name: architecture
    for architecture in [
        Architecture(
            name="vgg19",
            title="VGG19",
            size=224,
            cam_layer="block5_conv4",
            grid=Grid(first=7.5, stride=16),
            dropout=0.5,
            start=None,
        ),
        Architecture(
            name="resnet50",
            title="ResNet50",
            size=224,
            cam_layer="conv5_block3_out",
            grid=Grid(first=0, stride=32),
            dropout=0.2,
            start=hub.RESNET50,
        ),
        Architecture(
            name="inceptionv3",
            title="InceptionV3",
            size=299,
            cam_layer="mixed10",
            grid=Grid(first=37, stride=32),
            dropout=0.2,
            start=hub.INCEPTIONV3,
        ),
        Architecture(
            name="xception",
            title="Xception",
            size=299,
            cam_layer="block14_sepconv2_act",
            grid=Grid(first=5, stride=32),
            dropout=0.2,
            start=None,
        ),
    ]
}
