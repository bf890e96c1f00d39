"""Start the dashboard, and drive it as a user does."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TextIO

import psutil
from playwright.sync_api import expect, sync_playwright

PATIENCE = int(os.environ.get("TEST_PATIENCE_MS", "120000"))
FUNDUS_APP = [sys.executable, "-m", "fundus_core", "app"]
SECRET = "known-only-to-the-tests"
expect.set_options(timeout=PATIENCE)


@dataclass
class Server:
    url: str
    process: psutil.Process
    output: TextIO | None


@contextmanager
def serving(command, cwd=None, stdout=None, **settings):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    usual = {"FUNDUS_SECRET": SECRET, "FUNDUS_PUBLIC": "", "STREAMLIT_SERVER_HEADLESS": "true"}
    settings = usual | settings | {"STREAMLIT_SERVER_PORT": port}
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    command = list(map(str, command))
    with subprocess.Popen(command, cwd=cwd, env=environment, stdout=stdout, text=True) as process:
        try:
            deadline = time.monotonic() + PATIENCE / 1000
            while not _listens(port):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)
            yield Server(f"http://localhost:{port}/", psutil.Process(process.pid), process.stdout)
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium():
    names = ("chromium-headless-shell", "chromium", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        # An emulated GPU would take twice the processor's time.
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        yield browser
        browser.close()


class Explore:
    """The Explore page, in a browser profile of its own, or in a tab `beside` another.

    It comes by the link with the secret. With `secret=None` it is a stranger.
    """

    def __init__(
        self, browser, url, width=1440, height=1000, beside=None, secret=SECRET, **options
    ):
        window = {"width": width, "height": height}
        self.context = beside.context if beside else browser.new_context(viewport=window, **options)
        self.context.set_default_timeout(PATIENCE)
        self.page = self.context.new_page()
        self.requested, self.script_errors = [], []
        self.page.on("request", lambda request: self.requested.append(request.url))
        self.page.on("pageerror", lambda error: self.script_errors.append(error))
        if secret and not beside:
            self.page.goto(f"{url}{'&' if '?' in url else '?'}secret={secret}")
            self.page.wait_for_url(lambda address: "secret=" not in address)
        else:
            self.page.goto(url)
        self.panes = self.page.locator(".panes")
        self.summary = self.page.locator(".st-key-summary")
        self.tiles = self.page.locator(".tile")

    def shows(self, *texts, states=("final", "estimate")):
        """Wait for a map in one of those states, with those words on or under its pictures."""
        panes = self.page.locator(", ".join(f".panes[data-state='{state}']" for state in states))
        for text in texts:
            panes = panes.filter(has_text=text)
        expect(panes).to_be_visible()
        if "final" in states:
            expect(self.page.get_by_test_id("stApp")).to_have_attribute(
                "data-test-script-state", "notRunning"
            )

    def is_at_rest(self):
        """Wait until the page is drawn, and awaits nothing but the evidence on its map."""
        self.page.locator(".st-key-masthead").wait_for()
        self.page.wait_for_function(
            """() => document.querySelector("[data-test-script-state=notRunning]") &&
                [...document.querySelectorAll("[data-testid=stProgress], [data-testid=stSkeleton]")]
                    .every(waiting => waiting.textContent.includes("Asking all"))"""
        )

    def address(self):
        """Give the part of the address that another visit can be opened with."""
        return self.page.evaluate("location.pathname.slice(1) + location.search")

    def says(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def pick(self, label, option):
        box = self.page.get_by_role("combobox", name=label)
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()

    def press(self, text):
        self.page.get_by_text(text, exact=True).locator("visible=true").first.click()

    def go_to(self, page):
        self.page.get_by_role("link", name=page).click()

    def download(self, label):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=label).first.click()
        return download.value.path()

    def has_maps(self, count):
        """Wait until that many maps of a grid are finished, and no other is under way."""
        states = ("final", "estimate", "empty")
        finished = ", ".join(f".grid [data-state={state}]" for state in states)
        expect(self.page.locator(finished)).to_have_count(count)
        expect(self.page.locator(".grid [data-state]")).to_have_count(count)

    def upload(self, *paths):
        self.page.locator(".st-key-uploader input[type=file]").set_input_files(paths)

    def shows_scores(self, scores):
        wanted = [scores.smoothed.regions, scores.paper.regions, scores.chance]
        self.page.wait_for_function(
            """wanted => document.querySelector(".st-key-bars .js-plotly-plot")?.data?.every(
                (trace, i) => trace.y.every((y, k) => Math.abs(y - wanted[i][k]) < 0.002))""",
            arg=[list(shares.values()) for shares in wanted],
        )

    def drag(self, target, right, down):
        box = target.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + right, y + down, steps=4)
        self.page.mouse.up()

    def swipe(self, target, right, down, beside=(0, 0)):
        """Drag a finger from the target's centre, or from that many pixels beside it."""
        box, screen = target.bounding_box(), self.context.new_cdp_session(self.page)
        x, y = box["x"] + box["width"] / 2 + beside[0], box["y"] + box["height"] / 2 + beside[1]
        for kind, share in [("touchStart", 0), *(("touchMove", n / 6) for n in range(1, 7))]:
            at = {"x": x + share * right, "y": y + share * down}
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [at]})
        self.page.wait_for_timeout(200)  # a finger that rests before it lifts flings nothing
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
