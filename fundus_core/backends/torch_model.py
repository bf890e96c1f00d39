"""Run a PyTorch module, on the processor. Only this file and `torch_layers.py` import PyTorch."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from fundus_core.backends.heads import Head, Margin
from fundus_core.backends.own_network import redrawn
from fundus_core.backends.protocol import Need
from fundus_core.backends.torch_layers import LayerSearch
from fundus_core.errors import FundusError
from fundus_core.models.model import STAGES, Model
from fundus_core.models.sources import first_line, probe_pictures
from fundus_core.models.spec import Activation

_SQUASHES: dict[str, Activation] = {
    "softmax": "softmax",
    "log_softmax": "softmax",
    "sigmoid": "sigmoid",
}
_VIEWS = ("squeeze", "flatten", "view", "reshape", "float")


class _Rule:
    """What a ReLU does to a gradient besides its own. It is chosen after the forward pass."""

    guided = False

    def __call__(self, gradient: torch.Tensor) -> torch.Tensor | None:
        return gradient.relu() if self.guided else None


class _Watch(TorchFunctionMode):  # type: ignore[misc]
    """Sees every call of a pass, so it finds ReLUs and a final softmax however they are written."""

    def __init__(self) -> None:
        super().__init__()
        self.has_relu = self.ends_squashed = False
        self.rule = _Rule()
        self.squashed: dict[torch.Tensor, tuple[Activation, torch.Tensor]] = {}

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, given: Any = (), options: Any = None
    ) -> Any:
        result, name = function(*given, **options or {}), function.__name__.rstrip("_")
        if name in ("relu", "relu6") or (
            name == "hardtanh" and (options or {}).get("min_val") == 0
        ):
            self.has_relu = True
            if result.requires_grad:
                result.register_hook(self.rule)
        elif name in _SQUASHES and result.ndim <= 2:
            self.squashed[result] = _SQUASHES[name], given[0]
            self.ends_squashed = True
        elif name in ("linear", "conv2d"):
            self.ends_squashed = False
        elif name in _VIEWS and given[0] in self.squashed:
            self.squashed[result] = self.squashed[given[0]]
        return result


_Pass = tuple[torch.Tensor, torch.Tensor, _Rule]  # a forward pass's images, logits and rule


class TorchRunner:
    _waiting: _Pass | None = None

    def __init__(self, module: torch.nn.Module, model: Model) -> None:
        self.module, self.model = _randomized(module, model), model
        self.matrix, self.offset = (torch.tensor(x.astype(np.float32)) for x in model.spec.affine)
        search, watch = LayerSearch(self.module, model), _Watch()
        probe = torch.tensor(probe_pictures(model.input.shape)[:1], requires_grad=True)
        try:
            with torch.enable_grad(), search:
                logits = self._logits(probe, watch)
        except FundusError:
            raise
        except Exception as error:  # the user's code can raise anything
            shape = (1, len(self.offset), *model.input.shape)
            raise FundusError(
                f"{model.name} fails on a tensor of {shape}: {first_line(error)}"
            ) from error
        self.lacks: set[Need] = set() if watch.has_relu else {"relu"}
        if not logits.requires_grad:
            raise FundusError(f"{model.name} turns gradients off. Take no_grad out of its forward.")
        if layer := search.cam_layer(logits):
            self.cam_layer, self.grid = layer, layer.grid
        else:
            self.lacks.add("layer")

    def logits(self, images: np.ndarray, *, before_gradients: bool = False) -> np.ndarray:
        if before_gradients:
            self._waiting = self._recorded(images)
            return self._waiting[1].detach().numpy()
        with torch.no_grad():
            return self._logits(torch.tensor(images), _Watch()).numpy()

    def layer(self, images: np.ndarray, margin: Margin) -> list[np.ndarray]:
        with torch.enable_grad(), self.cam_layer.caught() as caught:
            logits = self._logits(torch.tensor(images), _Watch())
            (gradient,) = torch.autograd.grad(_margins(logits, margin).sum(), caught)
        return [logits.detach().numpy(), *map(self.cam_layer.as_cells, (caught[0], gradient))]

    def gradients(self, images: np.ndarray, margin: Margin, guided: bool) -> list[np.ndarray]:
        recorded, self._waiting = self._waiting, None
        if not (recorded and np.array_equal(recorded[0].detach(), images)):
            recorded = self._recorded(images)
        given, logits, rule = recorded
        rule.guided = guided
        with torch.enable_grad():
            (gradient,) = torch.autograd.grad(_margins(logits, margin).sum(), given)
        return [logits.detach().numpy(), gradient.numpy()]

    def _recorded(self, images: np.ndarray) -> _Pass:
        given, watch = torch.tensor(images, requires_grad=True), _Watch()
        with torch.enable_grad():
            return given, self._logits(given, watch), watch.rule

    def _logits(self, images: torch.Tensor, watch: _Watch) -> torch.Tensor:
        """Outputs that are no row of scores, such as a mask, are passed over."""
        given = (images @ self.matrix + self.offset).permute(0, 3, 1, 2).contiguous()
        with watch:
            outputs = self.module(given)
        outputs = outputs.values() if isinstance(outputs, Mapping) else outputs
        outputs = [outputs] if torch.is_tensor(outputs) else outputs
        rows = [x for x in outputs if torch.is_tensor(x) and x.ndim <= 2]
        if not rows:
            raise FundusError(f"{self.model.name} gives no row of scores for a picture.")
        if (
            watch.ends_squashed
            and rows[-1] not in watch.squashed
            and not self.model.spec.activation
        ):
            raise FundusError(
                f"{self.model.name} changes its probabilities after their softmax or sigmoid. Let "
                "it return those, or its logits. If it does return logits, state its activation."
            )
        found = [watch.squashed.get(x, (None, x)) for x in rows]
        logits = [x.reshape(len(images), -1) for _, x in found]
        self.heads = [Head(x.shape[1], kind) for x, (kind, _) in zip(logits, found, strict=True)]
        return torch.cat(logits, 1)


def _margins(logits: torch.Tensor, margin: Margin) -> torch.Tensor:
    padded = torch.nn.functional.pad(logits, (0, 1))
    return margin.sign * (padded[:, margin.own] - padded[:, list(margin.rivals)].logsumexp(1))


def _randomized(module: torch.nn.Module, model: Model) -> torch.nn.Module:
    if model.randomized:
        module = copy.deepcopy(module)
        kernels = [x for name, x in module.named_parameters() if x.ndim > 1 and "weight" in name]
        for n, drawn in redrawn([x.numpy() for x in kernels], model.randomized / STAGES).items():
            kernels[n].copy_(torch.tensor(drawn))
    return module
