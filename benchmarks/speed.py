"""Time the commands and the Python API. Run it on an idle machine.

usage: python benchmarks/speed.py FOLDER [command | API]

FOLDER holds at least 500 whole photographs.
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import cv2
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import encoded

from fundus_core import explain, predict, read_eye, shapley
from fundus_core.datasets.scan import scan
from fundus_core.errors import Refused
from fundus_core.photos.read import read_photograph


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def warm(action, inputs):
    """The median over all inputs but the first."""
    return statistics.median([seconds(action, given) for given in inputs][1:])


def resized(path, megapixels):
    pixels = read_photograph(path).pixels
    scale = (megapixels * 1e6 / (pixels.size / 3)) ** 0.5
    return encoded(cv2.resize(pixels, None, fx=scale, fy=scale), "JPEG", quality=92)


def api(paths):
    for megapixels in (1, 8, 50):
        files = [resized(path, megapixels) for path in paths[:6]]
        yield (
            f"JPEG of {megapixels} megapixels to outlined crop",
            warm(lambda f: read_eye(f).crop(224), files),
        )
    eyes = [read_eye(path) for path in paths[:3]]
    yield "`predict`, twenty models", warm(predict, eyes)
    yield "`explain`, HiResCAM of all twenty", warm(lambda eye: explain(eye).location(), eyes)
    yield "`shapley`", seconds(shapley, eyes[0])

    def explain_file(path):
        with suppress(Refused):
            explain(read_eye(path), method="gradcam").scores()

    for start in range(0, 500, 100):
        took = warm(explain_file, paths[start : start + 100])
        held = psutil.Process().memory_info().rss / 1e9
        yield f"Grad-CAM from a file, {start + 1} to {start + 100} in a row, at {held:.2f} GB", took


def command(job, *arguments):
    """The job, with its peak memory, and its seconds."""
    start = time.perf_counter()
    words = [sys.executable, "-m", "fundus_core", *map(str, arguments)]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1)  # 1 if a photograph was refused
    return f"{job}, at {usage.ru_maxrss * 1024 / 1e9:.1f} GB", time.perf_counter() - start


def commands(paths):
    yield command("`fundus --help`", "--help")
    with tempfile.TemporaryDirectory() as work:
        files = [Path(work, f"{number}.jpg") for number in range(1000)]
        for file, path in zip(files, itertools.cycle(paths)):
            file.symlink_to(path)
        for count in (10, 1000):
            yield command(
                f"`fundus predict`, five folds, {count}",
                "predict",
                "--model=resnet50",
                *files[:count],
            )
        yield command("`fundus predict`, twenty models, 10", "predict", *files[:10])
        for count in (1, 50):
            out = Path(work, f"maps-{count}")
            yield command(f"`fundus explain`, {count}", "explain", *files[:count], "--out", out)


if __name__ == "__main__":
    photographs = [entry.path for entry in scan(sys.argv[1]).entries]
    parts = {"command": commands, "API": api}
    for name in sys.argv[2:] or parts:
        for job, took in parts[name](photographs):
            print(f"| {name} | {job} | {took:.2f} |", flush=True)
