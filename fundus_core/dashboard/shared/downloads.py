"""Buttons that download what a page shows. A file is made only when its button is clicked."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.runtime import Runtime

from fundus_core.dashboard.shared.download_store import pause_between_sweeps
from fundus_core.export import files
from fundus_core.export.csv_tables import csv_bytes
from fundus_core.figures import still
from fundus_core.tasks.evidence import Evidence
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.result import Display


def file_name(eye: Eye, what: str) -> str:
    """Name a download, without its ending, after a hash of the photograph."""
    kind = "simulated-eye" if eye.is_simulated else "eye"
    return f"{kind}-{eye.photograph.digest[:8]}{f'-{eye.part}' if eye.part else ''}_{what}"


def name_if_asked(whose: str | None, key: str) -> str | None:
    """Offer to name the patient in a report. The choice does not pass on to the next patient."""
    is_asked = whose and st.checkbox("Name the patient in the report", key=f"named-{key}")
    return whose if is_asked else None


def save_result(evidence: Evidence, display: Display, whose: str | None) -> None:
    explanation = evidence.explanation
    name = file_name(explanation.eye, files.stem_of(explanation))

    def report() -> bytes:
        from fundus_core.export.pdf import report_pdf

        return report_pdf(evidence, display, named)

    def figure() -> bytes:
        result = evidence.result(display)
        drawn = still.draw_figure(result, still.PRINT_SCALE)
        return files.png_for_print(drawn, simulated=explanation.eye.is_simulated)

    def archive() -> bytes:
        return files.raw_archive([evidence.result(display)])

    named = name_if_asked(whose, explanation.eye.photograph.digest[:8])
    download_button("Report (PDF)", report, f"{name}.pdf", disabled=not evidence.is_complete)
    download_button("Figure (PNG)", figure, f"{name}.png")
    download_button("Raw map and scores", archive, f"{name}.zip")


def save_grid(name: str, title: str, finding: str, panels: list[still.Panel]) -> None:
    def figure() -> bytes:
        simulated = results[0].explanation.eye.is_simulated
        return files.png_for_print(still.draw_grid(title, finding, panels), simulated=simulated)

    results = [panel.result for panel in panels]
    download_button("Figure (PNG)", figure, f"{name}.png")
    download_button("Raw maps and scores", lambda: files.raw_archive(results), f"{name}.zip")


def csv_button(
    rows: list[Any] | Callable[[], list[Any]],
    title: str,
    key: str | None = None,
    label: str = "Table as CSV",
    **options: Any,
) -> None:
    """Offer rows as a CSV file. A function that gives them is called only on a click."""

    def table() -> bytes:
        return csv_bytes(rows() if callable(rows) else rows)

    download_button(label, table, f"{title}.csv", key=key or f"csv-{title}", **options)


def download_button(label: str, content: Callable[[], bytes], name: str, **options: Any) -> None:
    pause_between_sweeps(Runtime.instance().media_file_mgr)
    st.download_button(
        label, content, name, on_click="ignore", icon=":material/download:", **options
    )
