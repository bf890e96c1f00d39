"""Every page is walked, and every file that it offers is held against the screen."""

import csv
import io
import json
import re
import zipfile
from statistics import fmean
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from driving import FUNDUS_APP, serving
from PIL import Image
from playwright.sync_api import expect
from scipy.stats import spearmanr
from support import RETINA, copied, write

from fundus_core import explain, explain_many, read_eye
from fundus_core.anatomy.sectors import REGIONS
from fundus_core.figures import still
from fundus_core.tasks.result import Display, Result
from fundus_core.text.predictions import score_text

# Nothing is at its default, so that a file which ignores a choice differs from the screen.
DISPLAY = Display(["Map", "Strongest", "Disc", "Red-free"], 0.5, 0.6, "garway-heath", "paper")
SETTINGS = {"smoothgrad.samples": 2, "intgrad.steps": 2, "occlusion.squares": 2}
QUERY = "?model=mine.keras&method=grad&opacity=50&threshold=60&scheme=garway-heath&" + "&".join(
    f"{name}={value}" for name, value in SETTINGS.items()
)
SCORING = "Unsmoothed (paper's) scores, threshold 60%, sectors Garway-Heath 2000."
LABELS = {"score": "paper", "threshold": "0.6", "scheme": "garway-heath", "eye": "OD"}
QUESTION = "The file's name says right eye, but the disc looks like a left eye's."


@pytest.mark.long
def test_every_download_says_what_the_screen_says(visit, tmp_path, flat, retina):
    (tmp_path / "models").mkdir()
    model = copied(flat, tmp_path / "models/mine.keras")
    files = [write(tmp_path / "OD.jpg", RETINA.read_bytes()), write(tmp_path / "b.bmp", retina)]
    eye = read_eye(files[0])
    with serving(FUNDUS_APP, FUNDUS_MODELS=model.parent) as server:
        tab = visit(server, QUERY)
        tab.shows("Inferior notch")
        tab.upload(*files)
        tab.shows("Upload 1")
        for switch in ("Cup", "Sectors", "Red-free"):
            button = tab.page.locator(".st-key-show button", has_text=switch)
            before = tab.address()
            button.click()
            tab.page.wait_for_url(lambda address, old=before: not address.endswith(old))
        tab.press("Unsmoothed (paper's)")
        tab.shows("unsmoothed map's peak")
        tab.says(QUESTION)
        check_explore(tab, Result.of(explain(eye, model, "grad"), DISPLAY))
        check_table(tab)

        tab.go_to("Compare")
        results = {
            x.method.title: Result.of(x, DISPLAY) for x in explain_many(eye, model, "all", SETTINGS)
        }
        check_comparison(tab, 9, "Every method · mine.keras")
        check_grid_figure(tab, "Every method · mine.keras", results)
        tab.press("Causal tests")
        check_causal_tests(tab)
        tab.press("Every model")
        check_comparison(tab, 21, "Gradient · every model")
        tab.pick("Model", "ResNet50, fold 1")
        tab.press("Sanity checks")
        check_sanity_checks(tab)

        tab.go_to("Analysis")
        check_analysis(tab)
        tab.go_to("Models")
        check_models(tab)


def check_explore(tab, result):
    report = pypdf.PdfReader(tab.download("Report (PDF)"))
    tab.is_at_rest()
    printed, wheel = " ".join(report.pages[0].extract_text().split()), wheel_of(tab, "wheel")
    checks = texts(tab, ".st-key-reliability [data-testid=stText]")
    for words in [tab.summary.inner_text(), *checks, SCORING, QUESTION, doubts_of(tab)]:
        assert words in printed
    assert f"shown {' '.join(wheel[region] for region in REGIONS)}" in printed
    tab.says(SCORING)

    (row,), (line,) = archive_of(tab, "Raw map and scores")
    assert {x: f"{float(row[x]):.0%}" for x in REGIONS} == wheel
    assert line["summary"] == tab.summary.inner_text()
    assert doubts_of(tab) in row["doubts"]
    assert_labelled([row], model="mine.keras", method="grad")
    assert_same_picture(tab.download("Figure (PNG)"), still.draw_figure(result, still.PRINT_SCALE))


def check_table(tab):
    tab.page.locator(".st-key-batch th", has_text="File").click()
    tab.page.locator(".st-key-batch th[aria-sort]", has_text="File").wait_for()
    tab.is_at_rest()
    rows = rows_of(save(tab, "batch", "Table as CSV"))
    headings = [x.strip(" ▲▼↑↓") for x in texts(tab, ".st-key-batch thead th")]
    for row, line in zip(rows, tab.page.locator(".st-key-batch tbody tr").all(), strict=True):
        shown = dict(zip(headings, line.locator("th, td").all_inner_texts(), strict=True))
        columns = {"File": "file", "Eye": "eye", "Call": "call", "Note": "note"}
        columns |= {"Say glaucoma": "say_glaucoma", "Thinnest rim": "thinnest_rim"}
        assert {x: shown[x] for x in columns} == {x: row[name] for x, name in columns.items()}
        assert shown["Mean score"] == score_text(float(row["p_glaucoma"]))
    (asked,) = (row for row in rows if row["note"] == QUESTION)
    assert asked["scheme"] == "garway-heath"
    assert asked["thinnest_rim"] == texts(tab, ".st-key-measures [data-testid=stMetricValue]")[1]


def check_comparison(tab, count, title):
    tab.has_maps(count)
    tab.says("Agreement on this eye")
    tab.is_at_rest()
    rows, _ = archive_of(tab, "Raw maps and scores")
    assert_labelled(rows)
    assert sorted(note_of(row) for row in rows) == sorted(
        " · ".join(note.split(" · ")[:2]) for note in notes_of(tab).values()
    )
    for answer in {row["explained_class"] for row in rows if row["T"]}:
        group = [
            [float(x[r]) for r in REGIONS]
            for x in rows
            if x["T"] and x["explained_class"] == answer
        ]
        wheel = wheel_of(tab, f"wheel-{answer}")
        assert [wheel[x] for x in REGIONS] == [f"{x:.0%}" for x in np.mean(group, axis=0)]
        table = rows_of(save(tab, f"csv-wheel-{answer}"))
        assert {x["region"]: f"{float(x['mean']):.0%}" for x in table} == wheel
        assert_labelled(table, explained_class=answer)
        assert_captioned(tab, f"wheel-{answer}", title, *wheel.values())
        if len(group) > 1:
            pairs = [spearmanr(a, b)[0] for n, a in enumerate(group) for b in group[:n]]
            assert f"(rho) is {fmean(pairs):z.2f}" in tab.summary.inner_text()

    cells, table = cells_of(tab, ".st-key-rhos"), rows_of(save(tab, "csv-agreement"))
    assert [f"{float(row['rho']):z.2f}" for row in table if row["rho"]] == cells
    assert_labelled(table)
    assert_captioned(tab, "rhos", title, *cells)


def check_grid_figure(tab, title, results):
    notes = notes_of(tab)
    panels = [still.Panel(name, result, notes[name]) for name, result in results.items()]
    expected = still.draw_grid(title, tab.summary.inner_text(), panels)
    assert_same_picture(tab.download("Figure (PNG)"), expected)


def check_causal_tests(tab):
    tab.says("random orders in both tests")
    tab.is_at_rest()
    values, *methods = rows_of(save(tab, "csv-shapley"))
    assert [float(values[x]) for x in REGIONS] == pytest.approx(traces_of(tab, "shapley")[0]["y"])
    shown = [x for x in traces_of(tab, "causal-rhos")[0]["x"] if x is not None]
    assert [float(x["rho"]) for x in methods if x["rho"]] == pytest.approx(shown, abs=1e-5)
    assert_labelled(methods, model="mine.keras")
    rows = rows_of(save(tab, "csv-curves"))
    assert all(QUESTION in row["doubts"] and row["model"] == "mine.keras" for row in rows)
    for kind in ("deletion", "insertion"):
        _, *lines = traces_of(tab, kind)
        assert len(lines) > 5
        for line in lines:
            saved = [
                float(x["logit"]) for x in rows if (x["order"], x["test"]) == (line["name"], kind)
            ]
            assert saved == pytest.approx(line["y"])
    for key in ("shapley", "causal-rhos", "deletion", "insertion"):
        assert_captioned(tab, key, "mine.keras")


def check_sanity_checks(tab):
    tab.says("Shuffled labels")
    table = rows_of(save(tab, "csv-sanity"))
    notes = {title.lower(): note for title, note in notes_of(tab).items()}
    assert len(table) == len(notes)
    assert_labelled(table, method="grad")
    for row in table:
        note = notes[row["map"].removeprefix("Randomized: ").lower()]
        assert note.startswith(note_of(row))
        if row is not table[0]:
            rho, area_only, pixels = (float(row[x]) for x in ("rho", "area_only", "pixel_rho"))
            assert note.endswith(f"Rho {rho:z.2f} ({area_only:z.2f}) · pixels {pixels:z.2f}")
    (sister,) = (row for row in table if row["map"].startswith("Sister"))
    assert sister["explained_class"] == table[0]["explained_class"]
    assert f"{float(sister['rho']):z.2f}" in tab.summary.inner_text()
    assert [*map(note_of, archive_of(tab, "Raw maps and scores")[0])] == [*map(note_of, table)]


def check_analysis(tab):
    tab.press("Agreement")
    tab.says("Method against method")
    tab.is_at_rest()
    cells, rows = cells_of(tab, ".heatmap"), rows_of(tab.download("Table as CSV"))
    assert [f"{float(row['value']):z.2f}" for row in rows if row["value"]] == cells
    tab.says(rows[0]["finding"])
    assert rows[0]["scheme"] == "garway-heath"
    expect(tab.page.get_by_role("combobox", name="Sectors")).to_have_value("Garway-Heath 2000")
    words = words_of(tab.download("Chart as SVG"))
    threshold = f"Threshold: {float(rows[0]['threshold']):.0%}"
    assert [
        x for x in (*cells, rows[0]["finding"], threshold, "Garway-Heath") if x not in words
    ] == []


def check_models(tab):
    tab.says("ROC curves")
    rows = rows_of(tab.download("Table as CSV"))
    (together,) = (row for row in rows if row["Model"].startswith("Together"))
    sentence = f"The AUC is {float(together['AUC']):.3f} ({together['95% interval']})"
    tab.says(sentence)
    tab.says(f"On {together['Eyes']} eyes")
    assert sentence in words_of(tab.download("Chart as SVG"))


def texts(tab, selector):
    return tab.page.locator(selector).all_inner_texts()


def doubts_of(tab):
    return tab.page.locator(".st-key-doubts").inner_text()


def wheel_of(tab, key):
    """Read each region's figures off a wheel."""
    labels = tab.page.locator(f".st-key-{key} .annotation-text")
    expect(labels).to_have_count(7)
    found = (re.match(r"([A-Za-z]+) ?(\d+%)", x).groups() for x in labels.all_text_contents())
    return {name.replace("Outside", "B"): share for name, share in found}


def cells_of(tab, selector):
    cells = tab.page.locator(f"{selector} td")
    expect(cells).not_to_have_count(0)
    texts = cells.evaluate_all(
        "all => all.map(x => (x.querySelector('button') ?? x).firstChild?.data)"
    )
    return [text for text in texts if text]


def traces_of(tab, key):
    chart = tab.page.locator(f".st-key-{key} .js-plotly-plot")
    return json.loads(chart.evaluate("chart => JSON.stringify(chart.data)"))


def notes_of(tab):
    """Give the words under each map of a grid, by its title."""
    maps = ".grid [data-state]"
    return dict(zip(texts(tab, f"{maps} figcaption"), texts(tab, f"{maps} .note"), strict=True))


def note_of(row):
    """Word a row of scores as a grid does."""
    answer = f"{row['call'].capitalize()}, score {score_text(float(row['p_glaucoma']))}"
    if not row["T"]:
        return f"{answer} · empty map"
    best = max(REGIONS, key=lambda x: float(row[x]) - float(row[f"chance_{x}"]))
    return f"{answer} · {best.replace('B', 'Outside')} {float(row[best]):.0%}"


def save(tab, key, label="Table as CSV"):
    with tab.page.expect_download() as download:
        tab.page.locator(f".st-key-{key}").get_by_role("button", name=label).click()
    return download.value.path()


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


def archive_of(tab, label):
    with zipfile.ZipFile(tab.download(label)) as archive:
        lines = [*map(json.loads, archive.read("scores.jsonl").splitlines())]
        return rows_of(zipfile.Path(archive, "scores.csv")), lines


def words_of(svg):
    return " ".join(" ".join(ElementTree.parse(svg).getroot().itertext()).split())


def assert_labelled(rows, **more):
    assert rows
    for row in rows:
        assert {column: row[column] for column in LABELS | more} == LABELS | more
        assert QUESTION in row["doubts"]


def assert_captioned(tab, key, *wanted):
    words = words_of(save(tab, f"save-{key}", "Chart as SVG"))
    assert [x for x in (*wanted, SCORING, QUESTION) if x not in words] == []


def assert_same_picture(path, expected):
    """One other digit would change hundreds of pixels."""
    with Image.open(path) as saved:
        assert saved.size == expected.size
        assert (np.abs(np.asarray(saved, int) - np.asarray(expected)).max(axis=-1) > 60).sum() < 50
