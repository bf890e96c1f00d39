"""Find the layer of a PyTorch module that the CAM methods read: a feature map, or a grid of tokens."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from fundus_core.anatomy.window import Shape
from fundus_core.errors import FundusError
from fundus_core.models.architectures import Grid
from fundus_core.models.model import Model

_MOST_EXTRA_TOKENS = 8  # class, distillation and register tokens, which come first
_NO_NEW_FEATURES = ("Pool", "Drop", "Softmax", "Identity")
Layout = Literal["channels first", "channels last", "tokens"]


@dataclass(frozen=True)
class CamLayer:
    """The output of a module's `call`-th use in a pass, counted from 1."""

    module: torch.nn.Module
    call: int
    layout: Layout
    cells: Shape
    grid: Grid

    @contextmanager
    def caught(self) -> Iterator[list[torch.Tensor]]:
        """Give a list that gets the layer during a pass. Gradients go back no further than it."""
        caught, calls = [], iter(range(1, 2**31))

        def catch(module: Any, inputs: Any, output: torch.Tensor) -> torch.Tensor:
            if next(calls) != self.call:
                return output
            caught.append(output.detach().requires_grad_())
            return caught[0].clone()  # a later layer may work in place

        with self.module.register_forward_hook(catch):
            yield caught

    def as_cells(self, values: torch.Tensor) -> np.ndarray:
        """Arrange the layer as (n, rows, columns, channels)."""
        if self.layout == "tokens":
            values = values[:, -self.cells[0] * self.cells[1] :].unflatten(1, self.cells)
        elif self.layout == "channels first":
            values = values.permute(0, 2, 3, 1)
        return values.detach().numpy()


class LayerSearch(TorchFunctionMode):  # type: ignore[misc]
    """Notes each candidate layer during one pass, and where the cells of each size of map look."""

    def __init__(self, module: torch.nn.Module, model: Model) -> None:
        super().__init__()
        self.model, self.shape, named = model, model.input.shape, model.spec.cam_layer
        self.modules = [x for name, x in module.named_modules() if not named or name == named]
        self.calls: Counter[torch.nn.Module] = Counter()
        self.found: list[tuple[CamLayer, torch.Tensor]] = []
        self.grids: dict[tuple[int, ...], tuple[Grid, ...]] = {self.shape: (Grid(0, 1), Grid(0, 1))}

    def __enter__(self) -> Any:
        self.hooks = [module.register_forward_hook(self._note) for module in self.modules]
        return super().__enter__()

    def __exit__(self, *error: Any) -> None:
        for hook in self.hooks:
            hook.remove()
        super().__exit__(*error)

    def cam_layer(self, logits: torch.Tensor) -> CamLayer | None:
        """Give the last candidate whose cells matter to the output.

        After a transformer's last attention only its class token may, so that is the layer before.
        """
        weighted = (logits * torch.arange(1, logits.shape[1] + 1)).sum()
        for layer, output in reversed(self.found):
            (gradient,) = torch.autograd.grad(
                weighted, output, retain_graph=True, allow_unused=True
            )
            if gradient is not None and layer.as_cells(gradient).any():
                return layer
        if named := self.model.spec.cam_layer:
            raise FundusError(
                f"{self.model.name} has no layer {named} whose map or tokens lead to its answer."
            )
        return None

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, given: Any = (), options: Any = None
    ) -> Any:
        options = options or {}
        result = function(*given, **options)
        moves = _moves(function.__name__, given, options)
        if moves and (before := self.grids.get(tuple(given[0].shape[-2:]))):
            after = (
                Grid(x.first + shift * x.stride, step * x.stride)
                for x, (step, shift) in zip(before, moves, strict=True)
            )
            self.grids.setdefault(tuple(result.shape[-2:]), tuple(after))
        return result

    def _note(self, module: torch.nn.Module, inputs: Any, output: Any) -> None:
        self.calls[module] += 1
        is_named, kind = bool(self.model.spec.cam_layer), type(module).__name__
        if not (torch.is_tensor(output) and output.requires_grad):
            return
        if not is_named and any(word in kind for word in _NO_NEW_FEATURES):
            return
        for layout, cells in _readings(tuple(output.shape[1:]), self.shape):
            if is_named or layout == "channels first" or "Norm" in kind:
                strides = (side / count for side, count in zip(self.shape, cells, strict=True))
                down, across = self.grids.get(cells) or (Grid((x - 1) / 2, x) for x in strides)
                layer = CamLayer(module, self.calls[module], layout, cells, down.beside(across))
                self.found.append((layer, output))
                return


def _readings(shape: tuple[int, ...], picture: Shape) -> Iterator[tuple[Layout, Shape]]:
    """Give each way to read an output as cells that cover the picture."""

    def covers(rows: int, columns: int) -> bool:
        return 1 < rows <= picture[0] and abs(rows * picture[1] / picture[0] - columns) <= 1.5

    if len(shape) == 3 and covers(*shape[1:]):
        yield "channels first", (shape[1], shape[2])
    if len(shape) == 3 and covers(*shape[:2]):
        yield "channels last", (shape[0], shape[1])
    for patch in range(4, 65) if len(shape) == 2 else ():
        rows, columns = picture[0] // patch, picture[1] // patch
        if rows > 1 and 0 <= shape[0] - rows * columns <= _MOST_EXTRA_TOKENS:
            yield "tokens", (rows, columns)
            return


def _moves(name: str, given: Any, options: dict[str, Any]) -> list[tuple[float, float]]:
    """Give a call's step and shift in its input's cells, down and across, if it has any."""
    if name == "pad" and given[0].ndim == 4 and len(given[1]) == 4:
        return [(1, -given[1][2]), (1, -given[1][0])]
    if name == "conv2d":
        order = "input weight bias stride padding dilation"
    elif name in ("max_pool2d", "avg_pool2d"):
        order = "input kernel_size stride padding"
    else:
        return []
    named = dict(zip(order.split(), given, strict=False)) | options
    window = named["weight"].shape[2:] if name == "conv2d" else named["kernel_size"]
    stride = named.get("stride") or (1 if name == "conv2d" else window)
    spans = (np.broadcast_to(window, 2) - 1) * np.array(named.get("dilation", 1)) / 2
    padding = named.get("padding", 0)
    padding = {"same": spans, "valid": 0}[padding] if isinstance(padding, str) else padding
    return list(zip(np.broadcast_to(stride, 2).tolist(), (spans - padding).tolist(), strict=True))
