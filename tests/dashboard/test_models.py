"""The Models page, with a user's own model, bad files, a saved evaluation and a messy folder."""

import csv
import json
import re

import pytest
from driving import FUNDUS_APP, serving
from messy_folder import make_messy
from playwright.sync_api import expect
from support import copied, write

from fundus_core.locations import SHIPPED_MODELS

CHECK = "Models?view=Check+on+my+camera"


@pytest.fixture(scope="module")
def server(clinic, flat, tmp_path_factory):
    models, data = tmp_path_factory.mktemp("models"), tmp_path_factory.mktemp("data")
    copied(flat, models / "mine.keras")
    write(models / "PRIVATE.keras", "no model")
    stored = json.loads((SHIPPED_MODELS / "classifiers.evaluation.json").read_bytes())
    stored["eyes"] = [eye for eye in stored["eyes"] if eye["dataset"] == "RIM-ONE DL"][::2]
    write(models / "PRIVATE.evaluation.json", json.dumps(stored))
    folder = make_messy(clinic, data / "CLINIC")
    with serving(FUNDUS_APP, FUNDUS_MODELS=models, FUNDUS_DATA=folder, FUNDUS_PUBLIC=1) as started:
        yield started


def downloaded_table(explore):
    """Give the CSV's rows, once they are found to be the screen's, in the screen's order."""
    text = explore.download("Table as CSV").read_text("utf-8-sig")
    header, *rows = csv.reader(text.splitlines())
    headings, *lines = explore.page.locator(".list tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    assert headings == header[:-2]
    assert lines == [
        [f"{float(x):.3f}" if re.fullmatch(r"[\d.]+", x) else x for x in row[:-2]] for row in rows
    ]
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.long
def test_the_view_is_in_the_address_and_the_csv_is_the_screens(visit, server):
    explore = visit(server, "Models")
    explore.says("The model PRIVATE.keras is left out")
    explore.says("On 146 eyes of RIM-ONE DL")
    explore.pick("Test set", "Yours: PRIVATE, RIM-ONE DL")
    explore.says("On 73 eyes of RIM-ONE DL")
    explore.page.reload()
    explore.says("On 73 eyes of RIM-ONE DL")
    assert "PRIVATE" not in explore.page.url
    expect(explore.page.locator(".list td").first).to_be_visible()
    last = downloaded_table(explore)[-1]
    assert (last["Model"], last["Test set"]) == ("Together", "Yours: PRIVATE, RIM-ONE DL")
    explore.says(f"The AUC is {float(last['AUC']):.3f} ({last['95% interval']})")
    explore.press("Brier score")
    explore.page.locator(".list th[aria-sort]").wait_for()
    explore.page.reload()
    expect(explore.page.locator(".list th[aria-sort]")).to_have_text("Brier score")
    errors = [float(row["Brier score"]) for row in downloaded_table(explore)]
    assert errors == sorted(errors)
    explore.page.go_back()
    expect(explore.page.locator(".list th[aria-sort]")).to_have_count(0)

    explore.press("Controls")
    explore.says("the controls' AUC runs from")
    expect(explore.page.locator(".list tbody th").first).to_contain_text("shuffled")
    assert len(downloaded_table(explore)) == 24
    explore.page.go_back()
    explore.says("On 73 eyes of RIM-ONE DL")
    explore.page.go_back()
    explore.says("On 146 eyes of RIM-ONE DL")


@pytest.mark.long
def test_the_check_names_the_folder_and_files_to_the_owner_only(visit, server):
    owner = visit(server, CHECK)
    owner.says("On 4 eyes, 2 of them with glaucoma, the 20 models together")
    owner.says(re.compile("Open folder: .*CLINIC"))
    owner.press("Refused files and copies (5)")
    owner.says("normal/4.png: It is the same picture as glaucoma/4.png")
    owner.says("normal/broken.png: ")
    owner.pick("Models to check", "mine.keras")
    owner.says("On 4 eyes, 2 of them with glaucoma, the model finds")

    other = visit(server, f"{CHECK}&left-out=true", secret=None)
    other.says("Photographs that count: 4 of 9.")
    other.says("On 4 eyes")
    assert "CLINIC" not in other.download("Table as CSV").read_text("utf-8-sig")
    assert [x for x in ("CLINIC", "broken", "4.png") if x in other.page.content()] == []
