"""A clinician's whole walk, on made-up patients."""

import csv
import json

import pypdf
import pytest
from driving import FUNDUS_APP, serving
from made_up_patients import write_patients
from playwright.sync_api import expect

from fundus_core.records.store import saved_store

LAPTOP, TABLET = {"width": 1366, "height": 800}, {"width": 820, "height": 1100}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, eye):
    return write_patients(tmp_path_factory.mktemp("patients"), eye)


@pytest.fixture(scope="module")
def server(folder):
    with serving([*FUNDUS_APP, "--data", folder], FUNDUS_PUBLIC="1") as running:
        yield running


def text_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader(pdf).pages).split())


def rows_of(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


def type_in(explore, label, text):
    (box := explore.page.get_by_role("textbox", name=label)).fill(text)
    box.press("Enter")
    box.blur()


def desk_is(explore, state, title=""):
    panes = explore.page.locator(f".panes[data-state={state}][data-is-saved=true]")
    expect(panes).to_contain_text(title)


def fits(explore):
    return explore.page.get_by_test_id("stMain").evaluate("x => x.scrollWidth <= x.clientWidth")


@pytest.mark.parametrize("window", [LAPTOP, pytest.param(TABLET, marks=pytest.mark.long)])
def test_a_patient_is_found_followed_read_and_taught(visit, server, window):
    explore = visit(server, method=None, **window)
    page, keys = explore.page, explore.page.keyboard
    explore.shows("Patient 007, left eye, 2023-03-01")
    explore.says("MD: -1.2 · Site: 01 · Notes: =2+2")
    type_in(explore, "Search", "007")
    expect(explore.tiles).to_have_count(4)
    explore.tiles.nth(1).click()
    explore.shows("2025-03-01")
    explore.says("**drops** <b>missed</b>")
    explore.press("Bookmark")
    page.get_by_role("textbox", name="Caption").fill("A <new> notch")
    explore.press("Add to the list")
    explore.says("It is case 1 of My cases")
    keys.press("Escape")

    explore.go_to("Patient")
    expect(explore.summary).to_contain_text("Over 3.0 years, the score went from")
    expect(explore.summary).to_contain_text("left eye's is thinner")
    right, left = (page.locator(f".st-key-eye-{side}").bounding_box() for side in ("OD", "OS"))
    assert right["x"] < left["x"]
    explore.press("Left eye (OS) over time")
    explore.says("aligned on their vessels")
    page.get_by_role("combobox", name="With", exact=True).select_option(index=1)
    expect(page.locator(".tag")).to_have_text(["2022-03-01", "2023-03-01, 1.0 years"])
    page.get_by_role("button", name="Flicker").click()
    expect(page.locator(".tag").first).to_be_hidden()
    expect(page.locator(".tag").first).to_be_visible()
    assert fits(explore)
    report = text_of(explore.download("Report (PDF)"))
    assert "Over 3.0 years" in report
    assert [
        word for word in ("007", "2025") if word in report + page.url.partition("?")[2][16:]
    ] == []

    explore.go_to("Reading")
    type_in(explore, "Reader", "AB")
    desk_is(explore, "blind", "2025-03-01")
    assert [word for word in ("glaucoma<", "IOP:", "models say") if word in page.content()] == []
    expect(page.locator(".heat, .tile small:text('glaucoma')")).to_have_count(0)
    for key in "6g":
        keys.press(key)
    desk_is(explore, "revealed")
    explore.says("You: glaucoma, at TI.")
    keys.press("a")
    keys.press("c")
    keys.type("-deep notch")
    keys.press("Enter")
    keys.press("Enter")
    desk_is(explore, "blind", "2022-03-01")
    keys.press("s")
    desk_is(explore, "revealed")
    assert fits(explore)
    explore.press("Summary")
    explore.says(
        "You read 2 eyes. The grade matched the models in 1 of 2 and the labels in 1 of 2."
    )
    explore.says("HiResCAM pointed to a marked sector in 1 of 1 eyes")
    first, _ = rows_of(explore.download("Every reading as CSV"))
    assert [first[x] for x in ("patient", "sectors", "verdict", "note", "MD", "Site")] == [
        *("007", "TI", "agree", "'-deep notch", "-6.4", "02")
    ]

    explore.go_to("Teaching")
    explore.says("Case 1 of 1")
    expect(page.get_by_text("A <new> notch")).to_have_count(0)
    page.locator(".words").click()
    keys.press("Space")
    explore.says("A <new> notch")
    assert "A <new> notch" in text_of(explore.download("Slides (PDF)"))
    assert fits(explore)

    explore.go_to("Explore")
    explore.press("Hide identities and diagnoses")
    expect(explore.tiles).to_have_text(["1", "2", "3", "4", "5"])
    explore.shows("Photograph 3")
    shown = page.locator("body").inner_text() + explore.panes.inner_text()
    assert [word for word in ("007", "2022", "IOP", "labelled", "patients") if word in shown] == []


@pytest.mark.long
def test_corrections_outlast_a_tab_and_a_renamed_file_and_reach_no_stranger(visit, server, folder):
    explore = visit(server)
    explore.shows("Left eye (OS), from the dataset")
    other_tab = visit(server, beside=explore)
    other_tab.shows("Left eye")
    explore.press("right eye")
    explore.shows("Right eye (OD), as you chose")
    other_tab.press("Whole photograph")
    other_tab.shows("Right eye (OD), as you chose")
    expect(other_tab.panes.locator("img")).to_be_visible()

    stranger = visit(server, secret=None)
    stranger.shows("Left eye (OS), from the dataset")
    assert [
        word for word in ("Patient 007", "IOP", "Search") if word in stranger.page.content()
    ] == []
    expect(stranger.tiles.first).to_have_text("1 glaucoma")

    renamed = (folder / "a.jpg").rename(folder / "0.jpg")
    try:
        later = visit(server, "?records=true")
        later.shows("Right eye (OD), as you chose")
        (record,) = json.loads(later.download("Export").read_bytes())["records"]
        assert (record["kind"], record["value"]) == ("side", "OD")
        later.press("I want to delete them for good")
        later.press("Delete")
        later.shows("Left eye")
        assert saved_store().all() == []
    finally:
        renamed.rename(folder / "a.jpg")


@pytest.mark.long
def test_two_uploads_are_compared_and_leave_nothing_on_disk(visit, server, folder):
    explore = visit(server, "Patient", secret=None)
    explore.upload(folder / "c.jpg", folder / "e.jpg")
    explore.says("No other photograph is known")
    explore.press("Compare with any other photograph")
    explore.says("Now choose")
    explore.tiles.nth(1).click()
    explore.says("Registration failed for Upload 2")
    explore.go_to("Reading")
    type_in(explore, "Reader", "AB")
    desk_is(explore, "blind")
    explore.says("is not saved to disk")
    explore.page.keyboard.press("n")
    explore.says("these are forgotten with the uploads: 1 reading")
    assert not saved_store().file.exists()
