"""Assigning a table's columns on the page."""

import pytest
from driving import FUNDUS_APP, serving
from playwright.sync_api import expect
from support import RETINA, write

FORM = "Assign the table's columns"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for name in "ab":
        write(home / f"data/{name}.jpg", RETINA.read_bytes())
    write(home / "data/PRIVATE.csv", "File,**Outcome**,Eye\na,glaucoma,PRIVATE\nb,normal,OS")
    command = [*FUNDUS_APP, "--data", home / "data"]
    with serving(command, FUNDUS_CACHE=home / "cache", FUNDUS_PUBLIC="1") as running:
        yield running


@pytest.mark.long
def test_the_owner_assigns_a_column_and_a_reload_keeps_it(visit, server):
    explore = visit(server)
    explore.says('Other columns: "**Outcome**".')
    explore.press(FORM)
    explore.pick("Diagnosis", "**Outcome**")
    explore.says('"**Outcome**" as diagnosis')
    expect(explore.tiles).to_have_text(["1 glaucoma", "2 normal"])

    explore.page.reload()
    expect(explore.tiles).to_have_text(["1 glaucoma", "2 normal"])
    explore.pick("Diagnosis", "(no column)")
    expect(explore.tiles).to_have_text(["1", "2"])


@pytest.mark.long
def test_another_visitor_sees_nothing_of_the_table(visit, server):
    explore = visit(server, secret=None)
    explore.shows("Grad-CAM")
    expect(explore.tiles).to_have_count(2)
    pages = [explore.page.content()]
    explore.go_to("Models")
    explore.press("Check on my camera")
    explore.says("No photograph here is labelled")
    for page in (*pages, explore.page.content()):
        assert [word for word in ("PRIVATE", "Outcome", FORM) if word in page] == []
