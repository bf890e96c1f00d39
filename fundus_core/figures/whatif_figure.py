"""An eye before an edit, after it, and after the sham, as one picture."""

from PIL import Image

from fundus_core.figures.stamp import stamped
from fundus_core.figures.still import Page
from fundus_core.tasks.whatif import WhatIf
from fundus_core.text.doubts import open_question
from fundus_core.text.predictions import FOOTNOTE, score_text
from fundus_core.text.whatif import SHAM, SHARES, outcome

_PANE, _GAP, _SCALE = 300, 16, 2


def draw_whatif(result: WhatIf, models: str) -> Image.Image:
    """Draw the three crops with their scores. `models` says in words whose scores they are."""
    page = Page(3 * _PANE + 4 * _GAP, _SCALE)
    top = page.flow(_GAP, 12, [f"What if the rim were different? {models}"], 21)
    top = page.flow(_GAP, top + 4, [outcome(result)], 15) + 8
    panes = {
        "Before": (result.eye, result.p_before),
        "Edited": (result.edited_eye, result.p_after),
        "Sham": (result.sham_eye, result.p_sham),
    }
    for column, (title, (eye, score)) in enumerate(panes.items()):
        x, picture = _GAP + column * (_PANE + _GAP), Image.fromarray(eye.crop(_SCALE * _PANE))
        page.paste(x, top, stamped(picture) if eye.is_simulated else picture)
        ratio = "" if eye.vcdr is None else f", cup-to-disc {eye.vcdr:.2f}"
        page.write(x, top + _PANE + 6, f"{title}: score {score_text(score)}{ratio}")
    notes = [open_question(result.eye), f"{SHARES} {SHAM}", FOOTNOTE]
    return page.image(page.flow(_GAP, top + _PANE + 34, notes, 12) + 10)
