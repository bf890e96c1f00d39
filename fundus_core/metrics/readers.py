"""How readers agree with the models, the labels and each other, and where the methods point."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from scipy.stats import binomtest

FEWEST = 8


class Agreement(NamedTuple):
    """`kappa` is Cohen's. It is None for few eyes, or if either party gave only one grade."""

    same: int
    eyes: int
    kappa: float | None


class Pointing(NamedTuple):
    """How often a method's top sector was a marked one, with a 95% interval.

    `chance` is how often it is among the sectors that were marked in another eye.
    """

    hits: int
    eyes: int
    low: float
    high: float
    chance: float | None


def agreement[Eye: Hashable](one: Mapping[Eye, str], other: Mapping[Eye, str]) -> Agreement | None:
    """Compare two parties' grades, on the eyes that both have."""
    if not (pairs := [(one[eye], other[eye]) for eye in one if eye in other]):
        return None
    same, (first, second) = sum(a == b for a, b in pairs), map(Counter, zip(*pairs, strict=True))
    if len(pairs) < FEWEST or min(len(first), len(second)) < 2:
        return Agreement(same, len(pairs), None)
    expected = sum(first[grade] * second[grade] for grade in first) / len(pairs) ** 2
    return Agreement(same, len(pairs), (same / len(pairs) - expected) / (1 - expected))


def pointing(cases: Sequence[tuple[str, Collection[str]]]) -> Pointing | None:
    """Each case is one eye's top sector, and the sectors that a reader marked in it."""
    if not cases:
        return None
    hits, times_marked = (
        [top in marked for top, marked in cases],
        Counter(x for _, m in cases for x in m),
    )
    elsewhere = [times_marked[top] - hit for (top, _), hit in zip(cases, hits, strict=True)]
    chance = fmean(elsewhere) / (len(cases) - 1) if len(cases) > 1 else None
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return Pointing(sum(hits), len(hits), float(low), float(high), chance)
