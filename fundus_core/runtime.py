"""TensorFlow and Keras, set up once. Import them from here, and only where a network runs."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from fundus_core.errors import FundusError

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Without oneDNN, TensorFlow would ask the system for fresh pages for every large tensor.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
# oneDNN is faster on any processor with AVX-512, and TensorFlow turns it on only for newer ones.
# Without AVX-512 it has no fast convolution for a single picture, and would take minutes.
if "X86_V4" in np.show_config("dicts")["SIMD Extensions"].get("found", ()):
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


@contextmanager
def _silenced_stderr() -> Iterator[None]:
    """TensorFlow's native code prints notices at start-up that no setting turns off."""
    sys.stderr.flush()
    kept = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


@contextmanager
def _no_collections() -> Iterator[None]:
    """They would take a quarter of the import's time, and later go through all its objects again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if "torch" not in sys.modules:  # whose frozen objects would be reported as leaks at exit
            gc.freeze()
        if was_on:
            gc.enable()


try:
    with _silenced_stderr(), _no_collections():
        import keras
        import tensorflow as tf
        from tensorflow.python.framework.convert_to_constants import (
            convert_variables_to_constants_v2,
        )

        tf.config.list_physical_devices()
except Exception as error:
    raise FundusError(
        f"TensorFlow cannot be loaded. Install it again in a new environment. {error!r}"
    ) from error

__all__ = ["convert_variables_to_constants_v2", "keras", "tf"]
