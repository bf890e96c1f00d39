"""Every saliency method, with its settings and the words that describe it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from fundus_core.backends.protocol import Need
from fundus_core.errors import FundusError
from fundus_core.models.model import Model
from fundus_core.precision import Precision, may_round
from fundus_core.saliency import cams, gradients, integrated, occlusion, scorecam
from fundus_core.saliency.options import Option, Value
from fundus_core.saliency.step import Step

Settings = dict[str, Value]
Kind = Literal["sensitivity", "contribution"]
# The edit of a test with a known answer. That test does not rank a method that is built on it.
Edit = Literal["notch", "marker", "removal"]
KINDS: dict[Kind, str] = {
    "contribution": "Contribution maps show which parts of the photograph led to this answer.",
    "sensitivity": "Sensitivity maps show where a change would move the answer, either way.",
}


@dataclass(frozen=True)
class Family:
    """One computation, which may give several methods' maps. Raise `version` when they change.

    If it `differentiates_crop` itself, the model's score comes from the same forward pass. `precision`
    is the coarsest whose error was measured to be below the method's own noise, on the shipped
    folds of every architecture that is not in `float32_on`.
    """

    name: str
    run: Callable[..., Iterator[Step]]
    options: tuple[Option, ...] = ()
    version: int = 1
    differentiates_crop: bool = False
    precision: Precision = "float32"
    float32_on: tuple[str, ...] = ()
    needs: Need | None = None

    def precision_for(self, model: Model, settings: Settings) -> Precision:
        """Rounding the forward pass was measured only with the default settings, and any seed."""
        is_usual = all(settings[x.name] == x.default for x in self.options if x.name != "seed")
        is_measured = model.is_shipped and model.votes and model.group not in self.float32_on
        if is_measured and (is_usual or self.precision != "bfloat16") and may_round():
            return self.precision
        return "float32"


@dataclass(frozen=True)
class Method:
    """A `signed` map shares out the model's log-odds, so several models' maps can be averaged."""

    id: str
    title: str
    kind: Kind
    family: Family
    shows: str
    in_paper: bool = True
    is_own: bool = False
    signed: bool = False
    edit: Edit | None = None


_SEED = Option("seed", "Seed", 0, (0, 2**31 - 1))
_NOISY = Family(
    "smoothgrad",
    gradients.noisy_gradients,
    (
        Option("samples", "Noisy copies", 32, (2, 1024)),
        Option("sigma", "Noise, of 255", 5.0, (0.1, 100.0)),
        _SEED,
    ),
    precision="bfloat16",
    needs="gradient",
)
_INTEGRATED = Family(
    "intgrad",
    integrated.integrated_gradients,
    (
        Option("steps", "Steps", "auto", (2, 2048), ("auto",)),
        Option("baseline", "Starting picture", "black", words=("black", "white", "random")),
        replace(_SEED, only_with="random"),
    ),
    precision="bfloat16 backward",
    needs="gradient",
)
_OCCLUSION = Family(
    "occlusion",
    occlusion.occlusion,
    (
        Option("squares", "Squares along a side", 7, (2, 16)),
        Option("overlap", "Moves per square", 2, (1, 4)),
        Option("fill", "Cover", "mean", words=("mean", "grey", "black", "noise")),
        replace(_SEED, only_with="noise"),
    ),
    precision="bfloat16",
    float32_on=("resnet50", "inceptionv3"),
)
_SCORECAM = Family(
    "scorecam",
    scorecam.score_cam,
    (Option("masks", "Masks to run", "auto", (1, 4096), ("auto", "all")),),
    version=2,
    precision="bfloat16",
    float32_on=("inceptionv3", "xception"),
    needs="layer",
)
_EXTRAS = Family("extras", cams.extra_cams, needs="layer")

METHODS = {
    method.id: method
    for method in [
        Method(
            "gradcam",
            "Grad-CAM",
            "contribution",
            Family("gradcam", cams.grad_cam, needs="layer"),
            "Shows the broad areas whose features speak most for the model's answer.",
        ),
        Method(
            "scorecam",
            "Score-CAM",
            "contribution",
            _SCORECAM,
            "Shows the broad areas that still give the answer when the rest is faded out.",
            edit="removal",
        ),
        Method(
            "occlusion",
            "Occlusion",
            "contribution",
            _OCCLUSION,
            "Covers one square at a time, and shows where that weakens the answer most.",
            edit="removal",
        ),
        Method(
            "intgrad",
            "Integrated Gradients",
            "contribution",
            _INTEGRATED,
            "Fades the photograph in from a blank, and shows the pixels that build up the answer.",
        ),
        Method(
            "grad",
            "Gradient",
            "sensitivity",
            Family("grad", gradients.gradient, differentiates_crop=True, needs="gradient"),
            "Shows the pixels where a tiny change would move the answer most.",
        ),
        Method(
            "guided",
            "Guided Backpropagation",
            "sensitivity",
            Family(
                "guided", gradients.guided_backpropagation, differentiates_crop=True, needs="relu"
            ),
            "Shows the fine detail that excites the model, leaving out whatever damps it.",
        ),
        Method(
            "smoothgrad",
            "SmoothGrad",
            "sensitivity",
            _NOISY,
            "Shows the pixels that move the answer the same way in many slightly noisy copies.",
        ),
        Method(
            "smoothgrad2",
            "SmoothGrad squared",
            "sensitivity",
            _NOISY,
            "Shows the pixels that move the answer strongly, either way, in many noisy copies.",
        ),
        Method(
            "vargrad",
            "VarGrad",
            "sensitivity",
            _NOISY,
            "Shows the pixels whose effect on the answer varies most between noisy copies.",
        ),
        Method(
            "hirescam",
            "HiResCAM",
            "contribution",
            Family("hirescam", cams.hires_cam, needs="layer"),
            "Shows the evidence for and against glaucoma, as the models weigh it.",
            in_paper=False,
            signed=True,
        ),
        Method(
            "gradcampp",
            "Grad-CAM++",
            "contribution",
            _EXTRAS,
            "Like Grad-CAM, but counts only what speaks for the answer, so it spreads wider.",
            in_paper=False,
        ),
        Method(
            "layercam",
            "Layer-CAM",
            "contribution",
            _EXTRAS,
            "Like Grad-CAM, but weighs each area's features by their effect in that very area.",
            in_paper=False,
        ),
    ]
}
DEFAULT_METHOD = "hirescam"
BLACK_BOX_METHOD = "occlusion"  # the default for a plain function
QUICK_METHODS = ("gradcam", "grad", "guided")


def method_named(name: str) -> Method:
    if name.lower() not in METHODS:
        raise FundusError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name.lower()]


def select_methods(names: str | Iterable[str]) -> list[Method]:
    """Methods from their ids. "all" means the paper's nine."""
    nine = [method for method in METHODS.values() if method.in_paper]
    listed = [names] if isinstance(names, str) else names
    groups = (nine if name.lower() == "all" else [method_named(name)] for name in listed)
    return list(dict.fromkeys(method for group in groups for method in group))


def other_seed(family: Family, settings: Settings) -> Settings | None:
    """None if no randomness goes into the maps."""
    seed = next((option for option in family.options if option.name == "seed"), None)
    if seed is None or seed.only_with not in (None, *settings.values()):
        return None
    return settings | {"seed": int(settings["seed"]) ^ 1}


def settings_of(family: Family, changes: Mapping[str, object]) -> Settings:
    """The family's settings after changes such as {"scorecam.masks": "all"}. All are checked."""
    settings = {option.name: option.default for option in family.options}
    for key, given in changes.items():
        method, _, name = key.partition(".")
        owner = method_named(method).family
        options = {option.name: option for option in owner.options}
        if name not in options:
            raise FundusError(
                f"{method} has no setting {name!r}. Its settings: {', '.join(options) or 'none'}."
            )
        value = options[name].parse(given)
        if owner == family:
            settings[name] = value
    return settings
