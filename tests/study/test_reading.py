import numpy as np
import pytest
from made_up import made_up_study

from fundus_core.locations import SHIPPED_STUDY
from fundus_core.metrics.study_scores import MEASURES
from fundus_core.study.files import Study
from fundus_core.study.reading import read_scores, rescored


@pytest.mark.parametrize("measure", MEASURES)
def test_rescoring_a_part_equals_reading_the_whole_at_that_threshold(measure):
    study = Study(SHIPPED_STUDY)
    before, after = (read_scores(study, measure, "garway-heath", x) for x in (0.75, 0.5))
    rng = np.random.default_rng(0)
    eyes, models = (rng.random(len(table)) < 0.5 for table in (before.eyes, before.models))
    before, after = (x.part(eyes=eyes, models=models, methods=["grad"]) for x in (before, after))

    again = rescored(study, before, measure, "garway-heath", 0.5)

    assert not np.allclose(before.observed, after.observed, equal_nan=True)
    np.testing.assert_allclose(again.observed, after.observed, rtol=1e-5)
    has_map = after.computed[..., 0]
    np.testing.assert_allclose(again.area[has_map], after.area[has_map], rtol=1e-5)


def test_a_part_without_eyes_can_be_rescored(tmp_path):
    scores = read_scores(study := made_up_study(tmp_path, eyes=2)).part(eyes=np.zeros(2, bool))
    assert rescored(study, scores, "paper", "90-40-110", 0.5).maps == 0
