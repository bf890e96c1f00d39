import io
import json
import zipfile
from dataclasses import replace

import pypdf
import pytest
from support import RETINA, encoded

from fundus_core import FundusError, Prediction, Refused, explain, read_eye, simulate, whatif
from fundus_core.anatomy.side import decide_side
from fundus_core.export import files
from fundus_core.export.pdf import report_pdf
from fundus_core.figures.still import draw_photograph
from fundus_core.models.catalogue import select_models
from fundus_core.photos.read import read_photograph
from fundus_core.tasks.evidence import Evidence
from fundus_core.tasks.prediction import prediction_task
from fundus_core.tasks.result import Display, Result
from fundus_core.tasks.rim_analysis import analysis_task
from fundus_core.text.doubts import SIMULATED
from fundus_core.text.whatif import edit_phrase, outcome


def test_the_segmenter_follows_each_edit_and_is_within_005_on_average(eye):
    """Single edits can miss by more. benchmarks/whatif.py counts how often, on real eyes."""
    errors = []
    for thin in ({"all": 0.25}, {"all": -0.3}, {"TI": 0.8}):
        edited = simulate(eye, thin)
        errors.append(abs(read_eye(encoded(edited.photograph.pixels, "BMP")).vcdr - edited.vcdr))
        assert errors[-1] < abs(edited.vcdr - eye.vcdr) / 2
    assert sum(errors) / len(errors) < 0.05


@pytest.mark.parametrize(
    ("thin", "message"),
    [
        ({"S": 0.5}, "no sector 'S'"),
        ({"TI": 60}, "from -1 to 1"),
        ({"TI": float("nan")}, "from -1 to 1"),
        ({"TI": "0.5"}, "from -1 to 1"),
        ({"TI": 0.5, "ti": 0.2}, "twice"),
    ],
)
def test_a_bad_edit_is_named(eye, thin, message):
    with pytest.raises(FundusError, match=message):
        simulate(eye, thin)


def test_an_edit_needs_a_cup_and_a_sector_needs_a_side(eye):
    with pytest.raises(Refused, match="No cup"):
        simulate(replace(eye, outlines=replace(eye.outlines, cup=None)), {"all": 0.5})
    unsided = replace(eye, laterality=decide_side())
    with pytest.raises(Refused, match="which eye"):
        simulate(unsided, {"TI": 0.5})
    assert simulate(unsided, {"all": 0.5}).is_simulated
    assert simulate(eye, {"TI": 0}) is eye


def test_nothing_made_from_an_upload_may_be_stored(eye):
    upload = replace(eye, photograph=read_photograph(RETINA.read_bytes()))
    models = select_models("resnet50-1")
    for given, may_be_stored in ((eye, True), (upload, False)):
        tasks = [analysis_task(given, models, "90-40-110")]
        tasks += [prediction_task(simulate(given, {"T": 0.5}, sham=x), models) for x in (0, 1)]
        assert {task.may_be_stored for task in tasks} == {may_be_stored}


def test_every_file_of_a_simulated_eye_says_so_and_none_of_a_real_one(eye, flat):
    for given, expected in ((simulate(eye, {"TI": 0.8}), True), (eye, False)):
        result = Result.of(explain(given, flat, "grad"), Display())
        archive = zipfile.ZipFile(io.BytesIO(files.raw_archive([result])))
        report = pypdf.PdfReader(io.BytesIO(report_pdf(Evidence(result.explanation), Display())))
        marks = {
            "json": json.loads(archive.read("scores.jsonl"))["simulated"],
            "csv": SIMULATED in archive.read("scores.csv").decode(),
            "crop": read_photograph(
                archive.read(next(x for x in archive.namelist() if x.startswith("crop-64")))
            ).is_simulated,
            "pdf": SIMULATED in report.pages[0].extract_text(),
            "stamp": draw_photograph(result, 448).getpixel((8, 432)) == (0, 0, 0),
        }
        assert marks == dict.fromkeys(marks, expected)


def test_the_sentence_credits_the_rim_only_if_the_sham_does_little(eye, flat):
    result = whatif(eye, {"TI": 0.5}, flat)

    def said(*scores):
        before, after, sham = (Prediction({"a": score}) for score in scores)
        return outcome(replace(result, before=before, after=after, sham=sham))

    assert said(0.1, 0.9, 0.15) == (
        "Thinning the inferior temporal rim by 50% raises the score from 0.10 (normal) to 0.90 "
        "(glaucoma). The sham gives 0.15, so the change comes mostly from the rim."
    )
    assert "may come from the editing" in said(0.9, 0.3, 0.4)
    assert "editing alone also moves" in said(0.4, 0.6, 0.1)
    assert "hardly moves" in said(0.1, 0.12, 0.1)
    assert "do not rely" in outcome(whatif(eye, {"all": 0.9}, flat))
    assert edit_phrase({"all": -1, "NI": 0.55, "TI": 0.55}) == (
        "restoring the rim all round by 100% and thinning the inferior nasal and inferior temporal "
        "rim by 55%"
    )
