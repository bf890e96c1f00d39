"""The tab "Which method to believe": the ranking, and each test with a known answer behind it."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import streamlit as st

from fundus_core.dashboard.analysis.study_choice import StudyPart
from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.components import show_chart
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.sortable_table import show_sortable_table
from fundus_core.figures.ranking_charts import ranking_table, result_dots
from fundus_core.figures.saving import Caption
from fundus_core.locations import SHIPPED_STUDY
from fundus_core.metrics.known_answers import ALL, RIM, SCORES, removal_areas
from fundus_core.study.files import Study
from fundus_core.study.outdated import outdated_warning
from fundus_core.study.ranking import DEFAULT_SCORE, Ranking, read_ranking
from fundus_core.text import ranking as words
from fundus_core.text.findings import budget_note, name_of

_LEGEND = "Under the points is their 95% interval. A test's cell is coloured if it is clearly above chance."
_BARS = "Bars are 95% intervals, from resampling the patients."


def show_ranking(study: Study) -> None:
    if not (rankings := _rankings(study, (*study.files, *study.known_answers.files))):
        st.info(words.NOT_RUN)
        return
    answer = st.container(key="ranking-answer")
    score = selection.one(
        st.segmented_control,
        "Read each map by",
        SCORES,
        "ranked-by",
        DEFAULT_SCORE,
        format_func=SCORES.get,
        help=" ".join(words.SCORE_NOTES.values()),
    )
    ranking, name = rankings[score], StudyPart(study, ()).name
    warnings = [
        outdated_warning(study, of_ranking=True),
        budget_note(ranking.about, ranking.standings),
    ]
    warning, finding = " ".join(filter(None, warnings)), words.headline(ranking)

    def caption(title: str, *notes: str) -> Caption:
        about = f"Study: {name}. {words.SCORE_NOTES[score]}"
        return Caption(title, title, [warning and f"Warning: {warning}", about, *notes])

    with answer:
        st.text(finding)
        st.text(words.best_record(ranking))
    notes = f"{words.POINTS} {_LEGEND} {words.exclusions(ranking)}"
    gaps, basis = words.gaps(ranking), words.basis(ranking)
    saved_as = caption(words.TITLE, finding, notes, basis, *gaps)
    if (table := ranking_table(rankings, score)).rows:
        show_chart(table, "figure-ranking", saved_as)
        st.caption(f"{words.POINTS} {_LEGEND}")
    whose = "The shipped study" if study.folder == SHIPPED_STUDY else "This study"
    with st.container(key="ranking-notes"):
        st.text(" ".join([f"{whose} has {basis}", words.exclusions(ranking), *gaps]))
    columns = {"study": name, "finding": finding, "warning": warning}
    csv_button(lambda: [row | columns for row in words.ranking_rows(ranking)], words.TITLE)
    _show_test(ranking, caption)


def _show_test(ranking: Ranking, caption: Callable[..., Caption]) -> None:
    cells = ranking.scores.cells.dropna(subset="lead")
    if not (titles := {x: words.TESTS[x].title for x in cells["test"].unique()}):
        return
    st.subheader("Each test", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        test = selection.one(
            st.selectbox,
            "Test",
            titles,
            "test",
            next(iter(titles)),
            format_func=titles.get,
            width=240,
        )
        cells = cells[cells["test"] == test]
        names = {x: name_of(x) for x in cells["architecture"].unique() if x not in (ALL, RIM)}
        names = {ALL: "Mean of all"} | names
        architecture = selection.one(
            st.selectbox, "Architecture", names, "tested", ALL, format_func=names.get, width=240
        )
    about, finding = words.TESTS[test], words.result_sentence(ranking, test, architecture)
    st.caption(about.question)
    st.text(finding)
    shown = cells[cells["architecture"].isin([architecture, RIM])].drop_duplicates("method")
    shown = shown.sort_values("value", ascending=False)
    title = f"{about.title} · {names[architecture]}"
    saved_as = caption(title, about.question, finding, _BARS)
    show_chart(result_dots(shown, about), "figure-test", saved_as)
    st.caption(_BARS)
    if test == "removal":
        rows = ranking.rows
        _show_areas(
            removal_areas(rows[(rows["architecture"] == architecture) | (architecture == ALL)])
        )


def _show_areas(areas: pd.DataFrame) -> None:
    table = areas.pivot(index="method", columns="explained_class")
    table.columns = [f"{kind.capitalize()}, answer {answer}" for kind, answer in table.columns]
    rows = {
        str(method): {"Order": words.method_title(str(method))} | row
        for method, row in table.astype(object).where(table.notna(), None).to_dict("index").items()
    }
    rows = dict(sorted(rows.items(), key=lambda row: row[0] == "random"))
    formats = dict.fromkeys(table.columns, "{:z.2f}".format)
    show_sortable_table("mean-areas", rows, formats, totals=["random"])
    st.caption(
        "The area under each curve, where the reference eye is 0 and the eye itself is 1. A "
        "faithful map has a small area for deletion, and a large one for insertion."
    )


@st.cache_resource(max_entries=4, show_spinner="Ranking the methods")
def _rankings(study: Study, files: tuple[Path, ...]) -> dict[str, Ranking]:
    return {score: ranking for score in SCORES if (ranking := read_ranking(study, score))}
