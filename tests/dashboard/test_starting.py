"""The ways of starting the dashboard, with no data folder."""

import os
import re
import subprocess
import sys

import pytest
from driving import FUNDUS_APP, serving
from playwright.sync_api import expect
from support import RETINA, write

from fundus_core.locations import ROOT


@pytest.mark.long
def test_streamlit_run_shows_the_sample_and_gets_a_folder(visit, tmp_path):
    write(tmp_path / "mine/normal.jpg", RETINA.read_bytes())
    command = [sys.executable, "-m", "streamlit", "run", "app.py"]
    with serving(command, ROOT) as server:
        explore = visit(server)
        explore.shows("Inferior notch", "Grad-CAM")
        assert {c.laddr.ip for c in server.process.net_connections()} == {"127.0.0.1"}

        folder = explore.page.get_by_role("textbox", name="Open a folder")
        folder.fill(f'"{tmp_path / "mine"}"')
        folder.press("Enter")
        explore.shows("Photograph 1")


def pip(*arguments):
    command = [sys.executable, "-m", "pip", *map(str, arguments), "--quiet", "--no-deps"]
    subprocess.run(command, check=True)


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_an_installed_wheel_serves_visitors_and_writes_nothing_into_itself(visit, tmp_path):
    pip("wheel", ROOT, "--wheel-dir", tmp_path)
    pip("install", *tmp_path.glob("*.whl"), "--target", site := tmp_path / "site")
    installed = files_in(site)
    assert site / "fundus_core/_bundle/.streamlit/config.toml" in installed
    command = [site / "bin/fundus", "app", "--serve-as", "localhost"]
    with serving(command, tmp_path, PYTHONPATH=site) as server:
        explore = visit(server, method=None)
        explore.shows("Inferior notch", "HiResCAM · All twenty")
        explore.says("notches planted in test eyes")
        assert server.process.children()[0].environ()["PYTHONPATH"].startswith(str(site))
        expect(explore.tiles).to_have_count(4)
        expect(explore.page.get_by_text(re.compile("Open a folder|open dataset"))).to_have_count(0)
        pages = {
            "Analysis": "The shipped study has",
            "Models": "On 146 eyes",
            "Compare": "Causal tests",
        }
        for page, text in pages.items():
            explore.go_to(page)
            explore.says(text)
    assert files_in(site) == installed


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
@pytest.mark.long
def test_an_installation_from_git_explains(tmp_path):
    pip("install", f"git+{ROOT.as_uri()}", "--target", site := tmp_path / "site")
    installed, environment = files_in(site), os.environ | {"PYTHONPATH": str(site)}
    command = [site / "bin/fundus", "explain", RETINA, "--out", "maps"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert len(list(tmp_path.glob("maps/*/ensemble_hirescam.*"))) == 2
    assert files_in(site) == installed


@pytest.mark.long
def test_without_weights_the_page_says_how_to_supply_them(visit, tmp_path):
    empty = {"HF_HUB_CACHE": tmp_path, "FUNDUS_WEIGHTS": tmp_path, "FUNDUS_CACHE": tmp_path}
    with serving(FUNDUS_APP, HF_HUB_OFFLINE=1, **empty) as server:
        explore = visit(server, method=None)
        explore.says("start again with FUNDUS_WEIGHTS set to that folder")
        explore.shows("Outlines by a model", states=["no map"])
