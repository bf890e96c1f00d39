"""The ranking, its words and the saved standings, on made-up studies."""

import json
from dataclasses import replace

import pyarrow as pa
import pytest
from made_up import made_up_known_answers, made_up_study
from support import json_lines

from fundus_core.errors import UnreadableFile
from fundus_core.locations import SHIPPED_STUDY
from fundus_core.saliency.registry import METHODS
from fundus_core.study.files import Study
from fundus_core.study.ranking import read_ranking, update_standings
from fundus_core.study.standings import read_standings, standing_of
from fundus_core.text.ranking import gaps, headline
from fundus_core.text.standings import standing_label, standing_sentence


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = made_up_study(tmp_path_factory.mktemp("ranked"), 12, methods=("gradcam", "guided"))
    return made_up_known_answers(study, 24)


def test_a_method_that_ignores_the_model_comes_last_however_right_it_is(study):
    ranking = read_ranking(study)
    assert [(method, x.verdict) for method, x in ranking.standings.items()][2:] == [
        ("grad", "chance"),
        ("guided", "fails check"),
    ]
    assert "Do not rely on Guided Backpropagation" in headline(ranking)
    assert gaps(ranking) == []


def test_a_method_with_fewer_rows_is_compared_only_where_it_has_them(tmp_path):
    results = made_up_known_answers(Study(tmp_path), 12, ("gradcam", "guided")).known_answers
    rows = results.rows()
    rows["mean"] = rows["mean"].where(rows["architecture"] == "resnet50", None)  # all are empty
    rows = rows[(rows["method"] == "gradcam") | (rows["architecture"] == "resnet50")]
    results.files[0].unlink()
    results.add(pa.Table.from_pandas(rows, results.schema))
    ranking = read_ranking(Study(tmp_path))
    first, second = ranking.scores.overall["lead"]
    assert first == pytest.approx(second)
    assert gaps(ranking)[-1].endswith("than the other methods: Guided Backpropagation.")


def test_findings_give_the_same_ranking_by_both_scores(study, command):
    printed = command("findings", study.folder)[1]
    assert printed.count(headline(read_ranking(study))) == 2
    assert "Deletion and insertion does not rank Occlusion" in printed
    rows = json_lines(command("findings", study.folder, "--json")[1])
    last = [(x["score"], x["method"]) for x in rows if x.get("place") == 4]
    assert last == [("mean", "guided"), ("paper", "guided")]


def test_the_picker_knows_only_the_version_that_was_tested(study, monkeypatch):
    update_standings(study)
    monkeypatch.setenv("FUNDUS_STUDY", str(study.folder))
    assert standing_label(guided := METHODS["guided"]) == " · rank 4"
    assert standing_sentence(guided).endswith("ranks 4 of 4: fails a sanity check.")
    assert standing_of(replace(guided, family=replace(guided.family, version=99))) is None


def test_a_newer_format_is_refused(tmp_path):
    results = made_up_known_answers(Study(tmp_path), 1).known_answers
    results.describe(results.about() | {"format": results.format + 1})
    with pytest.raises(UnreadableFile, match="newer"):
        read_ranking(Study(tmp_path))
    (tmp_path / "_standings.json").write_text(json.dumps({"format": 2, "methods": {"grad": {}}}))
    assert read_standings(tmp_path) == {}


def test_the_shipped_standings_are_those_of_the_shipped_rows():
    ranking = read_ranking(Study(SHIPPED_STUDY))
    assert read_standings(SHIPPED_STUDY) == (ranking.standings if ranking else {})
