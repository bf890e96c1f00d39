"""What every training loop here shares: its precision, schedule and batching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from fundus_core.runtime import keras, tf


@contextmanager
def layers_in(precision: str) -> Iterator[None]:
    """Layers that are built inside compute in that Keras precision."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(precision)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def cosine_schedule(peak: float, steps: int) -> keras.optimizers.schedules.CosineDecay:
    warmup = max(steps // 15, 1)
    return keras.optimizers.schedules.CosineDecay(
        0.0, max(steps - warmup, 1), warmup_target=peak, warmup_steps=warmup
    )


def in_batches(
    function: Callable[[np.ndarray], tf.Tensor], inputs: np.ndarray, dtype: type = np.float32
) -> np.ndarray:
    chunks = (inputs[start : start + 8].astype(np.float32) for start in range(0, len(inputs), 8))
    return np.concatenate([np.asarray(function(chunk), dtype) for chunk in chunks])


def floored_deviation(features: np.ndarray) -> np.ndarray:
    """Compute each channel's standard deviation, with a floor that makes it safe to divide by."""
    deviation = features.reshape(-1, features.shape[-1]).std(axis=0)
    return deviation + 0.1 * deviation.mean()
