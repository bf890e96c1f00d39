"""How much an eye's measures differ between two photographs when nothing has changed."""

import functools
import json
from typing import Any

import numpy as np
from scipy.special import expit, logit

from fundus_core.anatomy.sectors import SECTORS
from fundus_core.locations import ROOT
from fundus_core.models.catalogue import Model
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.reading import segmenter_version

FORMAT = 1
FILE = ROOT / "assets" / "variation.json"
MEASURES = ("score", "vcdr", *SECTORS)
_SUREST = 1e-4
Measures = dict[str, float]


def measures_of(eye: Eye, p_glaucoma: float) -> Measures:
    """Give those of MEASURES that the eye has. Rim widths are of the default sectors."""
    ratio, rim = {} if eye.vcdr is None else {"vcdr": eye.vcdr}, eye.rim()
    return {"score": p_glaucoma} | ratio | (rim.sectors if rim else {})


def change(measure: str, before: float, after: float) -> float:
    """A score's change is in logits, in which it varies alike at every level."""
    if measure == "score":
        before, after = logit(np.clip([before, after], _SUREST, 1 - _SUREST))
    return float(after - before)


def band(measure: str, first: float, limit: float) -> tuple[float, float]:
    """Give the values that are within the limit of a first one."""
    if measure == "score":
        middle = change(measure, 0.5, first)
        return float(expit(middle - limit)), float(expit(middle + limit))
    return max(first - limit, 0), min(first + limit, 1)


def limits_for(models: list[Model]) -> Measures:
    """Give the change that 95% of unchanged eyes stay within, if it was measured for these networks."""
    record = measured()
    if record["segmenter"] != segmenter_version():
        return {}
    is_current = record["models"] == {model.name: model.digest for model in models}
    return {name: x for name, x in record["limits"].items() if is_current or name != "score"}


@functools.cache
def measured() -> dict[str, Any]:
    """Read what benchmarks/visits.py wrote."""
    record: dict[str, Any] = json.loads(FILE.read_bytes())
    return record
