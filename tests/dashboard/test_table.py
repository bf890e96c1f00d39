"""Explore's table of all eyes."""

import csv

import pytest
from driving import FUNDUS_APP, serving
from playwright.sync_api import expect
from support import round_mask, write

from fundus_core.anatomy.frame import Frame
from fundus_core.dashboard.explore.table import HEADINGS
from fundus_core.text.predictions import score_text

TABLE = "?table=true&method=grad"


@pytest.fixture(scope="module")
def server(tmp_path_factory, eye):
    """The first eye's rim is thinnest at 145°, where the schemes part. The second's side is in doubt."""
    folder = tmp_path_factory.mktemp("table")
    crop = Frame.at(eye.outlines.center, 310, 200).cut(eye.photograph.pixels)
    write(folder / "a.png", crop)
    write(folder / "b.png", crop // 2 + crop[:, ::-1] // 2)
    write(folder / "c.jpg", "notes")
    write(folder / "masks/disc.png", round_mask((200, 200), (100, 100), 60))
    write(folder / "masks/cup.png", round_mask((200, 200), (80, 86), 25))
    masks = "masks/disc.png,masks/cup.png"
    write(
        folder / "labels.csv",
        f"file,diagnosis,eye,disc mask,cup mask\na.png,1,OS,{masks}\nb.png,0,,,",
    )
    with serving([*FUNDUS_APP, "--data", folder]) as running:
        yield running


def on_screen(explore):
    headings, *rows = explore.page.locator(".st-key-batch tr").evaluate_all(
        "rows => rows.map(row => [...row.children].map(cell => cell.textContent))"
    )
    return [dict(zip(headings, row, strict=True)) for row in rows]


@pytest.mark.long
def test_the_file_has_the_screens_cells_in_the_screens_order(visit, server):
    explore = visit(server, TABLE)
    table = explore.page.locator(".st-key-batch")
    expect(table.get_by_role("button", name="Table as CSV")).to_be_enabled()
    expect(table.locator("tbody tr").first.get_by_text("NS", exact=True)).to_be_visible()
    explore.pick("Sectors", "Garway")
    expect(table.locator("tbody tr").first.get_by_text("N", exact=True)).to_be_visible()
    for order in ("ascending", "descending"):
        table.get_by_role("button", name="Label").click()
        expect(table.locator(f"[aria-sort={order}]")).to_have_text("Label")
    explore.page.reload()
    expect(table.locator("tbody th")).to_have_text(["2", "1", "3"])
    expect(table.get_by_role("button", name="Table as CSV")).to_be_enabled()

    saved = list(
        csv.DictReader(explore.download("Table as CSV").read_text("utf-8-sig").splitlines())
    )
    formats = {"p_glaucoma": score_text, "vcdr": "{:.2f}".format}
    formats |= {f"share_{quadrant}": "{:.0%}".format for quadrant in "SNIT"}
    shown = on_screen(explore)
    assert list(shown[0]) == [x for x, name in HEADINGS.items() if any(row[name] for row in saved)]
    assert {"Evidence", "Thinnest rim", "Note"} <= shown[0].keys()
    for cells, row in zip(shown, saved, strict=True):
        row |= {
            name: write_out(float(row[name])) for name, write_out in formats.items() if row[name]
        }
        assert cells == {heading: row[HEADINGS[heading]] for heading in cells}
        expect(table).to_contain_text(row["caution"])
    assert saved[0]["note"] == saved[0]["eye_question"] != ""
    assert (saved[1]["thinnest_rim"], saved[1]["scheme"]) == ("N", "garway-heath")
    assert "not a JPEG" in saved[2]["note"]
    explore.page.go_back()
    expect(table.locator("tbody th")).to_have_text(["1", "2", "3"])


@pytest.mark.long
def test_the_marked_row_is_the_open_eye(visit, server):
    explore = visit(server, TABLE)
    rows = explore.page.locator(".st-key-batch tbody tr")
    marked = explore.page.locator(".st-key-batch [aria-current] th")
    expect(marked).to_have_text("1")
    for _ in range(2):
        rows.nth(1).locator("td").first.click()
        explore.shows("Photograph 2")
        expect(marked).to_have_text("2")
        explore.tiles.first.click()
        explore.shows("Photograph 1")
        expect(marked).to_have_text("1")
    explore.page.go_back()
    expect(marked).to_have_text("2")
