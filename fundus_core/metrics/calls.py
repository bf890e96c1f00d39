"""What a score is called: glaucoma, normal, or borderline between them."""

from typing import Literal

import numpy as np

Call = Literal["glaucoma", "borderline", "normal"]
CALLS: tuple[Call, ...] = ("glaucoma", "borderline", "normal")
BORDERLINE = (0.2, 0.8)


def call_of(p_glaucoma: float) -> Call:
    low, high = BORDERLINE
    return "glaucoma" if p_glaucoma > high else "normal" if p_glaucoma < low else "borderline"


def call_metrics(labels: np.ndarray, scores: np.ndarray) -> dict[str, int]:
    """Count the eyes that get each call, and how many of those it was right for.

    `labels` is True for glaucoma. A borderline call is right if the score leans the right way.
    """
    calls, is_right = np.array([*map(call_of, scores)]), (scores > 0.5) == labels
    counts = {}
    for call in CALLS:
        counts[f"called_{call}"] = int(np.sum(calls == call))
        counts[f"right_{call}"] = int(np.sum(is_right[calls == call]))
    return counts
