"""Which study the Analysis page shows, and which part of it."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import streamlit as st

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.locations import SHIPPED_STUDY, own_study
from fundus_core.metrics.bins import THRESHOLDS
from fundus_core.metrics.sector_scores import DEFAULT_THRESHOLD, MEASURES
from fundus_core.metrics.study_scores import StudyScores
from fundus_core.study.files import Study
from fundus_core.study.reading import read_scores
from fundus_core.text.findings import budget_note, name_of


@dataclass(frozen=True)
class View:
    """It is hashable, so what is computed from it can be cached. An empty filter keeps everything."""

    study: Study
    files: tuple[Path, ...]
    measure: str = "paper"
    scheme: str = DEFAULT_SCHEME
    threshold: float = DEFAULT_THRESHOLD
    datasets: tuple[str, ...] = ()
    diagnosis: str | None = None
    outcome: str | None = None
    architectures: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()

    def cube(self) -> StudyScores:
        cube = _whole(self.study, self.files, self.measure, self.scheme, self.threshold)
        eyes = cube.eyes["dataset"].isin(self.datasets or cube.eyes["dataset"])
        if self.diagnosis:
            eyes &= cube.eyes["label"] == self.diagnosis
        models = cube.models["architecture"].isin(self.architectures or cube.models["architecture"])
        cube = cube.part(
            eyes=eyes.to_numpy(), models=models.to_numpy(), methods=self.methods or None
        )
        return cube.where_predicted(right=self.outcome == "right") if self.outcome else cube


def choose_study() -> Study:
    typed = ""
    if is_owner():
        typed = st.text_input(
            "Open a study on this computer",
            placeholder="The folder that fundus study wrote",
            key="study_path",
            persist_state="session",
        )
    folder = typed.strip().strip("\"'") or own_study() or SHIPPED_STUDY
    return Study(Path(os.path.expanduser(folder)))


def choose_view(study: Study) -> View:
    view = View(study, tuple(study.files))
    whole = view.cube()
    measure = st.radio(
        "Score",
        MEASURES,
        format_func=MEASURES.__getitem__,
        key="score",
        bind="query-params",
        help="The paper's score rewards large regions, and can rest on a few pixels.",
    )
    threshold = st.select_slider(
        "Threshold",
        THRESHOLDS,
        DEFAULT_THRESHOLD,
        "{:.0%}".format,
        key="above",
        bind="query-params",
    )
    scheme = st.selectbox(
        "Sectors",
        SCHEMES,
        format_func=lambda name: SCHEMES[name].title,
        key="scheme",
        bind="query-params",
    )
    return replace(
        view,
        measure=measure,
        scheme=scheme,
        threshold=threshold,
        methods=_some("Methods", whole.methods, "All that have enough eyes"),
        architectures=_some("Architectures", whole.models["architecture"].unique().tolist()),
        datasets=_some("Datasets", whole.eyes["dataset"].unique().tolist()),
        diagnosis=_one("Diagnosis", ["normal", "glaucoma"]),
        outcome=_one("Prediction", ["right", "wrong"]),
    )


def choose_scope(view: View) -> View:
    """Unless methods were picked, choose between many methods and many eyes."""
    if view.methods:
        return view
    scopes = (cube := view.cube()).scopes
    named = {f"{len(methods)} method{'s' * (len(methods) != 1)}": methods for methods in scopes}
    chosen = next(iter(named))
    if [*scopes] != [tuple(cube.methods)]:
        with st.container(horizontal=True, vertical_alignment="center"):
            # The counts of eyes stay out of the labels, which the address holds.
            chosen = st.segmented_control(
                "Compare",
                named,
                default=chosen,
                required=True,
                key="scope",
                bind="query-params",
                label_visibility="collapsed",
            )
            st.caption(", or ".join(f"{name} on {scopes[x]:,} eyes" for name, x in named.items()))
    return replace(view, methods=named[chosen])


def describe(view: View) -> None:
    whole = View(view.study, view.files).cube()
    about = view.study.about()
    left_out = Counter(eye["reason"] for eye in about["left_out"].values())
    unsure = sum(count for reason, count in left_out.items() if "side is unsure" in reason)
    st.caption(
        f"{'The shipped' if view.study.folder == SHIPPED_STUDY else 'This'} study has "
        f"{whole.maps:,} maps of {len(whole.eyes):,} eyes. Left out: {unsure:,} whose side is unsure, and "
        f"{left_out.total() - unsure:,} that could not be judged. A figure uses only the eyes that "
        f"have all of its maps. {budget_note(about, view.methods)}"
    )


@st.cache_resource(max_entries=6, show_spinner="Reading the study")
def _whole(study: Study, files: tuple[Path, ...], *scoring: str | float) -> StudyScores:
    return read_scores(study, *scoring)  # type: ignore[arg-type]


def _some(label: str, options: list[str], otherwise: str = "All") -> tuple[str, ...]:
    chosen = st.multiselect(
        label,
        options,
        format_func=name_of,
        placeholder=otherwise,
        key=label.lower(),
        bind="query-params",
    )
    return tuple(chosen)


def _one(label: str, options: list[str]) -> str | None:
    return st.pills(
        label, options, format_func=str.capitalize, key=label.lower(), bind="query-params"
    )
