"""A method's standing in words. Importing this loads no table library."""

from fundus_core.saliency.registry import Method
from fundus_core.study.standings import Verdict, standing_of

VERDICTS: dict[Verdict, str] = {
    "best": "Best supported",
    "above chance": "Better than chance",
    "chance": "Not above chance",
    "fails check": "Fails a sanity check",
}


def standing_label(method: Method) -> str:
    """Give the end of the method's name in the picker, which is empty if no study has ranked it."""
    return f" · rank {standing.place}" if (standing := standing_of(method)) else ""


def standing_sentence(method: Method) -> str:
    if not (standing := standing_of(method)):
        return ""
    return (
        f"In the tests with a known answer (see Analysis) it ranks {standing.place} of "
        f"{standing.of}: {VERDICTS[standing.verdict].lower()}."
    )
