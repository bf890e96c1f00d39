"""Which eyes the tests with a known answer take, and the pieces of work that they give."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tqdm import tqdm

from fundus_core.anatomy.sectors import SECTORS
from fundus_core.datasets import grape
from fundus_core.datasets.entry import Entry
from fundus_core.errors import Refused, UnreadableFile
from fundus_core.models.model import Model
from fundus_core.photos.photograph import Photograph
from fundus_core.study.design import Design, dataset_of, scorable_eye, short_hash
from fundus_core.study.known_rows import KnownPiece
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.reading import open_case
from fundus_core.tasks.simulation import simulate

CASES = 60
NOTCH = 0.8  # the part of the rim's width that a planted notch takes away
_PICTURES_AT_ONCE = 4


@dataclass(frozen=True)
class KnownCase:
    """A photograph in one test, with the sector in which something is `planted`, if any."""

    test: str
    photograph: str
    planted: str = ""
    worse_half: str | None = None


class Photographs:
    """A study's photographs by digest, in its seeded order. Each is segmented at most once."""

    def __init__(
        self, entries: Mapping[str, Entry], seed: int, models: Iterable[Model] = ()
    ) -> None:
        order = sorted(entries, key=lambda digest: short_hash(f"{seed} {digest}"))
        self.entries = {digest: entries[digest] for digest in order}
        self.models = list(models)
        self._eyes: dict[str, Eye | None] = {}

    def found(self, digest: str) -> Eye | None:
        """The eye without its pixels, which would fill the memory, or None if it has no scores."""
        if digest not in self._eyes:
            try:
                eye = scorable_eye(self.entries[digest], self.models)
                pixel = eye.photograph.pixels[:1, :1].copy()
                self._eyes[digest] = replace(eye, photograph=Photograph(pixel))
            except UnreadableFile, Refused:
                self._eyes[digest] = None
        return self._eyes[digest]

    def eye(self, digest: str) -> Eye:
        found = self.found(digest)
        assert found
        return replace(found, photograph=open_case(self.entries[digest]).photograph)


def choose_cases(photographs: Photographs, count: int) -> list[KnownCase]:
    """Choose up to `count` eyes for each test. An eye that one test took is the next one's first."""
    entries, taken = photographs.entries, dict[str, None]()

    def take(among: Collection[str], most: int, fits: Callable[[str], object]) -> list[str]:
        in_order = sorted((x for x in entries if x in among), key=lambda x: x not in taken)
        usable = itertools.islice(filter(fits, in_order), most)
        chosen = list(tqdm(usable, "Choosing eyes", most, leave=False))
        taken.update(dict.fromkeys(chosen))
        return chosen

    def labelled(diagnosis: str) -> set[str]:
        return {digest for digest, entry in entries.items() if entry.diagnosis == diagnosis}

    def has_cup(digest: str) -> bool:
        return bool((eye := photographs.found(digest)) and eye.outlines.cup is not None)

    cases = []
    for test, fits in (("notch", has_cup), ("marker", photographs.found)):
        for n, digest in enumerate(take(labelled("normal"), count, fits)):
            # Some cases will not count, so every third round of six eyes gets the opposite sector too.
            places = [n] if n // len(SECTORS) % 3 else [n, n + len(SECTORS) // 2]
            cases += [KnownCase(test, digest, SECTORS[x % len(SECTORS)]) for x in places]
    halves = grape.worse_halves(entries.values())
    for n, test in enumerate(("oct", "field")):
        worse = {x: halves[e][n] for x, e in entries.items() if e in halves and halves[e][n]}
        cases += [KnownCase(test, x, "", worse[x]) for x in take(worse, count, photographs.found)]
    following = _second_visits(entries)
    for digest in take(
        following, count, lambda x: photographs.found(x) and photographs.found(following[x])
    ):
        cases += [KnownCase("repeat", x) for x in (digest, following[digest])]
    for diagnosis, most in (("glaucoma", count - count // 2), ("normal", count // 2)):
        cases += [
            KnownCase("removal", x) for x in take(labelled(diagnosis), most, photographs.found)
        ]
    return _in_turn(cases)


def tested_models(design: Design) -> list[Model]:
    """Give the first fold of each architecture, and every model that has no sisters."""
    return list({model.group: model for model in reversed(design.models)}.values())[::-1]


def model_for(test: str, model: Model) -> Model | None:
    return model.marker_control if test == "marker" else model


def missing_rows(
    cases: Iterable[KnownCase], design: Design, done: Collection[tuple[str, ...]]
) -> dict[KnownCase, dict[Model, tuple[str, ...]]]:
    """Give, for each case and model, the methods whose rows are not `done`."""
    missing: dict[KnownCase, dict[Model, tuple[str, ...]]] = defaultdict(dict)
    for case, tested in itertools.product(cases, tested_models(design)):
        if model := model_for(case.test, tested):
            key = (case.photograph, case.test, case.planted, model.name)
            usable = design.methods_of[tested.group]
            if methods := tuple(m.id for m in usable if (*key, m.id) not in done):
                missing[case][model] = methods
    return dict(missing)


def pieces_of(
    missing: Mapping[KnownCase, Mapping[Model, tuple[str, ...]]],
    photographs: Photographs,
    settings: Mapping[str, object],
) -> Iterator[KnownPiece]:
    """Make the pieces. The tests that show a model the same picture share its maps."""
    by_photograph = defaultdict(list)
    for case in missing:
        by_photograph[case.photograph].append(case)

    def of_photograph(digest: str) -> Iterator[KnownPiece]:
        eye, sharing = photographs.eye(digest), defaultdict(list)
        notched = functools.cache(lambda sector: simulate(eye, {sector: NOTCH}))
        for case in by_photograph[digest]:
            for model, methods in missing[case].items():
                facts = _facts(case, photographs.entries[digest])
                sharing[case.planted, model, methods].append(facts)
        for (planted, model, methods), cases in sharing.items():
            piece = KnownPiece(cases, eye, model, model.digest, list(methods), settings)
            if model.kind == "marker":
                yield replace(piece, marked=planted)
            else:
                yield replace(piece, eye=notched(planted), before=eye) if planted else piece

    # A few eyes go through one architecture before the next, since not all models fit in memory.
    for digests in itertools.batched(by_photograph, _PICTURES_AT_ONCE, strict=False):
        pieces = itertools.chain.from_iterable(map(of_photograph, digests))
        yield from sorted(pieces, key=lambda piece: piece.model.group)


def _in_turn(cases: list[KnownCase]) -> list[KnownCase]:
    """Spread each test over the whole run, so that an interrupted one has some cases of each."""
    tests = [list(group) for _, group in itertools.groupby(cases, lambda case: case.test)]
    progress = {case: n / len(test) for test in tests for n, case in enumerate(test)}
    return sorted(cases, key=progress.__getitem__)


def _second_visits(entries: Mapping[str, Entry]) -> dict[str, str]:
    """From the digest of each eye's first photograph to that of its next one."""
    series = defaultdict(list)
    for digest, entry in entries.items():
        if visit := grape.visit_of(entry):
            series[entry.patient, entry.side].append((visit, digest))
    in_order = (sorted(visits) for visits in series.values() if len(visits) > 1)
    return {visits[0][1]: visits[1][1] for visits in in_order}


def _facts(case: KnownCase, entry: Entry) -> dict[str, Any]:
    return vars(case) | {
        "dataset": dataset_of(entry),
        "image": entry.file_name,
        "label": entry.diagnosis,
        # Intervals need to know whose eyes belong together, and not who that is.
        "patient": short_hash(f"{entry.dataset} {entry.patient or case.photograph}"),
        "visit": grape.visit_of(entry),
    }
