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
    """Give a few words for the method picker, or none if no study has ranked the method."""
    standing = standing_of(method)
    return (
        f"{standing.place} of {standing.of}, {VERDICTS[standing.verdict].lower()}"
        if standing
        else ""
    )


def standing_sentence(method: Method) -> str:
    label = standing_label(method)
    return label and f"In the tests with a known answer on Analysis, it ranks {label}."
