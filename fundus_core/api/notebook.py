"""How an eye and an explanation show themselves in a notebook."""

from typing import Any

import pandas as pd

from fundus_core.api.papers import figure, results_of
from fundus_core.export.files import png
from fundus_core.export.rows import score_row
from fundus_core.figures.still import draw_figure, draw_outlines
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.facts import eye_facts, rim_facts
from fundus_core.text.predictions import call_word, score_text
from fundus_core.text.results import map_title


def describe(shown: Eye | Explanation) -> str:
    if isinstance(shown, Eye):
        ratio = "no cup" if shown.vcdr is None else f"cup-to-disc {shown.vcdr:.2f}"
        notes = ["simulated" * shown.is_simulated, "see .question" * bool(shown.question)]
        return ", ".join(filter(None, [shown.side or "side unknown", ratio, *notes]))
    said = map_title(shown.method, shown.model)
    if shown.model.kind != "elsewhere":
        said += f", {call_word(shown)}, score {score_text(shown.p_glaucoma)}"
    return said + ", simulated" * shown.eye.is_simulated


def picture(shown: Eye | Explanation) -> bytes:
    if isinstance(shown, Eye):
        return png(draw_outlines(shown, 448), simulated=shown.is_simulated)
    return png(draw_figure(results_of(shown)[0]), simulated=shown.eye.is_simulated)


def plot(shown: Eye | Explanation, **options: Any) -> Any:
    if isinstance(shown, Explanation):
        return figure(shown, **options)
    from fundus_core.figures.plots import Plot

    axes = (drawn := Plot((3, 3))).add_axes((0, 0, 1, 1))
    axes.imshow(draw_outlines(shown, 900), interpolation="none")
    axes.set_axis_off()
    return drawn


def to_frame(shown: Eye | Explanation) -> pd.DataFrame:
    """Give one row, with the keys of `fundus predict` or the columns of `index.csv`."""
    if isinstance(shown, Explanation):
        return pd.DataFrame([score_row(results_of(shown)[0], "paper")])
    return pd.json_normalize(eye_facts(shown) | rim_facts(shown), sep="_")
