"""The architectures, described without importing TensorFlow."""

import importlib
from dataclasses import dataclass
from types import ModuleType

from fundus_core.networks import hub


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
    start: hub.HubWeights

    @property
    def layers(self) -> ModuleType:
        """The module of this name, which builds the stages and gives their starting weights."""
        return importlib.import_module(f"fundus_core.networks.{self.name}")


ARCHITECTURES = {
    architecture.name: architecture
    for architecture in [
        Architecture(
            name="resnet50",
            title="ResNet50",
            size=224,
            cam_layer="conv5_block3_out",
            grid=Grid(first=0, stride=32),
            dropout=0.2,
            start=hub.RESNET50,
        ),
    ]
}
