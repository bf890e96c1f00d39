"""Pictures, outlines and small networks that several test files use."""

import io
import json
import re
import shutil
import subprocess
import sys
from collections import deque
from importlib import resources
from pathlib import Path

import numpy as np
from PIL import Image

from fundus_core.anatomy.outlines import circle
from fundus_core.locations import ROOT
from fundus_core.saliency.registry import METHODS, settings_of

RETINA = Path(str(resources.files("skimage") / "data/retina.jpg"))
# Read off the photograph, a left eye.
RETINA_DISC_CENTER, RETINA_DISC_DIAMETER = (225, 645), 185
OWN_METHOD = re.search(r"```python\n(.*?)```", (ROOT / "docs/own-methods.md").read_text(), re.S)[1]
SIZE = 224
MIDDLE = np.array([111.5, 111.5])
DISC = circle(MIDDLE, 84)


def encoded(pixels, kind="PNG", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def write(path, content):
    """Bytes, text, or pixels in the format that the suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(content).save(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def copied(file, path):
    """Copy a model's file with its statement."""
    shutil.copy(file.with_suffix(".json"), path.with_suffix(".json"))
    return Path(shutil.copy(file, path))


def round_mask(shape, center, radius):
    y, x = np.ogrid[: shape[0], : shape[1]]
    return 255 * (np.hypot(x - center[0], y - center[1]) <= radius).astype(np.uint8)


def at_clock(hour, radius, center=MIDDLE):
    angle = np.radians(30 * hour)
    return center + radius * np.array([np.sin(angle), -np.cos(angle)])


def blob(center, sigma):
    y, x = np.ogrid[:SIZE, :SIZE]
    return np.exp(-((x - center[0]) ** 2 + (y - center[1]) ** 2) / (2 * sigma**2))


def wobbly_disc(rng):
    """An outline that is neither round nor centred."""
    angles = np.linspace(0, 2 * np.pi, 128, endpoint=False)
    radii = 78 + sum(rng.uniform(0, 4) * np.cos(k * angles + rng.uniform(0, 7)) for k in (2, 3, 5))
    return MIDDLE + rng.uniform(-8, 8, 2) + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]


def steps_of(network, image, method, **changes):
    family = METHODS[method].family
    settings = settings_of(family, {f"{method}.{name}": value for name, value in changes.items()})
    return family.run(network, image.astype(np.float32), **settings)


def final_step(network, image, method, **changes):
    return deque(steps_of(network, image, method, **changes), maxlen=1)[0]


def map_of(network, image, method, **changes):
    return final_step(network, image, method, **changes).maps[method]


def assert_same_map(ours, theirs, tolerance=1e-4):
    assert np.abs(theirs).max() > 0
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())


def fundus(*arguments, **options):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "fundus_core", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
