"""An edit of the rim as a record for JSON, and as files."""

from dataclasses import asdict, replace

from fundus_core.anatomy.drawn import save_outlines
from fundus_core.export.files import png
from fundus_core.figures.whatif_figure import draw_whatif
from fundus_core.models.catalogue import Model
from fundus_core.tasks.facts import Row, eye_facts
from fundus_core.tasks.rim_analysis import RimAnalysis
from fundus_core.tasks.whatif import WhatIf
from fundus_core.text import whatif as words


def whatif_facts(result: WhatIf) -> Row:
    """Give the record that `fundus whatif --json` prints, without its files."""
    facts, after = eye_facts(result.eye), eye_facts(result.edited_eye)
    stages = {"before": result.before, "after": result.after, "sham": result.sham}
    return facts | {
        "simulated": after["simulated"],
        "thin": result.thin,
        "scheme": result.scheme,
        "vcdr_before": facts["vcdr"],
        "vcdr_after": after["vcdr"],
        **{f"p_{stage}": each.p_glaucoma for stage, each in stages.items()},
        **{f"call_{stage}": each.call for stage, each in stages.items()},
        "models": {
            name: {f"p_{stage}": each.models[name] for stage, each in stages.items()}
            for name in result.before.models
        },
        "summary": words.outcome(result),
    }


def analysis_facts(analysis: RimAnalysis) -> Row:
    sentences = (words.curve_sentence, words.worth_sentence, words.smallest_sentence)
    return {
        "curve": list(map(asdict, analysis.curve)),
        "sectors": {name: asdict(x) | {"worth": x.worth} for name, x in analysis.sectors.items()},
        "smallest": analysis.smallest and asdict(analysis.smallest),
        "findings": [sentence(analysis) for sentence in sentences],
    }


def figure_file(result: WhatIf, models: list[Model]) -> bytes:
    return png(draw_whatif(result, words.whose(models)), simulated=result.edited_eye.is_simulated)


def whatif_files(result: WhatIf, models: list[Model]) -> dict[str, tuple[str, bytes]]:
    """Give the whole edited and sham photographs, the edited outlines and the figure, with names."""
    edited, sham = result.edited_eye, result.sham_eye
    is_simulated = edited.is_simulated
    stem = "simulated" if is_simulated else "unedited"
    upright = replace(edited.photograph, orientation=None)  # the saved picture is turned already
    # Only a side that was stated is saved: a guess must not come back as the user's word.
    side = None if edited.laterality.source == "model" or edited.question else edited.side
    return {
        "picture": (f"{stem}.png", png(upright.pixels, simulated=is_simulated)),
        "picture_outlines": (
            f"{stem}-outlines.json",
            save_outlines(edited.outlines, side, upright).encode(),
        ),
        "sham_picture": (f"{stem}-sham.png", png(sham.photograph.pixels, simulated=is_simulated)),
        "figure": (f"{stem}-figure.png", figure_file(result, models)),
    }
