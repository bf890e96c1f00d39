"""Agreement on one eye, the statement of reliability, and what can be taken away."""

import io
import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pypdf
import pytest
from PIL import Image
from scipy.stats import spearmanr
from support import DISC, RETINA, SIZE, at_clock, blob, json_lines

from fundus_core import Explanation, Prediction
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES, region_map
from fundus_core.export import files
from fundus_core.export.pdf import report_pdf
from fundus_core.figures import comparison_charts
from fundus_core.locations import SHIPPED_STUDY
from fundus_core.metrics.agreement import randomization
from fundus_core.metrics.ranks import Ranks, rho
from fundus_core.metrics.sector_scores import score_map
from fundus_core.models.catalogue import select_model
from fundus_core.saliency.registry import METHODS, other_seed, settings_of
from fundus_core.saliency.step import Step
from fundus_core.study.files import Study
from fundus_core.study.reading import read_scores
from fundus_core.study.verdicts import sanity_verdicts
from fundus_core.tasks.evidence import Evidence, Verdict
from fundus_core.tasks.explanation import Progress
from fundus_core.text import reliability

REGIONS = region_map(DISC, SIZE, "OS", SCHEMES[DEFAULT_SCHEME])
SCORING = (DEFAULT_SCHEME, 0.75)
PASSED = {"untrained": Verdict("passes", 48), "shuffled": Verdict("passes", 48)}


def made_up(eye, method="gradcam", hour=5.2):
    """A blob at that clock hour, or an empty map. In this left eye, 5 is temporal inferior."""
    saliency = blob(at_clock(hour, 60), 14) if hour else np.zeros((SIZE, SIZE))
    progress = Progress(Step(1, {method: saliency.astype(np.float32)}), 0.9, 0)
    settings, model = settings_of(METHODS[method].family, {}), select_model("resnet50-1")
    return Explanation(eye, model, METHODS[method], settings, eye.crop(SIZE), progress)


@pytest.fixture
def sound(eye):
    votes = Prediction({"resnet50-1": 0.9, "vgg19-1": 0.85})
    others = [made_up(eye, "grad"), made_up(eye, "guided")]
    return Evidence(made_up(eye, "vargrad"), votes, others, made_up(eye, "vargrad"), PASSED)


@pytest.mark.parametrize("seed", range(5))
def test_rho_is_scipys_on_the_scores_shown(seed):
    rng = np.random.default_rng(seed)
    maps = [sum(blob(rng.uniform(40, 180, 2), 20) for _ in range(9)) for _ in range(2)]
    for measure in ("paper", "smoothed"):
        scores = [getattr(score_map(x, REGIONS, threshold=0.5), measure).regions for x in maps]
        observed, _ = rho(*(Ranks.of_map(x, REGIONS, measure, 0.5) for x in maps))
        assert observed == pytest.approx(spearmanr(*([*x.values()] for x in scores))[0], abs=1e-6)


def test_noise_agrees_by_area_alone_and_an_empty_map_with_nothing():
    noise = np.random.default_rng(0).random((2, SIZE, SIZE))
    observed, area_only = rho(*(Ranks.of_map(x, REGIONS, "paper", 0.75) for x in noise))
    # Only the four equal wedges' order is left to chance. Turned corners overlap, which costs a little.
    assert (observed, area_only) == pytest.approx((23 / 28, 23 / 28), abs=0.08)
    assert abs(rho(*(Ranks.of_map(x, REGIONS, "per-area", 0.75) for x in noise))[1]) < 0.2
    ranks = {"a": Ranks.of_map(noise[0], REGIONS, "paper", 0.75), "b": None}
    assert comparison_charts.agreement_table(ranks)["value"].isna().all()


def test_a_sound_map_holds_up(sound):
    found = reliability.statements(sound, *SCORING)
    assert reliability.headline(found) == "This map holds up in all 4 checks."
    assert "temporal inferior" in found[1].text


def test_each_doubt_is_named_and_what_is_unknown_never_counts_for_a_map(sound, eye):
    failed = PASSED | {"shuffled": Verdict("fails", 48)}
    changes = [
        ("votes", Prediction({"vgg19-1": 0.1, "vgg19-2": 0.2}), "2 of the 2 do not"),
        ("others", [made_up(eye, "grad", 9), made_up(eye, "guided", None)], "none does"),
        ("reseeded", made_up(eye, "vargrad", 9), "Another seed favours the nasal sector"),
        ("checks", failed, "cannot be told from a mislabelled twin's"),
    ]
    for place, (field, value, words) in enumerate(changes):
        found = reliability.statements(replace(sound, **{field: value}), *SCORING)
        assert [n for n, each in enumerate(found) if each.bearing != "supports"] == [place]
        assert words in found[place].text
        assert "1 of 4 checks raises doubt" in reliability.headline(found)
        lacking = replace(sound, **{field: [] if field == "others" else None})
        assert reliability.statements(lacking, *SCORING)[place].bearing == "unknown"


def test_one_passed_sanity_check_is_not_both(sound):
    half = replace(sound, checks={"shuffled": PASSED["shuffled"]})
    assert reliability.statements(half, *SCORING)[3].bearing == "unknown"


def test_only_a_map_with_randomness_has_another_seed():
    def is_random(method, **changes):
        family = METHODS[method].family
        changed = {f"{method}.{name}": value for name, value in changes.items()}
        return other_seed(family, settings_of(family, changed)) is not None

    assert [name for name in METHODS if is_random(name)] == ["smoothgrad", "smoothgrad2", "vargrad"]
    assert is_random("intgrad", baseline="random")
    assert is_random("occlusion", fill="noise")


def test_verdicts_are_the_studys_and_only_for_the_weights_that_it_checked(tmp_path):
    model, cube = select_model("xception-2"), read_scores(Study(SHIPPED_STUDY))
    table = randomization(cube.part(methods=["grad"]), "shuffled", "architecture", same_class=False)
    cell = table.table.set_index("row").loc["xception"]
    assert sanity_verdicts(model, "grad")["shuffled"] == Verdict(cell["verdict"], cell["eyes"])
    assert sanity_verdicts(model, "layercam") == {}
    other = shutil.copy(select_model("xception-3").path, tmp_path / model.path.name)
    assert sanity_verdicts(replace(model, path=other), "grad") == {}


@pytest.mark.parametrize("hour", [5.2, None])
def test_the_report_is_one_page_and_a_name_stays_text(sound, eye, flat, hour):
    model = replace(select_model(flat), name="<b>&mine眼.keras")
    explanation = replace(made_up(eye, "vargrad", hour), model=model)
    pdf = report_pdf(replace(sound, explanation=explanation), *SCORING)
    (page,) = pypdf.PdfReader(io.BytesIO(pdf)).pages
    text = " ".join(page.extract_text().split())
    wanted = [
        "<b>&mine\\u773c.keras",
        "Research use only",
        f"{eye.vcdr:.2f}",
        "samples 32",
        "VGG19",
    ]
    assert [words for words in wanted if words not in text] == []
    assert len(page.images) == (3 if hour else 2)


def test_the_archive_holds_raw_maps_and_their_scores(sound):
    explanations = [sound.explanation, *sound.others]
    with zipfile.ZipFile(io.BytesIO(files.raw_archive(explanations, *SCORING))) as archive:
        rows = map(json.loads, archive.read("scores.jsonl").splitlines())
        for row, explanation in zip(rows, explanations, strict=True):
            assert np.array_equal(np.load(archive.open(row["map"])), explanation.map)
            assert np.array_equal(Image.open(archive.open(row["crop"])), explanation.crop)
            assert row["sectors"] == explanation.scores().paper.regions
        assert len(archive.read("scores.csv").splitlines()) == 4


def test_explain_writes_a_report_and_a_figure_for_print(command, flat, tmp_path):
    options = ["--model", flat, "--method", "vargrad", "--pdf", "--print", "--json"]
    status, out, _ = command("explain", RETINA, "--out", tmp_path, *options)
    (row,) = json_lines(out)
    assert status == 0
    assert "Another seed" in row["reliability"][2]["text"]
    assert "Another seed" in " ".join(pypdf.PdfReader(row["pdf"]).pages[0].extract_text().split())
    with Image.open(row["print"]) as picture:
        assert (picture.width, round(picture.info["dpi"][0])) == (2832, 300)
