"""An explanation's files on disk. Their names come from hashes, never from the photograph's."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from fundus_core.anatomy.sectors import DEFAULT_SCHEME
from fundus_core.export import files
from fundus_core.figures.still import PRINT_SCALE, draw_figure
from fundus_core.metrics.sector_scores import DEFAULT_THRESHOLD
from fundus_core.saliency.registry import settings_of
from fundus_core.storage import write_whole
from fundus_core.study.verdicts import sanity_verdicts
from fundus_core.tasks.evidence import gather_evidence
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.facts import Row
from fundus_core.text import reliability


@dataclass(frozen=True)
class Saver:
    out: Path
    scheme: str
    threshold: float
    for_print: bool
    pdf: bool

    def save(self, explanation: Explanation, at_hand: list[Explanation]) -> Row:
        """A PDF compares the map with the others `at_hand`."""
        (folder, stem), scoring = self._names(explanation), (self.scheme, self.threshold)
        row, written = (
            files.explanation_facts(explanation, *scoring),
            files.raw_files(explanation, stem),
        )
        written["figure"] = (f"{stem}.png", files.png(draw_figure(explanation, *scoring)))
        if self.for_print:
            large = draw_figure(explanation, *scoring, PRINT_SCALE)
            written["print"] = (f"{stem}-print.png", files.png_for_print(large))
        if self.pdf:
            from fundus_core.export.pdf import report_pdf

            checks = sanity_verdicts(explanation.model, explanation.method.id)
            evidence = gather_evidence(explanation, at_hand, checks)
            row["reliability"] = list(map(asdict, reliability.statements(evidence, *scoring)))
            written["pdf"] = (f"{stem}.pdf", report_pdf(evidence, *scoring))
        for name, content in written.values():
            write_whole(folder / name, content)
        return row | {key: str(folder / name) for key, (name, _) in written.items()}

    def _names(self, explanation: Explanation) -> tuple[Path, str]:
        """Whatever changes a map or its scores changes its name, so no run overwrites another's."""
        eye, model, family = explanation.eye, explanation.model, explanation.method.family
        outlines = (eye.outlines.disc, eye.outlines.cup)
        lines = [np.round(line, 1).tolist() for line in outlines if line is not None]
        which = _short_hash(eye.photograph.digest, eye.frame(model.size), lines, eye.side)
        stem = files.stem_of(explanation)
        choices = (explanation.settings, self.scheme, self.threshold, model.is_shipped)
        if choices != (settings_of(family, {}), DEFAULT_SCHEME, DEFAULT_THRESHOLD, True):
            stem += f"_{_short_hash(choices, model.digest)}"
        if explanation.method.is_own:
            stem += f"_{family.version:x}"
        return self.out / f"eye-{which}", stem


def _short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]
