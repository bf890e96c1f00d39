"""From an eye and a model to saliency maps and their sector scores."""

import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import cv2
import numpy as np
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from fundus_core.anatomy.outlines import Outlines
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, scheme_named
from fundus_core.display import Displayed
from fundus_core.errors import FundusError, NotApplicable
from fundus_core.metrics.calls import Call, call_of
from fundus_core.metrics.locating import Location, locate
from fundus_core.metrics.sector_scores import DEFAULT_THRESHOLD, Scores, is_empty, score_map
from fundus_core.models.catalogue import (
    DEFAULT_MODEL,
    Model,
    ModelName,
    ModelNames,
    ensemble,
    select_model,
    select_models,
)
from fundus_core.models.ensemble import Ensemble
from fundus_core.models.model import ModelInput
from fundus_core.precision import Precision
from fundus_core.saliency.registry import (
    BLACK_BOX_METHOD,
    DEFAULT_METHOD,
    METHODS,
    QUICK_METHODS,
    Family,
    Method,
    Settings,
    method_named,
    select_methods,
    settings_of,
)
from fundus_core.saliency.step import Step
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.own_checks import applicable, reads_backwards, warn_if_backwards, why_not
from fundus_core.tasks.placement import Placement, picture_for
from fundus_core.tasks.prediction import Crops, Prediction, crops_for
from fundus_core.tasks.targets import explained_class, explained_network, gives_reason, sign_of
from fundus_core.tasks.task import Runner, Task, run_here

_COARSE = 56  # pixels along a side, which is enough to tell where a smooth map is strongest


@dataclass(frozen=True, eq=False)
class Progress:
    """A family's maps so far, the model's score, and the seconds of computing that they took.

    An ensemble also gives its members' `votes`, and each architecture's signed map. A user's
    model gives the `classes`' scores if it has others, and says if it `is_backwards` on the sample.
    """

    step: Step
    p_glaucoma: float
    seconds: float
    votes: Prediction | None = None
    by_group: dict[str, np.ndarray] = field(default_factory=dict)
    precision: Precision = "float32"
    classes: dict[str, float] | None = None
    is_backwards: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Displayed):
    """One method's saliency map of one model's answer, as `explain` gives it.

    Attributes
    ----------
    map : (rows, columns) float array
        The raw map, on the pixels of `crop`. Larger values are more salient.
    signed_map : (rows, columns) float array or None
        For HiResCAM, each pixel's part of the log-odds: positive for glaucoma and negative
        against it, whether glaucoma or its absence is explained.
    crop : (rows, columns, 3) uint8 array
        The network's exact input. Its colours may be scaled; `eye.crop` has the true ones.
    p_glaucoma, call, explained_class
        The model's score, what that score is called, and the class that the map explains.
    classes : dict or None
        Every class's score, for a model that has others than normal and glaucoma.
    votes : Prediction or None
        For the ensemble, each member's score.
    settings, notes : dict
        The method's settings, and what it reports of its own accuracy.
    precision : {"float32", "bfloat16", "bfloat16 backward"}
        What the method's passes ran in. The score is always computed in float32.

    Examples
    --------
    >>> scores = explain(read_eye(photo)).scores(scheme="garway-heath", threshold=0.6)
    >>> round(sum(scores.paper.regions.values()), 6), list(scores.chance)
    (1.0, ['T', 'TS', 'NS', 'N', 'NI', 'TI', 'B'])
    """

    eye: Eye
    model: Model
    method: Method
    settings: Settings
    crop: np.ndarray
    progress: Progress

    @property
    def map(self) -> np.ndarray:
        return self.progress.step.maps[self.method.id]

    @property
    def signed_map(self) -> np.ndarray | None:
        return self.sign * self.map if self.method.signed and self.sign else None

    @property
    def sign(self) -> int:
        """1 if the map speaks for glaucoma, -1 if for its absence, and 0 if for another class."""
        return sign_of(self.model, self.p_glaucoma)

    @property
    def classes(self) -> dict[str, float] | None:
        return self.progress.classes

    @property
    def gives_reason(self) -> bool:
        return gives_reason(self.method, self.model)

    @property
    def p_glaucoma(self) -> float:
        return self.progress.p_glaucoma

    @property
    def votes(self) -> Prediction | None:
        return self.progress.votes

    @property
    def explained_class(self) -> str:
        return explained_class(self.model, self.p_glaucoma)

    @property
    def call(self) -> Call:
        return call_of(self.p_glaucoma)

    @property
    def notes(self) -> dict[str, float]:
        return self.progress.step.notes

    @property
    def precision(self) -> Precision:
        return self.progress.precision

    @property
    def is_final(self) -> bool:
        return self.progress.step.done == 1

    @property
    def is_empty(self) -> bool:
        return is_empty(self.map)

    @cached_property
    def placement(self) -> Placement:
        return Placement(self.eye, self.model.input)

    @cached_property
    def outlines(self) -> Outlines:
        """The eye's outlines on the crop."""
        return self.eye.outlines.moved(self.placement.window.inward)

    def scores(
        self, scheme: str = DEFAULT_SCHEME, threshold: float = DEFAULT_THRESHOLD
    ) -> Scores | None:
        """Give each region's share of the map's pixels above `threshold` times its maximum.

        The result is None if the map is empty or the eye's side is unknown. No network runs.
        """
        if (regions := self.placement.regions(scheme)) is None:
            return None
        grain, span = self.progress.step.grain, self.placement.span
        return score_map(self.map, regions, threshold=threshold, grain=grain, span=span)

    def location(self, scheme: str = DEFAULT_SCHEME, group: str | None = None) -> Location | None:
        """Say where the evidence for glaucoma lies: in a sector, a half, all round or elsewhere.

        With a `group`, such as "vgg19", only those members of the ensemble count. The result is
        None unless this is HiResCAM's map of glaucoma on the square on the disc, and the eye's side
        is known. No network runs.
        """
        signed = self.progress.by_group[group] if group else self.signed_map
        if signed is None or not self.gives_reason or not (side := self.eye.side):
            return None
        disc = self.eye.frame(len(signed)).inward(self.eye.outlines.disc)
        return locate(signed, disc, side, scheme_named(scheme))


def explain(
    eye: Eye,
    model: ModelName | None = None,
    method: str | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    target: str | None = None,
) -> Explanation:
    """Compute a saliency map for the class that the model predicts, or for a `target`.

    Parameters
    ----------
    eye : Eye
        From `read_eye`.
    model : str, path or Model, optional
        One model, such as "resnet50-1" or one of your own, or "ensemble" for all twenty as one. The
        default is the ensemble for HiResCAM, and "resnet50-1" for every other method.
    method : str, optional
        A method's id, such as "gradcam" or "smoothgrad". The default is "hirescam", and for a
        plain function "occlusion".
    settings : dict, optional
        Changes to the method's defaults, such as {"scorecam.masks": "all"}.
    target : str, optional
        The class to explain, such as "glaucoma", whatever the model's answer.

    Returns
    -------
    Explanation
        The raw map, with the model's score and the input that it was given.

    Examples
    --------
    >>> explanation = explain(read_eye(photo))
    >>> explanation.model.title, explanation.call, explanation.location().extent
    ('All twenty', 'normal', 'none')
    >>> explanation = explain(read_eye(photo), "resnet50-1", "smoothgrad", {"smoothgrad.samples": 2})
    >>> explanation.map.shape, explanation.explained_class, explanation.settings["samples"]
    ((224, 224), 'normal', 2)
    """
    chosen = None if model is None else select_model(model, ensembles=True)
    named = method_named(method) if method else default_method([chosen] if chosen else [])
    return next(explain_many(eye, chosen, named.id, settings, target=target))


def explain_many(
    eye: Eye,
    models: ModelNames | None = None,
    methods: str | Iterable[str] = "all",
    settings: Mapping[str, object] | None = None,
    *,
    target: str | None = None,
) -> Iterator[Explanation]:
    """Compute several methods' maps for several models, sharing the work that they have in common.

    Parameters
    ----------
    eye : Eye
        From `read_eye`.
    models : str, path, Model, or a list of them, optional
        Such as "resnet50-1", "resnet50" for its five folds, or "all" for each of the twenty. The
        default is as for `explain`.
    methods : str or list of str
        Methods' ids. "all" means the paper's nine. One that does not apply to a model is left
        out, with a warning.
    settings, target : optional
        As for `explain`.

    Yields
    ------
    Explanation
        One for each model and method, model by model.

    Examples
    --------
    >>> for each in explain_many(read_eye(photo), ["resnet50-1", "resnet50-2"], ["gradcam"]):
    ...     print(each.model.name, each.method.id)
    resnet50-1 gradcam
    resnet50-2 gradcam
    """
    chosen = select_methods(methods)
    if models is None:
        for model, own in itertools.groupby(chosen, default_model):
            yield from explain_many(
                eye, model, [method.id for method in own], settings, target=target
            )
        return
    selected = select_models(models, ensembles=True)
    check_pairs(selected, chosen)
    warn_if_backwards(selected)
    selected = [model.explaining(target or model.target) for model in selected]
    families = {method.family: settings_of(method.family, settings or {}) for method in chosen}
    for _, group in itertools.groupby(selected, lambda m: (m.group, m.input)):
        sisters, later = list(group), defaultdict(list)
        usable = applicable(sisters[0], chosen)
        for family, values in families.items():
            wanted = [(m, x, values) for m in sisters for x in usable if x.family == family]
            for each in filter(None, explanations(eye, wanted)):
                later[each.model].append(each)
            yield from later.pop(sisters[0], [])
        yield from itertools.chain(*later.values())


def default_model(method: Method) -> Model:
    """Give the model that a method explains unless another is chosen."""
    return ensemble() if method.signed else select_model(DEFAULT_MODEL)


def default_method(models: Iterable[Model]) -> Method:
    return METHODS[BLACK_BOX_METHOD if any(x.is_black_box for x in models) else DEFAULT_METHOD]


def check_pairs(models: Iterable[Model], methods: Iterable[Method]) -> None:
    """Raise if a method is to explain an ensemble, but its maps cannot be averaged."""
    unfit = [method.title for method in methods if not method.signed]
    if unfit and any(isinstance(model, Ensemble) for model in models):
        raise FundusError(
            f"{unfit[0]} explains one model at a time: only HiResCAM's maps can be averaged over "
            f"the ensemble. Name one model, such as {DEFAULT_MODEL}, or all for a map of each."
        )


def explanations(
    eye: Eye, wanted: Sequence[tuple[Model, Method, Settings]], run: Runner = run_here
) -> list[Explanation | None]:
    """Give each wanted map as far as `run` has got, or None. Quick methods are computed first."""
    crop = cache(partial(picture_for, eye))
    names = [(model, method.family, repr(settings)) for model, method, settings in wanted]
    tasks: dict[tuple[Model, Family, str], Task[Progress | None]] = {}
    in_turn = sorted(zip(names, wanted, strict=True), key=lambda x: x[1][1].id not in QUICK_METHODS)
    for name, (model, method, settings) in in_turn:
        if name not in tasks:
            tasks[name] = maps_task(eye, model, method.family, settings, crop)
    progress = dict(zip(tasks, run(list(tasks.values())), strict=True))
    return [
        progress[name] and Explanation(eye, *each, crop(each[0].input), progress[name])
        for name, each in zip(names, wanted, strict=True)
    ]


def maps_task(
    eye: Eye,
    model: Model,
    family: Family,
    settings: Settings,
    crop: Callable[[ModelInput], np.ndarray] | None = None,
) -> Task[Progress | None]:
    """Make the task of a family's maps. `crop` can give the eye's crops from a cache."""
    crop = crop or partial(picture_for, eye)
    given = crops_for(eye, model.members) if isinstance(model, Ensemble) else crop(model.input)
    compute = _ensemble_maps if isinstance(model, Ensemble) else _maps
    arguments, shares = (given, model, family, settings), f"{model.group} {family.name}"
    return Task("maps", compute, arguments, eye.photograph.is_on_disk, shares)


def _maps(*arguments: Any) -> Iterator[tuple[float, Progress]]:
    return ((progress.step.done, progress) for progress in compute_maps(*arguments))


def _ensemble_maps(
    crops: Crops, model: Ensemble, family: Family, settings: Settings
) -> Iterator[tuple[float, Progress | None]]:
    """Average the members' signed maps. There is no early picture, since the class is not known."""
    from fundus_core.backends.loading import load_network

    scores: dict[str, float] = {}
    maps, groups, seconds, grain = [], defaultdict(list), 0.0, 0.0
    for member in model.members:
        if scores and member.group not in groups:
            yield len(scores) / len(model.members), None
        network, crop = load_network(member), crops[member.input].astype(np.float32)
        started = time.perf_counter()
        scores[member.name] = float(expit(network.margin(crop)))
        step = _advance(family.run(network, crop, **settings))
        assert step
        maps.append(_resampled(step.maps[family.name], model.size))
        groups[member.group].append(maps[-1])
        grain = max(grain, step.grain * model.size / member.size)
        seconds += time.perf_counter() - started
    votes, mean = Prediction(scores), np.average(maps, 0, np.array(model.map_weights, np.float32))
    step = Step(1, {family.name: sign_of(model, votes.p_glaucoma) * mean}, grain)
    by_group = {group: _resampled(np.mean(x, axis=0), _COARSE) for group, x in groups.items()}
    yield 1, Progress(step, votes.p_glaucoma, seconds, votes, by_group)


def _resampled(signed_map: np.ndarray, size: int) -> np.ndarray:
    """Give a map another size, and keep its sum."""
    resized = cv2.resize(signed_map, (size, size), interpolation=cv2.INTER_AREA)
    return resized * (len(signed_map) / size) ** 2


def compute_maps(
    crop: np.ndarray, model: Model, family: Family, settings: Settings
) -> Iterator[Progress]:
    from fundus_core.backends.loading import load_network, own_network

    load_network(model)  # which is no part of the seconds
    if reason := why_not(model, next(x for x in METHODS.values() if x.family.name == family.name)):
        raise NotApplicable(reason)
    is_backwards = reads_backwards(model.explaining(None))
    classes = own_network(model).class_scores(crop) if model.spec.has_other_classes else None
    seconds, resumed = 0.0, time.perf_counter()
    precision = family.precision_for(model, settings)
    explained, p_glaucoma = explained_network(
        crop, model, precision, for_gradient=family.differentiates_crop
    )
    steps = family.run(explained, crop.astype(np.float32), **settings)
    while step := _advance(steps):
        seconds += time.perf_counter() - resumed
        yield Progress(
            step,
            p_glaucoma,
            seconds,
            precision=precision,
            classes=classes,
            is_backwards=is_backwards,
        )
        resumed = time.perf_counter()


_thread_pools = cache(ThreadpoolController)


def _advance(steps: Iterator[Step]) -> Step | None:
    """NumPy's idle threads would spin on the cores that the network needs."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        return next(steps, None)
