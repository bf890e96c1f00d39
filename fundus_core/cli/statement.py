"""The options by which a user states what their own model takes and gives."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Stated = dict[str, str]
_OPTIONS = {
    "classes": ("A,B", "Your model's outputs in order, such as normal,glaucoma."),
    "framing": ("disc|whole", "Whether it takes a crop of the disc or the whole photograph."),
    "preprocessing": ("NAME", "Its input: none (RGB in 0..255), unit (0..1), tf, caffe or torch."),
    "size": ("N|HxW", "Its input's size, unless its file says."),
    "fit": ("NAME", "How a whole photograph gets that size: stretch, pad, crop or field."),
    "channel": ("NAME", "For a model of one channel: grey, red, green or blue."),
    "activation": ("softmax|sigmoid", "What its outputs need, if they are logits."),
    "cam_layer": ("NAME", "The layer that the CAM methods read."),
}


def with_statement(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command those options. It gets the ones that were given as its keyword `stated`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _OPTIONS}
        command(**arguments, stated={name: x for name, x in given.items() if x is not None})

    parameters = [x for x in inspect.signature(command).parameters.values() if x.name != "stated"]
    for name, (metavar, help) in _OPTIONS.items():
        kind = Annotated[str | None, typer.Option(metavar=metavar, help=help)]
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        )
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {x.name: x.annotation for x in parameters}
    return run
