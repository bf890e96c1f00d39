import io
from dataclasses import replace

import pypdf
import pytest
from made_up_maps import made_up

from fundus_core import Prediction
from fundus_core.anatomy.side import Laterality
from fundus_core.export.pdf import report_pdf
from fundus_core.models.catalogue import select_model
from fundus_core.tasks.evidence import Evidence
from fundus_core.tasks.result import Display


@pytest.mark.parametrize("hour", [5.2, None])
def test_the_report_is_one_page_with_the_doubts_and_a_name_stays_text(eye, flat, hour):
    unsure = replace(eye, laterality=Laterality("OS", "file name", "It looks right."))
    model = replace(select_model(flat), title="<b>&mine眼.keras")
    explanation = made_up(unsure, "vargrad", hour, model=model)
    evidence = Evidence(explanation, Prediction({"resnet50-1": 0.9, "vgg19-1": 0.85}))
    (page,) = pypdf.PdfReader(io.BytesIO(report_pdf(evidence, Display()))).pages
    text = " ".join(page.extract_text().split())
    wanted = [
        "<b>&mine\\u773c.keras",
        "Research use only",
        f"{eye.vcdr:.2f}",
        "samples 32",
        "VGG19",
        "Not yet answered: Which eye is this? It looks right.",
        "Smoothed scores, threshold 75%",
    ]
    assert [words for words in wanted if words not in text] == []
    assert len(page.images) == (3 if hour else 2)
