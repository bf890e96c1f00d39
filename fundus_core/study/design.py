"""Which eyes a study takes, and what is still to be computed for them."""

import functools
import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from fundus_core.datasets.entry import Entry
from fundus_core.errors import FundusError, Refused, UnreadableFile
from fundus_core.models.catalogue import select_models
from fundus_core.models.model import Model
from fundus_core.photos.read import file_digest
from fundus_core.saliency.registry import Method, settings_of
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.own_checks import applicable
from fundus_core.tasks.placement import check_framing
from fundus_core.tasks.provenance import anatomy_provenance, method_provenance
from fundus_core.tasks.reading import check_real, open_case, segmented_eye

Photograph = tuple[str, Entry]


@dataclass(frozen=True)
class Design:
    """What a study computes, on `eyes` of each dataset.

    The first `control_eyes` of those also get the controls. For both, None means all.
    """

    models: list[Model]
    methods: list[Method]
    settings: Mapping[str, object]
    eyes: int | None = None
    control_eyes: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        # A study compares the folds of an architecture with each other and with all their controls.
        runs: dict[str, Model] = {}
        for model in (model for model in self.models if model.fold):
            if (first := runs.setdefault(model.group, model)).card.get("run") != model.card.get(
                "run"
            ):
                raise FundusError(
                    f"{first.path.name} and {model.path.name} come from different training runs. "
                    "Study each run's models separately."
                )

    @property
    def controls(self) -> list[Model]:
        """The folds' stored controls, and a randomized copy of each model of the user's own."""
        trained = [x for x in self.models if x.kind in ("fold", "own") and self.control_eyes != 0]
        stored = (x for model in trained for x in model.controls.values() if x.control)
        controls = select_models([*self.models, *stored])[len(self.models) :]
        return sorted(controls, key=lambda control: control.kind)

    @functools.cached_property
    def methods_of(self) -> dict[str, list[Method]]:
        """The methods that apply to the models, by their group."""
        return {model.group: applicable(model, self.methods) for model in self.models}

    def provenance(self) -> dict[str, dict[str, Any]]:
        """All that a row depends on, besides its photograph."""
        return {
            "models": {model.name: model.digest for model in (*self.models, *self.controls)},
            "specs": {model.name: model.stated for model in self.models if model.stated},
            "anatomy": anatomy_provenance(),
            "methods": {
                m.id: method_provenance(m.family, settings_of(m.family, self.settings))
                for m in self.methods
            },
        }


@dataclass(frozen=True)
class Task:
    """An eye's missing maps: for sister models, the methods that they all lack."""

    photograph: str
    entry: Entry
    missing: list[tuple[list[Model], list[str]]]


def by_digest(entries: list[Entry], left_out: dict[str, Any]) -> dict[str, Entry]:
    """Keep the first copy of each file, and enter those that cannot be opened in `left_out`."""
    photographs: dict[str, Entry] = {}
    for entry in entries:
        try:
            photographs.setdefault(file_digest(entry.path), entry)
        except UnreadableFile as error:
            left_out[short_hash(str(entry.path))] = {
                "dataset": dataset_of(entry),
                "reason": str(error),
            }
    return photographs


def plan_tasks(
    photographs: Mapping[str, Entry],
    design: Design,
    done: set[tuple[str, ...]],
    left_out: dict[str, Any],
) -> list[Task]:
    """List the missing maps. An eye that cannot be scored is `left_out`, and another is taken."""
    datasets: dict[str, dict[str, Entry]] = defaultdict(dict)
    for digest, entry in photographs.items():
        datasets[dataset_of(entry)][digest] = entry
    known, controls, tasks = {key[0] for key in done}, design.controls, []

    def can_be_scored(photograph: Photograph) -> bool:
        digest, entry = photograph
        try:
            if digest not in known or any(model.input.fit for model in design.models):
                scorable_eye(entry, design.models)
        except (UnreadableFile, Refused) as error:
            left_out[digest] = {"dataset": dataset_of(entry), "reason": str(error)}
            return False
        left_out.pop(digest, None)
        return True

    for dataset, members in datasets.items():
        classes = defaultdict(list)
        for digest in sorted(members, key=lambda digest: short_hash(f"{design.seed} {digest}")):
            classes[members[digest].diagnosis or ""].append((digest, members[digest]))
        in_turn = _in_turn([filter(can_be_scored, classes[name]) for name in sorted(classes)])
        chosen = tqdm(
            itertools.islice(in_turn, design.eyes), f"Choosing from {dataset}", leave=False
        )
        for place, (digest, entry) in enumerate(chosen):
            with_controls = design.control_eyes is None or place < design.control_eyes
            models = [*design.models, *(controls if with_controls else [])]
            tasks.append(Task(digest, entry, _missing(digest, models, design, done)))
    if not tasks:
        raise FundusError(
            "None of these photographs gives an eye whose side is sure, and which the models can take."
        )
    return [task for task in tasks if task.missing]


def scorable_eye(entry: Entry, models: Iterable[Model] = ()) -> Eye:
    eye = segmented_eye(check_real(open_case(entry)))
    if eye.side is None or eye.question:
        raise Refused("The eye's side is unsure.")
    return check_framing(eye, [model.input for model in models])


def dataset_of(entry: Entry) -> str:
    return entry.dataset or "other"


def _in_turn(queues: list[Iterator[Photograph]]) -> Iterator[Photograph]:
    """Take one of each class in turn, so that a longer study begins with a shorter one."""
    while queues:
        if following := next(queue := queues.pop(0), None):
            yield following
            queues.append(queue)


def _missing(
    digest: str, models: list[Model], design: Design, done: set[tuple[str, ...]]
) -> list[tuple[list[Model], list[str]]]:
    groups = defaultdict(list)
    for model in models:
        methods = design.methods_of[model.group]
        if lacking := tuple(m.id for m in methods if (digest, model.name, m.id) not in done):
            groups[model.group, model.size, model.kind == "untrained", lacking].append(model)
    return [(sisters, list(key[-1])) for key, sisters in groups.items()]


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
