"""How one eye's maps compare with each other, with controls and with causal tests, in words."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from fundus_core.metrics.agreement import CLEAR_GAP
from fundus_core.metrics.sector_scores import Shares
from fundus_core.models.model import NOT_GLAUCOMA
from fundus_core.models.spec import NORMAL
from fundus_core.saliency.registry import METHODS
from fundus_core.tasks.causal import Curves
from fundus_core.tasks.result import Display
from fundus_core.text.findings import SHARING_NOISE, name_of
from fundus_core.text.words import listed, region_phrase


def rho_note(display: Display) -> str:
    """Say what rho is, and what it was taken over."""
    by = " by score divided by area" * display.per_area
    return (
        f"Rho says how alike two rankings of the seven regions{by} are, from -1 (opposite) to 1 (the "
        "same). Area only is the rho of the same maps when they are moved and turned at random."
    )


def consensus_sentence(group: Mapping[str, Shares], table: pd.DataFrame, plural: str) -> str:
    """Say where a group of named maps points, and give the mean rho of that group's own pairs.

    The methods that share their noise have one vote between them.
    """
    if len(group) < 2:
        return ""
    sharing = [name for name in map(name_of, SHARING_NOISE) if name in group]
    votes: Counter[str] = Counter()
    for name, shares in group.items():  # in whole numbers, so that a tie is exact
        votes[shares.favoured] += 1 if name in sharing else len(sharing) or 1
    ((region, lead),) = votes.most_common(1)
    count = sum(shares.favoured == region for shares in group.values())
    once = f", when {listed(sharing)} count as one" * (len(sharing) > 1)
    if 2 * lead > votes.total():
        finding = f"{count} of {len(group)} {plural} favour {region_phrase(region)}."
        finding += f" That is a majority{once}." * (2 * count <= len(group))
    else:
        finding = (
            f"The {len(group)} {plural} point to different places: no region has a majority{once}."
        )
    pairs = table[table["row"].isin(group) & table["column"].isin(group)].dropna()
    if pairs.empty:
        return finding
    return (
        f"{finding} Among all {len(group)}, the mean agreement (rho) is "
        f"{pairs['value'].mean():z.2f}, and area alone would give {pairs['area_only'].mean():z.2f}."
    )


def sanity_sentence(controls: Mapping[str, float], sister: tuple[float, float] | None) -> str:
    """Judge a map by its rho with each control's map, which `controls` has under a phrase.

    `sister` is its rho, observed and by area only, with a sister model that gives the same answer.
    That is the reference, but only if the two maps agree clearly beyond chance.
    """
    known = {name: value for name, value in controls.items() if np.isfinite(value)}
    if not known:
        return "There is nothing to compare: this map or every control's has no scores."
    found = listed(f"{value:z.2f} with {name}" for name, value in known.items())
    found = f"This map's agreement (rho) is {found}."
    if sister is None or np.isnan(sister[0]):
        return (
            f"{found} There is no verdict: that needs a sister model that gives the same answer, "
            "with a map that is not empty."
        )
    observed, area_only = sister
    if observed - max(area_only, 0) < CLEAR_GAP:
        return (
            f"{found} There is no verdict: even with a sister model's map it is only "
            f"{observed:z.2f}, where area alone would give {area_only:z.2f}."
        )
    reference = f"the {observed:.2f} with a sister model that gives the same answer"
    if alike := [name for name, value in known.items() if observed - value < CLEAR_GAP]:
        return f"{found} A warning: with {listed(alike)}, that is not clearly below {reference}."
    return f"{found} That is clearly below {reference}, as it should be."


def shapley_sentence(values: Mapping[str, float], answer: str) -> str:
    best, total = max(values, key=values.__getitem__), sum(values.values())
    change = (
        f"From the reference to this eye, the model's raw output for {answer} changes by {total:+.1f} "
        "(in logits, the score before it is squeezed between 0 and 1)."
    )
    most = f"The most is added by {region_phrase(best)}: {values[best]:+.1f}."
    return f"{change} {most if values[best] > 0 else 'No region adds to it.'}"


def inapplicable_note(reasons: Mapping[str, str]) -> str:
    """Name the methods that do not apply, by their ids, together where the reason is the same."""
    titles: dict[str, list[str]] = {}
    for method, reason in reasons.items():
        titles.setdefault(reason.partition(": ")[2], []).append(METHODS[method].title)
    return " ".join(
        f"{listed(x)} {'does' if len(x) == 1 else 'do'} not apply: {why}"
        for why, x in titles.items()
    )


def reference_note(answer: str) -> str:
    """Say what stands in for the parts that are taken away from an eye with that answer."""
    eye = (
        "a healthy eye"
        if answer not in (NORMAL, NOT_GLAUCOMA)
        else "an eye with simulated advanced cupping"
    )
    return (
        f"What is taken away is replaced by the same part of the reference, {eye}, so that the "
        f"evidence for {answer} goes with it."
    )


def reference_warning(margin: float, answer: str) -> str:
    """Warn if the reference's `margin` for the answer shows that it removes no evidence."""
    if not 0 <= margin < np.inf:  # a score that rounds to 1 leaves the margin unknown
        return ""
    return (
        f"This model calls the reference {answer} too, so swapping in its parts does not remove "
        "the evidence. The tests on this page say little about the maps."
    )


def curves_sentence(curves: Mapping[str, Curves], at_random: Curves, methods: int) -> str:
    """Name the methods that beat chance, but only once all of the `methods` have their curves."""
    if len(curves) < methods:
        return f"Methods done: {len(curves)} of {methods}. The verdict follows when all are."
    deletion, insertion = at_random.areas
    better = [
        title
        for title, each in curves.items()
        if each.areas[0, 0] < deletion.min() and each.areas[1, 0] > insertion.max()
    ]
    return f"Better than all {len(deletion)} random orders in both tests: {listed(better)}."
