"""Whether the methods that take many passes may run in bfloat16. Imports no TensorFlow."""

import os
from typing import Literal

from numpy._core._multiarray_umath import __cpu_features__

from fundus_core.errors import FundusError

Precision = Literal["float32", "bfloat16", "bfloat16 backward"]


def only_float32() -> bool:
    """Tell whether the user has asked for float32."""
    asked = os.environ.get("FUNDUS_PRECISION", "").strip().lower() or "auto"
    if asked not in ("auto", "float32"):
        raise FundusError(f"FUNDUS_PRECISION must be auto or float32, not {asked!r}.")
    return asked == "float32"


def may_round() -> bool:
    """Without the processor's own instructions for it, bfloat16 would be slower than float32."""
    return not only_float32() and bool(__cpu_features__.get("AVX512BF16"))
