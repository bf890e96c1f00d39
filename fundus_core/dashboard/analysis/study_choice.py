"""Which study the Analysis page shows, and which part of it."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import streamlit as st

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES
from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.errors import FundusError
from fundus_core.locations import SHIPPED_STUDY, own_study
from fundus_core.metrics.bins import THRESHOLDS
from fundus_core.metrics.sector_scores import DEFAULT_THRESHOLD
from fundus_core.metrics.study_scores import MEASURES, StudyScores
from fundus_core.study.files import Study
from fundus_core.study.reading import read_scores
from fundus_core.text.findings import budget_note, name_of
from fundus_core.text.words import listed

# The part of the selection that means nothing in another study.
_OF_STUDY = ("methods", "architectures", "datasets", "scope", "cell", "behind")


@dataclass(frozen=True)
class StudyPart:
    """A study, how it is scored, and its filters, of which an empty one keeps everything.

    It is hashable, so that what is computed from it can be cached.
    """

    study: Study
    files: tuple[Path, ...]
    measure: str = "paper"
    scheme: str = DEFAULT_SCHEME
    threshold: float = DEFAULT_THRESHOLD
    methods: tuple[str, ...] = ()
    architectures: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    diagnosis: str | None = None
    prediction: str | None = None

    def scores(self) -> StudyScores:
        """Give the scores of the maps that pass the filters."""
        whole = _whole(self.study, self.files, self.measure, self.scheme, self.threshold)
        eyes = whole.eyes["dataset"].isin(self.datasets or whole.eyes["dataset"])
        if self.diagnosis:
            eyes &= whole.eyes["label"] == self.diagnosis
        names, architectures = whole.models["model"], whole.models["architecture"]
        models = names.isin(self.models or names)
        models &= architectures.isin(self.architectures or architectures)
        part = whole.part(
            eyes=eyes.to_numpy(), models=models.to_numpy(), methods=self.methods or None
        )
        return part.where_predicted(right=self.prediction == "right") if self.prediction else part

    @property
    def name(self) -> str:
        """The study's name. Only the owner is told that of its folder."""
        if self.study.folder == SHIPPED_STUDY:
            return "the shipped study"
        name = self.study.folder.resolve().name.encode(errors="replace").decode()
        return name if is_owner() else "this dashboard's study"

    @property
    def filters(self) -> list[str]:
        """Each filter that is in use, in words."""
        filters = {
            "methods": ", ".join(map(name_of, self.methods)),
            "architectures": ", ".join(map(name_of, self.architectures)),
            "model": ", ".join(map(name_of, self.models)),
            "datasets": ", ".join(self.datasets),
            "diagnosis": self.diagnosis,
            "prediction": self.prediction,
        }
        return [f"{name}: {value}" for name, value in filters.items() if value]


def choose_study() -> Study:
    """Give the study opened by its path, or else the served one, or else the shipped one."""
    if is_owner():
        hint = "The folder that fundus study wrote"
        selection.path_box("Open a study on this computer", "study", _OF_STUDY, placeholder=hint)
    return Study(selection.path("study") or own_study() or SHIPPED_STUDY)


def require_named_study() -> None:
    """Refuse to show another study in place of the one that the address names."""
    if selection.text("study") and not selection.path("study"):
        st.button("Show the usual study", on_click=lambda: selection.change(study=None))
        raise FundusError(
            "This address names a study that was opened by its path. That needs the link with the "
            "secret, and after the dashboard restarts the path must be entered again."
        )


def choose_part(study: Study) -> StudyPart:
    """Draw the pickers of the score and the filters."""
    part = StudyPart(study, tuple(study.files))
    whole = part.scores()
    measure = selection.one(
        st.radio,
        "Score",
        MEASURES,
        "measure",
        "paper",
        format_func=MEASURES.__getitem__,
        help="A region's score is its share of a map's strongest pixels. Unsmoothed, the score of "
        "the original paper, rewards large regions and can rest on a few pixels. Smoothed blurs "
        "the map slightly first. Divided by area is the unsmoothed score over the region's area.",
    )
    threshold = selection.one(
        st.select_slider,
        "Threshold",
        THRESHOLDS,
        "above",
        DEFAULT_THRESHOLD,
        format_func="{:.0%}".format,
        help="The strongest pixels are those above this share of the map's maximum.",
    )
    titles = {name: scheme.title for name, scheme in SCHEMES.items()}
    scheme = selection.one(
        st.selectbox, "Sectors", titles, "scheme", DEFAULT_SCHEME, format_func=titles.get
    )
    return replace(
        part,
        measure=measure,
        scheme=scheme,
        threshold=threshold,
        methods=_some("Methods", whole.methods, "All that have enough eyes"),
        architectures=_some("Architectures", whole.models["architecture"].unique().tolist()),
        datasets=_some("Datasets", whole.eyes["dataset"].unique().tolist()),
        diagnosis=_one("Diagnosis", ["normal", "glaucoma"]),
        prediction=_one("Prediction", ["right", "wrong"]),
    )


def choose_scope(part: StudyPart) -> StudyPart:
    """Unless methods were picked, choose between many methods and many eyes."""
    if part.methods:
        return part
    scopes = (scores := part.scores()).scopes
    named = {f"{len(methods)} method{'s' * (len(methods) != 1)}": methods for methods in scopes}
    chosen = next(iter(named))
    if [*scopes] != [tuple(scores.methods)]:
        with st.container(horizontal=True, vertical_alignment="center"):
            # The counts of eyes stay out of the labels, which the address holds.
            chosen = selection.one(
                st.segmented_control,
                "Compare",
                named,
                "scope",
                chosen,
                label_visibility="collapsed",
            )
            choices = ", or ".join(f"{name} on {scopes[x]:,} eyes" for name, x in named.items())
            st.caption(f"Some methods were run on fewer eyes. You can compare {choices}.")
    return replace(part, methods=named[chosen])


def describe(part: StudyPart) -> None:
    """Say how large the whole study is, and which eyes it left out."""
    whole = StudyPart(part.study, part.files).scores()
    about = part.study.about()
    left_out = Counter(eye["reason"] for eye in about["left_out"].values())
    unsure = sum(count for reason, count in left_out.items() if "side is unsure" in reason)
    counts = {"whose side is unsure": unsure, "that could not be judged": left_out.total() - unsure}
    missing = [f"{count:,} {cause}" for cause, count in counts.items() if count]
    st.caption(
        f"{'The shipped' if part.study.folder == SHIPPED_STUDY else 'This'} study has "
        f"{whole.maps:,} maps of {len(whole.eyes):,} eyes. "
        + f"It leaves out {listed(missing)}. " * bool(missing)
        + f"A figure uses only the eyes that have all of its maps. {budget_note(about, part.methods)}"
    )


@st.cache_resource(max_entries=6, show_spinner="Reading the study")
def _whole(
    study: Study, files: tuple[Path, ...], measure: str, scheme: str, threshold: float
) -> StudyScores:
    return read_scores(study, measure, scheme, threshold)


def _some(label: str, options: list[str], otherwise: str = "All") -> tuple[str, ...]:
    chosen = selection.several(
        st.multiselect, label, options, label.lower(), format_func=name_of, placeholder=otherwise
    )
    return tuple(chosen)


def _one(label: str, options: list[str]) -> str | None:
    return selection.one(st.pills, label, options, label.lower(), None, format_func=str.capitalize)
