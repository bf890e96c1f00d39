"""Time the API, the commands and the dashboard. Run it on an idle machine.

usage: python benchmarks/speed.py FOLDER [PART...]

FOLDER holds at least 350 whole photographs, of which every seventh is used.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import cv2

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from dashboard import FUNDUS_APP, Explore, chromium, serving
from support import encoded, fundus

from fundus_core import explain, explain_many, predict, read_eye
from fundus_core.datasets.scan import scan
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
    for method in ("gradcam", "grad", "guided", "smoothgrad", "intgrad", "occlusion", "scorecam"):
        yield f"`explain`, {method}", warm(lambda eye, m=method: explain(eye, method=m), eyes)
    yield "`explain_many`, all nine", seconds(list, explain_many(eyes[0]))


def commands(paths):
    yield "`fundus --help`", warm(fundus, ["--help"] * 4)
    for count in (1, 50):
        yield f"`fundus predict`, {count}", seconds(fundus, "predict", *paths[:count])
        with tempfile.TemporaryDirectory() as out:
            yield (
                f"`fundus explain`, {count}",
                seconds(fundus, "explain", *paths[:count], "--out", out),
            )


def dashboard(paths):
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        data = Path(home, "data")
        data.mkdir()
        for number in range(5000):
            source = paths[number % len(paths)]
            os.symlink(source, data / f"{number}{source.suffix}")
        start = time.perf_counter()
        with serving([*FUNDUS_APP, "--data", data], FUNDUS_CACHE=Path(home, "cache")) as server:
            explore = Explore(browser, server.url)
            page = explore.page
            explore.tiles.first.wait_for()
            yield "command to a gallery of 5,000", time.perf_counter() - start
            explore.shows()
            yield "command to the first map", time.perf_counter() - start

            def until(control, selector, text):
                """From a click to that text, timed within the browser."""
                time.sleep(1)
                return control.evaluate(_CLICK_AND_WAIT, [selector, text]) / 1000

            tiles = [
                until(explore.tiles.nth(n), "[data-state=final]", f"Photograph {n + 1}")
                for n in range(1, 6)
            ]
            yield "a new eye, with Grad-CAM", statistics.median(tiles)
            sides = ["Right (OD)", "Left (OS)"]
            sides = sides if "Left eye" in explore.panes.inner_text() else sides[::-1]
            switches = [
                until(page.get_by_text(side, exact=True), ".panes", f"{side[-4:]}, as you chose")
                for side in sides * 3
            ]
            yield "the other side", statistics.median(switches)
            yield (
                "the gallery's next page",
                until(page.get_by_role("button", name="Next"), ".gallery", "24"),
            )
            for method in ("Occlusion", "SmoothGrad (", "Score-CAM"):
                page.keyboard.press("Escape")
                page.get_by_role("combobox", name="Method").click()
                page.get_by_role("combobox", name="Method").fill(method)
                option, title = page.get_by_role("option", name=method), method.strip(" (")
                yield f"first picture of {title}", until(option, ".panes:has(.heat)", title)
                explore.shows(title)


_CLICK_AND_WAIT = """async (control, [selector, text]) => {
    const hosts = document.getElementsByClassName("stBidiComponentIsolated");
    const roots = () => [...hosts].map(host => host.shadowRoot);
    const start = performance.now();
    control.click();
    while (!roots().some(root => root?.querySelector(selector)?.textContent.includes(text))) {
        if (performance.now() - start > 60000) throw new Error(`${text} never came`);
        await new Promise(resolve => setTimeout(resolve, 10));
    }
    return performance.now() - start;
}"""

if __name__ == "__main__":
    photographs = [entry.path for entry in scan(sys.argv[1]).entries][::7]
    parts = {"dashboard": dashboard, "command": commands, "API": api}
    for name in sys.argv[2:] or parts:
        for job, took in parts[name](photographs):
            print(f"| {name} | {job} | {took:.2f} |", flush=True)
