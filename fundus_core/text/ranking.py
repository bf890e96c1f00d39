"""The ranking of the methods in words, and its numbers as rows."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fundus_core.datasets.grape import LEAST_DECIBELS, LEAST_MICRONS
from fundus_core.metrics.known_answers import ALL, RIM, SCORES
from fundus_core.metrics.study_scores import FEWEST_EYES
from fundus_core.study.known_cases import NOTCH
from fundus_core.study.ranking import Ranking
from fundus_core.text.findings import name_of
from fundus_core.text.standings import VERDICTS
from fundus_core.text.words import listed

TITLE = "Which method to believe"
NOT_RUN = (
    "This study has no tests with a known answer, so it cannot say which method is right. "
    "To run them, add --known-answers to its `fundus study` command."
)
POINTS = (
    "Points are the lead over chance, averaged over the tests: 0 is chance, and 100 is always "
    "right. A method that fails a sanity check is ranked last, whatever its points."
)
SCORE_NOTES = {
    "mean": "Mean per sector is the map's average inside each of the disc's six sectors.",
    "paper": "The paper's score is each sector's share of the pixels above 75% of the map's maximum.",
}
_NEEDS_GRAPE = "It needs the GRAPE dataset, with its workbook."


@dataclass(frozen=True)
class KnownTest:
    """A test's heading, its question, and what its value is. `needs` is said if it has no rows."""

    title: str
    question: str
    measure: str
    needs: str
    is_share: bool = True

    def number(self, value: float) -> str:
        return f"{value:.0%}" if self.is_share else f"{value:z.2f}"


TESTS = {
    "notch": KnownTest(
        "Planted notch",
        f"In a normal eye, {NOTCH:.0%} of one sector's rim is taken away. If the model responds, is "
        "that sector the map's top one? Chance is how often it is another patient's notch.",
        "finds it",
        "It needs eyes that are labelled normal, with a cup and a sure side.",
    ),
    "marker": KnownTest(
        "Planted marker",
        "A control model says glaucoma only if a small mark is on the disc. Is the marked sector "
        "the map's top one? Chance is how often it is the sector of another patient's mark.",
        "finds it",
        "It needs eyes that are labelled normal, with a sure side.",
    ),
    "oct": KnownTest(
        "Damage on OCT",
        f"The upper and lower nerve fibre layers differ by {LEAST_MICRONS} µm or more. Does the map "
        "lean towards the thinner half? An AUC of 0.5 is chance, and 1 is always.",
        "AUC",
        _NEEDS_GRAPE,
        is_share=False,
    ),
    "field": KnownTest(
        "Damage in the field",
        f"The halves of the visual field differ by {LEAST_DECIBELS} dB or more. Does the map lean "
        "towards the half of the disc that serves the worse one? An AUC of 0.5 is chance.",
        "AUC",
        _NEEDS_GRAPE,
        is_share=False,
    ),
    "repeat": KnownTest(
        "Next visit",
        "Is the map's top sector the same when the eye is photographed again? Chance is how often "
        "it is the same in another patient's eye.",
        "same sector",
        "It needs eyes that were photographed at two visits, from the GRAPE dataset.",
    ),
    "removal": KnownTest(
        "Deletion and insertion",
        "The map's strongest parts are swapped first with those of an eye of the other class. Does "
        "the answer go early, and come back early? The value is the area under the insertion "
        "curve less that under the deletion curve. Chance is the same in random orders.",
        "area gap",
        "It needs eyes that are labelled normal or glaucoma, with a sure side.",
        is_share=False,
    ),
}
_NONE_COUNTED = {
    "notch": "the model did not respond to the notches",
    "marker": "the marker control did not answer by the mark alone",
    "removal": "the model gives the reference eye the same answer, so no evidence is removed",
}


def method_title(method: str) -> str:
    return {RIM: "Thinnest rim, for reference", "random": "Random orders"}.get(method) or name_of(
        method
    )


def headline(ranking: Ranking) -> str:
    """Say which methods to believe, and which not."""
    if not ranking.standings:
        return f"No method is ranked yet: a test needs {FEWEST_EYES} cases that count."
    named = {
        verdict: [name_of(m) for m, x in ranking.standings.items() if x.verdict == verdict]
        for verdict in VERDICTS
    }
    sentences = []
    if best := named["best"]:
        level = f" The tests cannot separate it from {listed(best[1:])}." * (len(best) > 1)
        sentences.append(
            f"Of the {len(ranking.standings)} methods that were tested, believe {best[0]} most.{level}"
        )
    elif named["above chance"]:
        sentences.append(f"Better than chance: {listed(named['above chance'])}.")
    if named["chance"]:
        sentences.append(f"Not clearly better than chance: {listed(named['chance'])}.")
    if failing := named["fails check"]:
        sentences.append(
            f"Do not rely on {listed(failing)}: the maps are too like those of a control, which "
            "knows nothing of glaucoma."
        )
    return " ".join(sentences)


def best_record(ranking: Ranking) -> str:
    """Say how often the first method is right where the answer is known."""
    if not (method := next(iter(ranking.standings), None)):
        return ""
    own = pooled(ranking).query("method == @method and ranked").dropna(subset="lead")
    cells = own.set_index("test").to_dict("index")
    sentences = [
        f"{name_of(method)} {does} in {cell['value']:.0%} of cases, where chance is {cell['chance']:.0%}."
        for test, does in (("notch", "finds a planted notch"), ("marker", "finds a planted mark"))
        if (cell := cells.get(test))
    ][:1]
    measures = {"oct": "OCT", "field": "the visual field"}
    if tested := {name: cells[x]["lead_low"] > 0 for x, name in measures.items() if x in cells}:
        shown = [name for name, is_clear in tested.items() if is_clear]
        sentences.append(
            f"In real eyes, {name_of(method)} leans towards the half that is worse by {listed(shown)}."
            if shown
            else f"In real eyes, it is not shown to find the half that is worse by {' or '.join(tested)}."
        )
    return " ".join(sentences)


def pooled(ranking: Ranking) -> pd.DataFrame:
    """Give the cells that are over all architectures."""
    cells = ranking.scores.cells
    return cells[cells["architecture"] == ALL]


def result_sentence(ranking: Ranking, test: str, architecture: str = ALL) -> str:
    """Say which methods are clearly above chance in one test."""
    cells = ranking.scores.cells.query("test == @test and architecture == @architecture")
    cells = cells[(cells["method"] != RIM) & (cells["cases"] >= FEWEST_EYES)].dropna(subset="lead")
    if cells.empty:
        return f"Too few cases to tell: a result needs {FEWEST_EYES} that count."
    cells, number = cells.sort_values("lead", ascending=False), TESTS[test].number
    first, clear = cells.iloc[0], cells[cells["lead_low"] > 0]["method"]
    above = "all of the methods" if len(clear) == len(cells) > 1 else listed(map(name_of, clear))
    return (
        f"{name_of(first['method'])} leads with {number(first['value'])} ({number(first['low'])} to "
        f"{number(first['high'])}), where chance is {number(first['chance'])}, on {first['cases']} "
        f"cases{' or more a model' * (architecture == ALL)}. Clearly above chance: {above}."
    )


def gaps(ranking: Ranking) -> list[str]:
    """Say of each test that does not rank every model why it does not."""
    rows, cells = ranking.rows, ranking.scores.cells
    architectures, notes = list(rows["architecture"].unique()), []
    for test, words in TESTS.items():
        by_reason: dict[str, list[str]] = {}
        for architecture in architectures:
            own = cells.query("test == @test and architecture == @architecture")
            was_run = ((rows["test"] == test) & (rows["architecture"] == architecture)).any()
            if test == "marker" and f"{architecture}-marker" not in ranking.about["models"]:
                reason = (
                    "It needs a marker control, which only a model of the shipped recipe can have: "
                    "see `fundus train markers`."
                )
            elif not was_run:
                reason = f"It was not run. {words.needs}"
            elif own.empty and test in _NONE_COUNTED:
                reason = f"No case counts: {_NONE_COUNTED[test]}."
            elif own.empty or own["cases"].max() < FEWEST_EYES:
                reason = f"Fewer than {FEWEST_EYES} cases count."
            elif own["lead"].isna().all():
                reason = "All of its cases have the same answer, or are of one patient."
            else:
                continue
            by_reason.setdefault(reason, []).append(name_of(architecture))
        for reason, names in by_reason.items():
            whom = "" if len(names) == len(architectures) else f" for {listed(names)}"
            notes.append(f"{words.title} is left out{whom}. {reason}")
    if not any(ranking.checks.values()):
        notes.append(
            "No sanity check counts: the study lacks these very models, their controls or a sister fold."
        )
    counts = rows["method"].value_counts()
    if fewer := [name_of(str(method)) for method in counts.index[counts < counts.max()]]:
        notes.append(f"These were run on fewer cases than the other methods: {listed(fewer)}.")
    return notes


def exclusions(ranking: Ranking) -> str:
    """Name the methods that a test does not rank, because they are built on its edit."""
    edits = {x: ranking.about["edits"].get(x) for x in ranking.rows["method"].unique()}
    return " ".join(
        f"{words.title} does not rank {listed(names)}, which make{'s' * (len(names) == 1)} the same "
        "kind of edit."
        for test, words in TESTS.items()
        if (names := [name_of(method) for method, edit in edits.items() if edit == test])
    )


def check_counts(ranking: Ranking, method: str) -> Counter[str]:
    """Count a method's sanity checks, one for each architecture and control, by their verdict."""
    verdicts = ranking.checks.get(method, {}).values()
    return Counter(verdict.word for by_control in verdicts for verdict in by_control.values())


def basis(ranking: Ranking) -> str:
    rows = ranking.rows
    maps = rows[rows["has_map"]].drop_duplicates(["photograph", "planted", "model", "method"])
    models = [name_of(x) for x in rows[rows["test"] != "marker"]["model"].unique()]
    return (
        f"{len(maps):,} maps of {rows['photograph'].nunique():,} photographs in tests with a known "
        f"answer, on {listed(sorted(models))}."
    )


def ranking_rows(ranking: Ranking) -> list[dict[str, Any]]:
    """Give a row for each method's standing, and then one for each of the tests' cells."""
    overall = ranking.scores.overall.rename(columns={"low": "lead_low", "high": "lead_high"})
    standings = ranking.standings.values()
    overall = overall.drop(columns="below_best").assign(
        test="overall",
        architecture=ALL,
        place=pd.array([x.place for x in standings], "Int64"),
        standing=[VERDICTS[x.verdict] for x in standings],
        **{
            f"checks_{name}": pd.array([check_counts(ranking, x)[word] for x in ranking.standings])
            for name, word in (("passed", "passes"), ("failed", "fails"), ("unclear", "unclear"))
        },
    )
    cells = ranking.scores.cells.astype({"cases": "Int64"})
    table = pd.concat([overall, cells])[list(dict.fromkeys([*cells, *overall]))]
    rows = json.loads(table.to_json(orient="records", double_precision=4))
    return [{"figure": TITLE, "score": ranking.score} | row for row in rows]


def ranking_lines(ranking: Ranking) -> list[str]:
    """Give the ranking as Markdown, for `fundus findings`."""
    lines = [f"- **{TITLE}, by the {SCORES[ranking.score].lower()}.** {headline(ranking)}"]
    for row in ranking.scores.overall.to_dict("records"):
        standing = ranking.standings[row["method"]]
        lines.append(
            f"  {standing.place}. {name_of(row['method'])}: {100 * row['lead']:z.0f} points "
            f"({100 * row['low']:z.0f} to {100 * row['high']:z.0f}). {VERDICTS[standing.verdict]}."
        )
    tested = pooled(ranking).query("ranked").dropna(subset="lead")["test"].unique()
    return lines + [f"  - {TESTS[x].title}: {result_sentence(ranking, x)}" for x in tested]
