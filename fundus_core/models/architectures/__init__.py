"""The registry of architectures. A new one is a file in this folder, and a line below."""

import importlib

from fundus_core.models.architectures.architecture import Architecture, Grid

__all__ = ["ARCHITECTURES", "Architecture", "Grid"]
_FILES = [
    "vgg19",
    "resnet50",
    "inceptionv3",
    "xception",
]
ARCHITECTURES: dict[str, Architecture] = {
    name: importlib.import_module(f"{__name__}.{name}").ARCHITECTURE for name in _FILES
}
