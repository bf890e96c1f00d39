"""A patient's two eyes side by side, and one eye over time."""

import streamlit as st

from fundus_core.dashboard.patient.visits import Patient
from fundus_core.dashboard.shared import identity, library, selection, viewer
from fundus_core.dashboard.shared.components import data_uri, mount, show_chart
from fundus_core.dashboard.shared.downloads import csv_button, download_button, name_if_asked
from fundus_core.dashboard.shared.page import show_problem
from fundus_core.dashboard.shared.sortable_table import show_sortable_table
from fundus_core.figures.series_charts import measure_chart
from fundus_core.tasks.series import Series, Visit
from fundus_core.tasks.visits import laid_over
from fundus_core.text import patients as words
from fundus_core.text.predictions import FOOTNOTE
from fundus_core.text.results import summary

_FLICKER, _SHARPEST = 640, 560


def show_patient(patient: Patient, whose: str | None, heading: str, opened: str | None) -> None:
    """Lead with the findings. `opened` is the heading of the eye whose visits are shown at first."""
    latest = {name: series.visits[-1] for name, series in patient.series.items()}
    followed = {name: series for name, series in patient.series.items() if len(series.visits) > 1}
    with st.container(horizontal=True, vertical_alignment="center", key="patient-title"):
        st.text(whose or heading, width="stretch")
        if latest:
            _report_button(patient, latest, followed, whose)
    if patient.left_out:
        show_problem("\n".join(patient.left_out))
    with st.container(key="summary", gap="medium"):
        if len(latest) == 2:
            st.markdown(f"**Both eyes.** {words.asymmetry(*latest.values())}")
        for name, series in followed.items():
            st.markdown(f"**{name}.** {words.course(series)}")
    if followed:
        default = opened if opened in followed else next(iter(followed))
        views = {f"{name} over time": series for name, series in followed.items()}
        names = ["Both eyes" if len(latest) == 2 else "Latest photograph", *views]
        first = names[0] if len(latest) == 2 else f"{default} over time"
        view = selection.one(
            st.segmented_control, "Show", names, "eyes", first, label_visibility="collapsed"
        )
        if view in views:
            _show_series(views[view])
            return
    if latest:
        _show_side_by_side(patient, latest)


def _report_button(
    patient: Patient, latest: dict[str, Visit], followed: dict[str, Series], whose: str | None
) -> None:
    digest = next(iter(latest.values())).eye.photograph.digest[:8]
    named = name_if_asked(whose, digest)

    def report() -> bytes:
        from fundus_core.export.patient_pdf import patient_pdf

        return patient_pdf(latest, followed, patient.left_out, named)

    download_button("Report (PDF)", report, f"patient-{digest}.pdf")


def _show_side_by_side(patient: Patient, latest: dict[str, Visit]) -> None:
    for column, (name, visit) in zip(st.columns(2, gap="medium"), latest.items(), strict=False):
        shown, result = patient.shown[visit], visit.result
        size = len(result.explanation.crop)
        scene = viewer.scene_of(shown.item, visit.eye, size, result.display, _SHARPEST)
        data = {
            "scene": scene,
            "map": viewer.map_layers(result, size),
            "title": f"{name} · {visit.title}",
        }
        with column:
            mount("eyes", data, key=f"eye-{visit.eye.side}")
            st.markdown(summary(result))
            viewer.show_doubts([result], key=f"doubts-{visit.eye.side}")
            values = library.selection_of(shown.item.id, shown.part)
            selection.link("Explore", "Open in Explore", values, icon=":material/visibility:")
            identity.show_columns(shown.item, f"cells-{visit.eye.side}")
    if len(latest) == 2:
        _show_table("asymmetry", words.asymmetry_table(*latest.values()))
        st.caption(f"Each eye's latest photograph. Rim widths are in disc diameters. {FOOTNOTE}")


def _show_series(series: Series) -> None:
    visits, side = series.visits, series.visits[0].eye.side
    names = [f"{end}-{side}" for end in ("from", "to")]
    ends = zip(names, (1, len(visits)), strict=True)
    pair = [selection.number_in(name, 1, len(visits), default) - 1 for name, default in ends]
    data = {
        "series": visits[0].eye.photograph.digest[:8],
        "visits": [
            {"title": x.title, "failed": x.is_unregistered, "isSimulated": x.eye.is_simulated}
            | {"picture": data_uri(laid_over(visits[0].eye, x.eye, x.fit, _FLICKER))}
            for x in visits
        ],
        "pair": pair,
    }

    def choose(chosen: list[int]) -> None:
        selection.change(**{name: n + 1 for name, n in zip(names, chosen, strict=True)})

    pictures, charts = st.container(key="series").columns([1, 1.15], gap="medium")
    with pictures:
        mount("flicker", data, choose)
        is_failed = any(visit.is_unregistered for visit in visits)
        (show_problem if is_failed else st.caption)(words.registration_note(series))
    with charts:
        cells = st.grid(3, min_column_width=165, gap="small")
        for measure in words.TITLES:
            with cells.container():
                show_chart(measure_chart(series, measure), f"course-{measure}")
        st.caption(f"{words.band_note(series)} {FOOTNOTE}")
    if numbers := selection.expander("The numbers", "numbers"):
        with numbers:
            _show_table("visits", words.visits_table(series))
            st.caption("A star marks a value outside the band.")
            rows = [
                {"photograph": n, "years": x.years, "eye": side, **x.measures}
                | {"beyond": " ".join(series.beyond(x)), "registered": not x.is_unregistered}
                for n, x in enumerate(visits, 1)
            ]
            csv_button(rows, "Visits")


def _show_table(name: str, table: list[list[str]]) -> None:
    header, *rows = table
    show_sortable_table(
        name, {str(n): dict(zip(header, x, strict=True)) for n, x in enumerate(rows)}, {}
    )
