"""From an eye and a model to saliency maps and their sector scores."""

import itertools
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from fundus_core.anatomy.outlines import Outlines
from fundus_core.anatomy.sectors import DEFAULT_SCHEME
from fundus_core.backends.protocol import Classifier
from fundus_core.datasets.entry import Diagnosis
from fundus_core.metrics.calls import Call, call_of
from fundus_core.metrics.sector_scores import DEFAULT_THRESHOLD, Scores, is_empty, score_map
from fundus_core.models.catalogue import (
    DEFAULT_MODEL,
    Model,
    ModelName,
    ModelNames,
    select_model,
    select_models,
)
from fundus_core.saliency.registry import (
    DEFAULT_METHOD,
    Family,
    Method,
    Settings,
    method_named,
    select_methods,
    settings_of,
)
from fundus_core.saliency.step import Step
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.prediction import predicted_class


@dataclass(frozen=True, eq=False)
class Progress:
    """A family's maps so far, the model's score, and the seconds of computing that they took."""

    step: Step
    p_glaucoma: float
    seconds: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """One method's raw map of one model's answer, on the pixels of `crop`."""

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
    def p_glaucoma(self) -> float:
        return self.progress.p_glaucoma

    @property
    def explained_class(self) -> Diagnosis:
        return predicted_class(self.p_glaucoma)

    @property
    def call(self) -> Call:
        return call_of(self.p_glaucoma)

    @property
    def notes(self) -> dict[str, float]:
        return self.progress.step.notes

    @property
    def is_final(self) -> bool:
        return self.progress.step.done == 1

    @property
    def is_empty(self) -> bool:
        return is_empty(self.map)

    @cached_property
    def outlines(self) -> Outlines:
        """The eye's outlines on the crop."""
        return self.eye.frame(len(self.crop)).place(self.eye.outlines)

    def scores(
        self, scheme: str = DEFAULT_SCHEME, threshold: float = DEFAULT_THRESHOLD
    ) -> Scores | None:
        """None if the map is empty or the eye's side is unknown. No network runs."""
        if (regions := self.eye.regions(len(self.crop), scheme)) is None:
            return None
        return score_map(self.map, regions, threshold=threshold, grain=self.progress.step.grain)


def explain(
    eye: Eye,
    model: ModelName = DEFAULT_MODEL,
    method: str = DEFAULT_METHOD,
    settings: Mapping[str, object] | None = None,
) -> Explanation:
    """Explain the class that the model predicts. `settings` are like {"scorecam.masks": "all"}."""
    return next(explain_many(eye, select_model(model), method_named(method).id, settings))


def explain_many(
    eye: Eye,
    models: ModelNames = DEFAULT_MODEL,
    methods: str | Iterable[str] = "all",
    settings: Mapping[str, object] | None = None,
) -> Iterator[Explanation]:
    """Each method on each model, as it finishes. Methods that can share their work do."""
    chosen = select_methods(methods)
    families = {method.family: settings_of(method.family, settings or {}) for method in chosen}
    for _, group in itertools.groupby(select_models(models), lambda m: (m.family, m.input)):
        sisters = list(group)
        crop, later = eye.crop(*sisters[0].input), defaultdict(list)
        for family, values in families.items():
            finished = final_maps(crop, sisters, family, values)
            for model, progress in zip(sisters, finished, strict=True):
                for method in (method for method in chosen if method.family == family):
                    later[model].append(Explanation(eye, model, method, values, crop, progress))
            yield from later.pop(sisters[0], [])
        yield from itertools.chain(*later.values())


def final_maps(
    crop: np.ndarray, models: list[Model], family: Family, settings: Settings
) -> list[Progress]:
    """The models take each batch in turn, so those with one trunk share its pass over the batch."""
    latest: dict[int, Progress] = {}
    for steps in itertools.zip_longest(*(compute_maps(crop, m, family, settings) for m in models)):
        latest |= {n: progress for n, progress in enumerate(steps) if progress}
    return list(latest.values())


def compute_maps(
    crop: np.ndarray, model: Model, family: Family, settings: Settings
) -> Iterator[Progress]:
    from fundus_core.backends.loading import load_network

    load_network(model)  # which is no part of the seconds
    seconds, resumed = 0.0, time.perf_counter()
    explained, p_glaucoma = explained_network(crop, model, for_gradient=family.differentiates_crop)
    steps = family.run(explained, crop.astype(np.float32), **settings)
    while step := _advance(steps):
        seconds += time.perf_counter() - resumed
        yield Progress(step, p_glaucoma, seconds)
        resumed = time.perf_counter()


_thread_pools = cache(ThreadpoolController)


def _advance(steps: Iterator[Step]) -> Step | None:
    """NumPy's idle threads would spin on the cores that the network needs."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        return next(steps, None)


def explained_network(
    crop: np.ndarray, model: Model, *, for_gradient: bool = False
) -> tuple[Classifier, float]:
    """The network whose margin speaks for the class that it predicts, and its score for glaucoma."""
    from fundus_core.backends.loading import load_network

    network = load_network(model)
    margin = network.margin_before_gradient(crop) if for_gradient else network.margin(crop)
    p_glaucoma = float(expit(margin))
    return network if predicted_class(p_glaucoma) == "glaucoma" else network.opposite, p_glaucoma
