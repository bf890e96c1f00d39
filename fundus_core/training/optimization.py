"""What every training loop here shares: its precision and its schedule."""

from collections.abc import Iterator
from contextlib import contextmanager

from fundus_core.runtime import keras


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
