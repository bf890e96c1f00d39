"""Who gets in."""

import os
import re
import stat
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlparse

import pytest
from driving import FUNDUS_APP, SECRET, serving
from made_up import made_up_study
from playwright.sync_api import expect
from support import RETINA, copied, write

from fundus_core.locations import ROOT

STREAMLIT_RUN = [sys.executable, "-m", "streamlit", "run", "app.py"]
HOW_TO_GET_IN = "open the link that the dashboard printed"
OWNERS_ONLY = re.compile("Open a folder|Open a study|open dataset|File names")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Its photographs are empty files, which need no network."""
    home = tmp_path_factory.mktemp("private")
    for name in ("a", "b", "c"):
        write(home / f"data/{name}.jpg", b"")
    made_up_study(home / "study", eyes=2)
    return home


@pytest.fixture(scope="module")
def server(home):
    with serving([*FUNDUS_APP, "--data", home / "data", "--study", home / "study"]) as running:
        yield running


def sees_the_folder(explore):
    expect(explore.tiles).to_have_count(3)
    expect(explore.page.get_by_text(HOW_TO_GET_IN)).to_have_count(0)


def is_kept_out(explore):
    explore.says(HOW_TO_GET_IN)
    expect(explore.tiles).to_contain_text(["notch", "notch", "cupping", "Sample"])
    expect(explore.page.get_by_text(OWNERS_ONLY)).to_have_count(0)


@pytest.mark.parametrize("secret", [None, "a-guess", "%C3%A4"])
def test_without_the_secret_there_is_no_folder_and_no_study(visit, server, secret):
    is_kept_out(stranger := visit(server, secret=secret))
    stranger.go_to("Analysis")
    stranger.says("The shipped study has")
    expect(stranger.page.get_by_text(OWNERS_ONLY)).to_have_count(0)


def test_a_stranger_can_upload(visit, server):
    stranger = visit(server, secret=None)
    stranger.shows("Inferior notch")
    stranger.upload(RETINA)
    stranger.shows("Upload 1")


def test_the_secret_leaves_the_address_and_stays_with_the_browser(visit, server):
    sees_the_folder(owner := visit(server, "Compare?compared=Every+model"))
    owner.says("Open a folder")
    assert "compared=Every+model" in owner.page.url
    history = owner.context.new_cdp_session(owner.page).send("Page.getNavigationHistory")
    assert not any(SECRET in entry["url"] for entry in history["entries"])
    assert SECRET not in owner.page.content() + str(owner.context.cookies())

    owner.tiles.nth(1).click()
    owner.page.wait_for_url("**eye=*")
    copied = visit(server, owner.address(), secret=None)
    is_kept_out(copied)
    copied.says("This photograph is not here")
    owner.page.reload()
    sees_the_folder(owner)
    sees_the_folder(visit(server, "?secret=of-an-earlier-run", beside=owner))
    owner.go_to("Analysis")
    owner.says("This study has")


@pytest.mark.parametrize("public", [False, True])
def test_a_served_folder_needs_the_link_or_public_and_shows_no_names(visit, home, public):
    options = ["--data", home / "data", "--serve-as", "localhost", *["--public"] * public]
    with serving([*FUNDUS_APP, *options]) as server:
        sees_the_folder(invited := visit(server))
        (sees_the_folder if public else is_kept_out)(stranger := visit(server, secret=None))
        for explore in (invited, stranger):
            expect(explore.page.get_by_text(OWNERS_ONLY)).to_have_count(0)


@pytest.mark.parametrize("command", [FUNDUS_APP, STREAMLIT_RUN], ids=["fundus", "streamlit"])
@pytest.mark.long
def test_the_link_is_printed_and_opened_but_is_on_no_command_line(visit, home, tmp_path, command):
    opened = tmp_path / "opened"
    for opener in ("xdg-open", "open"):
        write(tmp_path / opener, f'#!/bin/sh\necho "$@" >> {opened}').chmod(0o700)
    settings = {
        "FUNDUS_SECRET": "",
        "FUNDUS_DATA": home / "data",
        "STREAMLIT_SERVER_HEADLESS": "false",
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
        "TMPDIR": tmp_path,
    }
    with serving(command, ROOT, subprocess.PIPE, **settings) as server:
        is_kept_out(explore := visit(server, secret=None))
        link = next(line.strip() for line in server.output if "?secret=" in line)
        while not (opened.exists() and (files := re.findall("file:.*\n", opened.read_text()))):
            time.sleep(0.05)
        secret = link.removeprefix(f"{server.url}?secret=")
        assert len(secret) == 32
        assert secret not in opened.read_text() + str(server.process.cmdline())
        (redirect,) = map(str.strip, files)
        assert stat.S_IMODE(Path(urlparse(redirect).path).parent.stat().st_mode) == 0o700

        sees_the_folder(visit(server, secret=secret))
        explore.page.goto(redirect)
        sees_the_folder(explore)
        explore.requested.remove(redirect)


def test_a_short_secret_is_refused():
    environment = os.environ | {"FUNDUS_SECRET": "1234"}
    run = subprocess.run(FUNDUS_APP, env=environment, capture_output=True, text=True)
    assert (run.returncode, "at least 16 characters" in run.stderr) == (2, True)


def test_own_models_are_as_private_as_the_folder(visit, home, flat, tmp_path):
    copied(flat, tmp_path / "mine.keras")
    with serving(FUNDUS_APP, FUNDUS_DATA=home / "data", FUNDUS_MODELS=tmp_path) as server:
        for secret, count in {SECRET: 1, None: 0}.items():
            for page in ("?eye=none", "Models"):
                explore = visit(server, page, secret=secret)
                if page == "Models":
                    explore.press("Model cards")
                (box := explore.page.get_by_role("combobox", name="Model")).click()
                box.fill("mine")
                explore.says("mine.keras" if count else "No results")
                expect(explore.page.get_by_role("option", name="mine.keras")).to_have_count(count)
