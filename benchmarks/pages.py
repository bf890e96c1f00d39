"""Time the dashboard in Chromium, which shares the cores. Run it on an idle machine.

usage: python benchmarks/pages.py FOLDER [PART...]

FOLDER holds at least 350 whole photographs, of which every seventh is used. Times are taken within
the browser, from a click or key to the picture that answers it.
"""

import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from driving import FUNDUS_APP, Explore, chromium, serving
from made_up import made_up_study
from playwright.sync_api import expect

from fundus_core.datasets.scan import scan
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.saliency.registry import select_methods

_WATCH = """([selector, text]) => {
    const hosts = document.getElementsByClassName("stBidiComponentIsolated");
    const found = () => [document, ...[...hosts].map(host => host.shadowRoot)]
        .map(root => root?.querySelector(selector)).find(Boolean);
    const before = found()?.outerHTML;
    let start;
    for (const kind of ["pointerup", "keydown"])
        addEventListener(kind, event => (start ??= event.timeStamp), { capture: true, once: true });
    window.took = (async () => {
        while (!(start && found()?.textContent.includes(text) && found().outerHTML !== before)) {
            if (performance.now() - start > 60000) throw new Error(`${text} never came`);
            await new Promise(resolve => setTimeout(resolve, 10));
        }
        return (performance.now() - start) / 1000;
    })();
}"""
_FINAL, _PICTURE = ".panes[data-state=final]", ".panes:has(.heat)"

_TABS = {
    "Sanity checks": "Against a twin",
    "Sectors": "on the thinnest rim",
    "Thresholds": "At 90%",
}


def watch(explore, action, selector, text=""):
    """Act, and time until that element has changed and holds the text."""
    explore.page.evaluate(_WATCH, [selector, text])
    action()


def until(explore, *watched):
    time.sleep(1)
    watch(explore, *watched)
    return explore.page.evaluate("window.took")


def option(explore, label, name):
    box = explore.page.get_by_role("combobox", name=label)
    box.click()
    box.fill(name)
    return explore.page.get_by_role("option", name=name).first.click


def at_rest(explore):
    checks = explore.page.locator(".st-key-reliability")
    expect(checks).to_contain_text("Report (PDF)")
    expect(checks).not_to_contain_text("not every check is in")
    explore.shows()


@contextmanager
def started(paths, *options):
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        (data := Path(home, "data")).mkdir()
        for number in range(5000):
            source = paths[number % len(paths)]
            (data / f"{number:04}{source.suffix}").symlink_to(source)
        start, command = time.perf_counter(), [*FUNDUS_APP, "--data", data, *options]
        with serving(command, FUNDUS_CACHE=Path(home, "cache")) as server:
            yield browser, server.url, lambda: time.perf_counter() - start


def one_visitor(paths):
    with started(paths) as (browser, url, since_command):
        explore = Explore(browser, url)
        explore.tiles.first.wait_for()
        yield "From the command to a gallery of 5,000", since_command()
        explore.shows()
        yield "From the command to the first map", since_command()
        at_rest(explore)
        page, median = explore.page, statistics.median

        def new_eye(n):
            return until(explore, explore.tiles.nth(n).click, _FINAL, f"Photograph {n + 1}")

        def picked(label, name, selector=_FINAL, text=None):
            wanted = name.strip(" (") if text is None else text
            return until(explore, option(explore, label, name), selector, wanted)

        # Out of order, so that none was prepared while idle.
        yield "A new eye, the default view", median(map(new_eye, (10, 8, 6, 4, 2)))
        at_rest(explore)
        picked("Method", "Grad-CAM (")
        yield "A new eye, Grad-CAM", median(map(new_eye, (10, 8, 6, 4, 2)))
        at_rest(explore)
        for name in ("Opacity", "Threshold"):
            (slider := page.get_by_role("slider", name=name)).focus()
            keys = [lambda s=slider, k=key: s.press(k) for key in ("ArrowLeft", "ArrowRight") * 3]
            yield name, median(until(explore, key, _FINAL) for key in keys)
        yield "Scheme", median(picked("Sectors", x, text="") for x in ("Garway", "90/40") * 3)
        sides = {"right eye": "(OD), as you", "left eye": "(OS), as you"}
        names = [*sides] if "Left eye" in explore.panes.inner_text() else [*sides][::-1]
        clicks = {sides[x]: page.get_by_text(x, exact=True).click for x in names}
        yield "Side", median(until(explore, clicks[x], _FINAL, x) for x in [*clicks] * 3)
        yield (
            "A computed map",
            median(picked("Method", x) for x in ("Gradient (", "Grad-CAM (") * 3),
        )
        picked("Method", "Gradient (")
        yield "A new eye, Gradient", median(map(new_eye, (9, 7, 5)))
        yield "A new fold, Gradient", median(picked("Model", f"ResNet50, fold {n}") for n in (5, 4))
        for title in ("VGG19", "InceptionV3", "Xception"):
            yield f"The first Gradient of {title}", picked("Model", f"{title}, fold 1")
        picked("Model", "ResNet50, fold 1")
        for method in ("Occlusion", "SmoothGrad (", "Integrated", "Score-CAM"):
            yield f"The first picture of {method.strip(' (')}", picked("Method", method, _PICTURE)
            at_rest(explore)


def compare(paths):
    with started(paths) as (browser, url, _):
        at_rest(explore := Explore(browser, f"{url}?method=gradcam"))
        start = time.perf_counter()
        explore.go_to("Compare")
        explore.has_maps(9)
        yield "Compare: every method", time.perf_counter() - start
        for tab, maps in {"Every model": 20, "Sanity checks": 9}.items():
            start = time.perf_counter()
            explore.press(tab)
            explore.has_maps(maps)
            yield f"Compare: {tab.lower()}, Grad-CAM", time.perf_counter() - start
        start = time.perf_counter()
        explore.press("Causal tests")
        explore.says("random orders in both tests")
        yield "Compare: causal tests", time.perf_counter() - start
        explore.go_to("Explore")
        at_rest(explore)
        start = time.perf_counter()
        explore.download("Report (PDF)")
        yield "The PDF report", time.perf_counter() - start


def what_if(paths):
    """Each press of the key makes an edit that is new."""
    with started(paths) as (browser, url, _):
        for model in ("ensemble", "resnet50-1"):
            at_rest(explore := Explore(browser, f"{url}?whatif=true&model={model}"))
            slider = explore.page.get_by_role("slider", name="All round")
            shown = {
                "picture": (".picture:has([data-place])", ""),
                "score": (".st-key-edited-score:has(strong)", ""),
                "map": (_FINAL, "simulated"),
            }
            for name, watched in shown.items():
                took = []
                for _ in range(5):
                    took.append(until(explore, lambda s=slider: s.press("ArrowRight"), *watched))
                    at_rest(explore)
                yield f"What if, {model}: the {name}", statistics.median(took)


def five_visitors(paths):
    """All click a new eye at once."""
    with started(paths) as (browser, url, _):
        visitors = [Explore(browser, f"{url}?scorecam.masks=all") for _ in range(5)]
        methods = ("Score-CAM", "SmoothGrad (", "Integrated", "Occlusion", "Grad-CAM (")
        for explore, method in zip(visitors, methods, strict=True):
            explore.shows()
            explore.pick("Method", method)
        for explore, method in zip(visitors, methods, strict=True):
            explore.page.locator(_PICTURE).filter(has_text=method.strip(" (")).wait_for()
        for n, explore in enumerate(visitors, 1):
            watch(explore, explore.tiles.nth(2 * n).click, _PICTURE, f"Photograph {2 * n + 1}")
        slowest = max(explore.page.evaluate("window.took") for explore in visitors)
        yield "Five visitors, one with exact Score-CAM: the last first picture", slowest


def analysis(paths):
    with tempfile.TemporaryDirectory() as large:
        methods = [method.id for method in select_methods("all")]
        made_up_study(Path(large), 1500, list(ARCHITECTURES), 5, methods)
        for title, options in {"shipped": [], "made-up, 1,500 eyes": ["--study", large]}.items():
            with started(paths, *options) as (browser, url, _):
                at_rest(explore := Explore(browser, url))
                chart, page = "[data-testid=stTabs] .js-plotly-plot", explore.page
                link = page.get_by_role("link", name="Analysis")
                took = until(explore, link.click, "[data-testid=stTabs]", "study has")
                yield f"Analysis, {title}: opening", took
                page.get_by_role("tab", name="Agreement").click()
                for click, job in {"Right": "a filter", "Divided by area": "another score"}.items():
                    action = page.get_by_text(click, exact=True).click
                    yield (
                        f"Analysis, {title}: {job}",
                        until(explore, action, f"{chart} .scatterlayer"),
                    )
                for tab, last_words in _TABS.items():
                    action = page.get_by_role("tab", name=tab).click
                    took = until(explore, action, "[data-testid=stTabs]", last_words)
                    yield f"Analysis, {title}: {tab}", took


if __name__ == "__main__":
    photographs = [entry.path for entry in scan(sys.argv[1]).entries][::7]
    parts = {
        part.__name__: part for part in (one_visitor, compare, what_if, five_visitors, analysis)
    }
    for name in sys.argv[2:] or parts:
        for job, took in parts[name](photographs):
            print(f"| {job} | {took:.2f} |", flush=True)
