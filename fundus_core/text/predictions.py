"""A model's score and the models' votes in words, with what a score does not mean."""

from fundus_core.metrics.calls import BORDERLINE, CALLS
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.prediction import Prediction
from fundus_core.tasks.targets import explained_class
from fundus_core.text.words import listed

NOT_A_DIAGNOSIS = "For research and teaching, not diagnosis."
FOOTNOTE = f"The score is not a patient's risk. {NOT_A_DIAGNOSIS}"
LIMITS = (
    f"The score runs from 0 to 1. Under {BORDERLINE[0]} the model says normal, over {BORDERLINE[1]} "
    "glaucoma, and between them the eye is borderline. The score is not a patient's risk. "
    "The shipped models learned from a few hundred research photographs, and do worse on other "
    "cameras, on tilted or hypoplastic discs, in high myopia and with other eye disease."
)


def score_text(p_glaucoma: float) -> str:
    """Write a score with two decimals, but never rounded to certainty or onto a dividing line."""
    if not 0.01 <= p_glaucoma <= 0.99:
        return "over 0.99" if p_glaucoma > 0.5 else "under 0.01"
    is_close = any(abs(p_glaucoma - line) < 0.005 for line in (0.5, *BORDERLINE))
    return f"{p_glaucoma:.{4 if is_close else 2}f}"


def call_word(explanation: Explanation) -> str:
    """Give the call. A model that has other classes says "not glaucoma" for normal."""
    return explanation.model.negative if explanation.call == "normal" else explanation.call


def leaning_word(explanation: Explanation) -> str:
    return explained_class(explanation.model.explaining(None), explanation.p_glaucoma)


def votes_sentence(prediction: Prediction) -> str:
    counts = {call: prediction.calls[call] for call in CALLS if prediction.calls[call]}
    if len(counts) == 1:
        return f"All {len(prediction.models)} models say {next(iter(counts))}."
    split = (
        "**The models disagree:**" if {"glaucoma", "normal"} <= counts.keys() else "Of the models,"
    )
    said = listed(f"{count} say{'s' * (count == 1)} {call}" for call, count in counts.items())
    return f"{split} {said}. Together: {prediction.call}."
