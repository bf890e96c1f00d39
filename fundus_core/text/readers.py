"""The summary of readings, in words."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from fundus_core.metrics.readers import FEWEST, Agreement, Pointing
from fundus_core.models.catalogue import DEFAULT_MODEL, select_model
from fundus_core.records.readings import Reading
from fundus_core.text.words import listed

_SHARES = ("Same grade", "In a marked sector", "From", "To", "By chance")
FORMATS: dict[str, Callable[[Any], str]] = dict.fromkeys(_SHARES, "{:.0%}".format)
FORMATS["Kappa"] = "{:z.2f}".format
AGREEMENT_NOTE = (
    "The models' borderline counts as suspect. Kappa is the agreement beyond chance, from 0 to 1. "
    f"It needs {FEWEST} eyes, and more than one grade from each party."
)
POINTING_NOTE = (
    "How often a map's strongest sector is one that the reader marked, with a 95% interval. Chance is "
    "how often it is among the reader's marks on another eye. HiResCAM explains all twenty models. The "
    f"others explain {select_model(DEFAULT_MODEL).title}, and count only where it leans to glaucoma."
)


def reader_sentence(who: str, readings: list[Reading], parties: Mapping[str, Agreement]) -> str:
    said = [f"{who} read {len(readings):,} eye{'s' * (len(readings) != 1)}."]
    if parties:
        matches = listed(f"{party} in {x.same:,} of {x.eyes:,}" for party, x in parties.items())
        said.append(f"The grade matched {matches}.")
    if judged := (verdicts := Counter(x.verdict for x in readings if x.verdict)).total():
        said.append(f"{who} agreed with the models' answer in {verdicts['agree']:,} of {judged:,}.")
    if again := sum(not x.is_blind for x in readings):
        said.append(f"Graded again after the answer was shown, and not compared: {again:,}.")
    return " ".join(said)


def pointing_sentence(by_method: Mapping[str, Pointing], is_complete: bool) -> str:
    """Name a best method only if it is clearly above chance."""
    if not is_complete:
        return "The maps are still being computed."
    if not by_method:
        return "Mark suspicious sectors while you read, to learn which method points where you do."
    clear = {
        name: x
        for name, x in by_method.items()
        if x.eyes >= FEWEST and x.chance is not None and x.low > x.chance
    }
    name = max(clear, key=lambda name: clear[name].low) if clear else next(iter(by_method))
    hits = by_method[name]
    count = f"pointed to a marked sector in {hits.hits:,} of {hits.eyes:,} eyes"
    if clear:
        return f"{name} did best: it {count}, against {hits.chance:.0%} by chance."
    if hits.eyes < FEWEST:
        return f"{name} {count}. Comparing the methods takes at least {FEWEST} marked eyes."
    return (
        f"No method is clearly above chance. {name} {count}, against {hits.chance:.0%} by chance."
    )


def agreement_row(reader: str, other: str, found: Agreement) -> dict[str, Any]:
    same = round(found.same / found.eyes, 4)
    return {
        "Reader": reader,
        "With": other,
        "Eyes": found.eyes,
        "Same grade": same,
        "Kappa": found.kappa,
    }


def pointing_row(reader: str, method: str, found: Pointing) -> dict[str, Any]:
    shares = (found.hits / found.eyes, found.low, found.high, found.chance)
    row = {"Reader": reader, "Method": method, "Eyes": found.eyes}
    return row | {name: x and round(x, 4) for name, x in zip(_SHARES[1:], shares, strict=True)}
