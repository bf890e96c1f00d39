"""An explanation's files on disk. Their names come from hashes, never from the photograph's."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from fundus_core.export import files
from fundus_core.export.rows import result_facts
from fundus_core.figures.still import PRINT_SCALE, draw_figure
from fundus_core.photos.photograph import pixel_digest
from fundus_core.saliency.registry import settings_of
from fundus_core.storage import write_whole
from fundus_core.study.verdicts import verdicts_task
from fundus_core.tasks.evidence import gather_evidence
from fundus_core.tasks.facts import Row
from fundus_core.tasks.result import Display, Result
from fundus_core.tasks.task import Runner
from fundus_core.text import reliability


@dataclass(frozen=True)
class Saver:
    out: Path
    for_print: bool = False
    pdf: bool = False

    def save(self, result: Result, run: Runner) -> Row:
        """Write a result's files, and give its record. `run` computes what a PDF needs besides."""
        explanation, (folder, stem) = result.explanation, self._names(result)
        row, written = result_facts(result), files.raw_files(explanation, stem)
        simulated = explanation.eye.is_simulated
        written["figure"] = (f"{stem}.png", files.png(draw_figure(result), simulated=simulated))
        if self.for_print:
            large = draw_figure(result, PRINT_SCALE)
            written["print"] = (
                f"{stem}-print.png",
                files.png_for_print(large, simulated=simulated),
            )
        if self.pdf:
            from fundus_core.export.pdf import report_pdf

            evidence = gather_evidence(
                explanation, verdicts_task(explanation), run, result.display.scheme
            )
            row["reliability"] = list(map(asdict, reliability.statements(evidence, result.display)))
            written["pdf"] = (f"{stem}.pdf", report_pdf(evidence, result.display))
        for name, content in written.values():
            write_whole(folder / name, content)
        return row | {key: str(folder / name) for key, (name, _) in written.items()}

    def _names(self, result: Result) -> tuple[Path, str]:
        """Whatever changes a map or its scores changes its name, so no run overwrites another's."""
        explanation, display, usual = result.explanation, result.display, Display()
        eye, model, family = explanation.eye, explanation.model, explanation.method.family
        outlines = (eye.outlines.disc, eye.outlines.cup)
        lines = [np.round(line, 1).tolist() for line in outlines if line is not None]
        which = _short_hash(eye.photograph.digest, eye.frame(model.size), lines, eye.side)
        stem = files.stem_of(explanation)
        choices = (explanation.settings, display.scheme, display.threshold, model.is_shipped)
        if choices != (settings_of(family, {}), usual.scheme, usual.threshold, True):
            stem += f"_{_short_hash(choices, model.digest)}"
        if display.score != usual.score:
            stem += f"_{display.score}"
        stem += "_with-sign" * display.signed
        if model.kind == "elsewhere":
            stem += f"_{pixel_digest(explanation.map)[:10]}"
        if explanation.method.is_own:
            stem += f"_{family.version:x}"
        return self.out / f"eye-{which}", stem


def _short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]
