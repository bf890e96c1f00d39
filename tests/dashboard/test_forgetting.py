"""An upload leaves the server's memory after "Forget my uploads", and when its hour is over."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
from driving import PATIENCE, serving
from playwright.sync_api import expect
from support import RETINA, write

MARK = "bytes that only this upload has"


@pytest.mark.parametrize(
    "ending",
    ["forget", *(pytest.param(x, marks=pytest.mark.long) for x in ("expire", "close and expire"))],
)
def test_nothing_of_an_upload_is_kept(visit, tmp_path, ending):
    def held(question="let a minute pass"):
        write(tmp_path / "draft", question).replace(tmp_path / "question")
        return json.loads(next(line for line in server.output if line.startswith("{")))

    # The folder's only photograph is an empty file, so every picture in memory is the upload's.
    write(tmp_path / "data/empty.jpg", b"")
    command = [sys.executable, Path(__file__).parents[1] / "watched_app.py", "app"]
    settings = {"FUNDUS_DATA": tmp_path / "data", "QUESTIONS": tmp_path / "question", "MARK": MARK}
    with serving(command, stdout=subprocess.PIPE, **settings) as server:
        explore = visit(server)
        explore.says("The file is empty.")
        explore.upload(write(tmp_path / "eye.jpg", RETINA.read_bytes() + MARK.encode()))
        explore.shows("Upload 1")
        explore.download("Report (PDF)")
        eye = explore.page.url.removeprefix(server.url)
        editor = visit(server, eye, beside=explore)
        editor.press("Edit outlines")
        expect(editor.panes).to_have_class(["panes editor"])
        # This one is left with a grid of maps half done, of the upload with its rim edited.
        edit = "whatif=true&thin.all=30"
        sheet = visit(server, f"Compare{eye}&{edit}&smoothgrad.samples=1024", beside=explore)
        sheet.says("thinning the rim all round by 30%")
        expect(sheet.page.locator(".grid [data-state=final]").first).to_be_visible()
        assert all(held().values())
        (worker,) = server.process.children()

        if ending == "forget":
            explore.press("Forget my uploads")
            explore.says("The file is empty.")
        elif ending == "expire":
            held("let an hour pass")
            explore.says("This photograph is not here.")
        else:
            for tab in (explore, editor, sheet):
                tab.page.goto("about:blank")
            held("let an hour pass")
        if ending != "close and expire":
            editor.says("This photograph is not here.")
            sheet.says("This photograph is not here.")

        deadline = time.monotonic() + PATIENCE / 1000
        while any((left := held()).values()):
            assert time.monotonic() < deadline, left
        worker.wait(PATIENCE / 1000)
