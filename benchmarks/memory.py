"""The dashboard's memory after a visitor has used all twenty models.

usage: python benchmarks/memory.py
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from driving import FUNDUS_APP, Explore, chromium, serving

from fundus_core.models.catalogue import select_models

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as cache,
        chromium() as browser,
        serving(FUNDUS_APP, FUNDUS_CACHE=cache) as server,
    ):
        explore = Explore(browser, f"{server.url}?smoothgrad.samples=8&occlusion.squares=4")
        explore.says("How the models vote")
        explore.pick("Method", "Gradient (")
        for model in select_models("all"):
            explore.pick("Model", model.title)
            explore.shows(f"Gradient · {model.title}")
            for method in ("SmoothGrad", "Occlusion", "Gradient") if model.fold == 5 else ():
                explore.pick("Method", f"{method} (")
                explore.shows(f"{method} · {model.title}")
        for process in (server.process, *server.process.children()):
            name = "Server" if process == server.process else "Worker"
            print(f"{name}: {process.memory_info().rss / 1e9:.2f} GB resident")
