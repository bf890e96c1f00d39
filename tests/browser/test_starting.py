"""The ways of starting the dashboard, with no data folder."""

import re
import subprocess
import sys

from dashboard import FUNDUS_APP, serving
from mirror import serving_mirror
from playwright.sync_api import expect
from support import RETINA, write

from fundus_core.locations import ROOT


def test_streamlit_run_shows_the_sample_and_gets_a_folder_or_a_dataset(visit, tmp_path):
    write(tmp_path / "mine/normal.jpg", RETINA.read_bytes())
    command = [sys.executable, "-m", "streamlit", "run", "app.py"]
    with (
        serving_mirror() as mirror,
        serving(command, ROOT, FUNDUS_MIRROR=mirror.url, XDG_DATA_HOME=tmp_path) as server,
    ):
        explore = visit(server)
        explore.shows("Sample", "Grad-CAM")
        assert {c.laddr.ip for c in server.process.net_connections()} == {"127.0.0.1"}

        folder = explore.page.get_by_role("textbox", name="Open a folder")
        folder.fill(f'"{tmp_path / "mine"}"')
        folder.press("Enter")
        explore.shows("Photograph 1")

        labels = b"Image Name,Label\n1_0.jpg,GON-\n"
        mirror.offer_hygd({"Labels.csv": labels, "Images/1_0.jpg": RETINA.read_bytes()})
        explore.press("Get an open dataset")
        explore.says("under the terms at")
        explore.press("Download and open")
        explore.shows("Photograph 1 · labelled normal")


def test_an_installed_wheel_serves_visitors_outside_the_checkout(visit, tmp_path):
    site = tmp_path / "site"
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--target",
        site,
        ROOT,
    ]
    subprocess.run(install, check=True)
    assert (site / "fundus_core/_bundle/.streamlit/config.toml").is_file()
    command = [site / "bin/fundus", "app", "--serve-as", "localhost"]
    with serving(command, tmp_path, PYTHONPATH=site) as server:
        explore = visit(server)
        explore.shows("Sample", "Grad-CAM")
        assert server.process.children()[0].environ()["PYTHONPATH"].startswith(str(site))
        expect(explore.tiles).to_have_count(1)
        expect(explore.page.get_by_text(re.compile("Open a folder|open dataset"))).to_have_count(0)


def test_without_weights_the_page_says_how_to_supply_them(visit, tmp_path):
    empty = {"HF_HUB_CACHE": tmp_path, "FUNDUS_WEIGHTS": tmp_path, "FUNDUS_CACHE": tmp_path}
    with serving(FUNDUS_APP, HF_HUB_OFFLINE=1, **empty) as server:
        explore = visit(server)
        explore.says("start again with FUNDUS_WEIGHTS set to that folder")
        explore.shows("Outlines by a model", states=["no map"])
