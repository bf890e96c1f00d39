"""What every file saved from Analysis records: the study, its scoring, its filters and its doubts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fundus_core.anatomy.sectors import SCHEMES
from fundus_core.dashboard.analysis.study_choice import StudyPart
from fundus_core.figures.saving import Caption
from fundus_core.metrics.study_scores import MEASURES
from fundus_core.study.outdated import outdated_warning
from fundus_core.text.findings import StudyFigure, budget_note


@dataclass(frozen=True)
class ShownFigure:
    """A figure and the part of the study that it shows. `name` stands for it in the address."""

    name: str
    part: StudyPart
    figure: StudyFigure
    same_class: bool = False

    def columns(self) -> dict[str, Any]:
        """Give the columns that every row of a CSV file ends with."""
        part = self.part
        filters = part.filters + ["only pairs that predict the same class"] * self.same_class
        warnings = [outdated_warning(part.study), budget_note(part.study.about(), part.methods)]
        return {
            "figure": self.figure.title,
            "study": part.name,
            "score": part.measure,
            "threshold": part.threshold,
            "scheme": part.scheme,
            "filters": "; ".join(filters),
            "finding": self.figure.sentence,
            "warning": " ".join(filter(None, warnings)),
        }

    def rows(self) -> list[dict[str, Any]]:
        """Give a row of a CSV file for each cell."""
        columns = self.columns()
        return [row | columns for row in self.figure.rows()]

    def caption(self, legend: str, thresholds: Sequence[float] = ()) -> Caption:
        """Give the words above the saved chart, which may show other `thresholds` than the part's."""
        part, figure, columns = self.part, self.figure, self.columns()
        above = ", ".join(f"{x:.0%}" for x in thresholds or [part.threshold])
        title = f"{figure.title} at each threshold" if thresholds else figure.title
        notes = [
            columns["warning"] and f"Warning: {columns['warning']}",
            f"Study: {part.name}. Score: {MEASURES[part.measure]}. Threshold: {above}. "
            f"Sectors: {SCHEMES[part.scheme].title}.",
            f"Filters: {columns['filters']}.",
            "" if thresholds else figure.sentence,
            f"{legend} {figure.basis}",
            figure.caveats,
        ]
        return Caption(title, title, notes)
