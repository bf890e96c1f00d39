"""Buttons that download what a page shows. A file is made only when its button is clicked."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from fundus_core.dashboard.shared.controls import Display
from fundus_core.export import files
from fundus_core.export.csv_tables import csv_bytes
from fundus_core.figures import still
from fundus_core.tasks.evidence import Evidence
from fundus_core.tasks.explanation import Explanation


def save_explanation(evidence: Evidence, display: Display, *, is_complete: bool) -> None:
    explanation, scoring = evidence.explanation, (display.scheme, display.threshold)
    name = f"eye-{explanation.eye.photograph.digest[:8]}_{files.stem_of(explanation)}"

    def report() -> bytes:
        from fundus_core.export.pdf import report_pdf

        return report_pdf(evidence, *scoring)

    def figure() -> bytes:
        return files.png_for_print(still.draw_figure(explanation, *scoring, still.PRINT_SCALE))

    _button("Report (PDF)", report, f"{name}.pdf", disabled=not is_complete)
    _button("Figure (PNG)", figure, f"{name}.png")
    _button("Raw map and scores", lambda: files.raw_archive([explanation], *scoring), f"{name}.zip")


def save_sheet(titled: list[tuple[str, Explanation]], display: Display) -> None:
    explanations, scoring = [each for _, each in titled], (display.scheme, display.threshold)
    name = f"eye-{explanations[0].eye.photograph.digest[:8]}_compared"
    with st.container(horizontal=True):
        _button(
            "Figure (PNG)",
            lambda: files.png_for_print(still.draw_sheet(titled, *scoring)),
            f"{name}.png",
        )
        _button(
            "Raw maps and scores", lambda: files.raw_archive(explanations, *scoring), f"{name}.zip"
        )


def csv_button(rows: list[Any], title: str, key: str | None = None, **options: Any) -> None:
    _button(
        "Table as CSV",
        lambda: csv_bytes(rows),
        f"{title}.csv",
        key=key or f"csv-{title}",
        **options,
    )


def _button(label: str, content: Callable[[], bytes], name: str, **options: Any) -> None:
    st.download_button(
        label, content, name, on_click="ignore", icon=":material/download:", **options
    )
