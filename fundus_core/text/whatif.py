"""An edit of the rim, and what the models made of it, in words."""

from fundus_core.anatomy.rim_edit import ALL, Shares
from fundus_core.anatomy.sectors import REGION_NAMES
from fundus_core.metrics.calls import call_of
from fundus_core.models.catalogue import Model
from fundus_core.tasks.rim_analysis import RESTORED, THINNED, RimAnalysis
from fundus_core.tasks.whatif import WhatIf
from fundus_core.text.predictions import score_text
from fundus_core.text.words import listed

SHAM = "The sham moves the tissue as far, but sideways, so the rim keeps its width."
SHARES = (
    "Thinning takes away that part of the rim's width. Restoring gives back that part of the cup's "
    "radius. A sector's edit adds to the one all round."
)
WORTH = (
    f"Each bar runs from the score with that sector alone restored by {-RESTORED}% to the score with "
    f"it thinned by {THINNED}%. The dotted line is the unedited eye. Sectors differ in size."
)
BELIEVABLE_RATIO = 0.85
_EXTREME = (
    f"Above a ratio of {BELIEVABLE_RATIO}, an edited disc can look pale rather than cupped, so do "
    "not rely on the score there."
)
_ABOUT_AS_MUCH = 0.85
_NOTICEABLE = 0.05  # a smaller change of score is not put down to anything


def edit_phrase(thin: Shares) -> str:
    """Word an edit, as in "thinning the inferior temporal rim by 60%"."""
    places: dict[float, list[str]] = {}
    for place, share in thin.items():
        if place != ALL:
            places.setdefault(share, []).append(REGION_NAMES[place])
    edits = [("the rim all round", thin[ALL])] if ALL in thin else []
    edits += [(f"the {listed(names)} rim", share) for share, names in places.items()]
    return listed(
        f"{'thinning' if share > 0 else 'restoring'} {where} by {abs(100 * share):.3g}%"
        for where, share in edits
    )


def outcome(result: WhatIf) -> str:
    """Say what the edit did to the score, and whether the sham lets that be put down to the rim."""
    is_extreme = (result.vcdr_after or 0) > max(BELIEVABLE_RATIO, result.vcdr_before or 0)
    return f"{_effect(result)} {_EXTREME}" if is_extreme else _effect(result)


def _effect(result: WhatIf) -> str:
    before, after, sham = result.p_before, result.p_after, result.p_sham
    if not result.thin:
        return f"Nothing is edited. The score is {score_text(before)}."
    edit, change = _capital(edit_phrase(result.thin)), after - before
    scores = f"from {_called(before)} to {_called(after)}"
    if abs(change) < _NOTICEABLE:
        return f"{edit} hardly moves the score: {scores}. The sham gives {score_text(sham)}."
    if (sham - before) / change > 0.5:
        verdict = "so the change may come from the editing and not from the rim"
    elif abs(sham - before) > abs(change) / 2:
        verdict = "so editing alone also moves this score"
    else:
        verdict = "so the change comes mostly from the rim"
    moves = "raises" if change > 0 else "lowers"
    return f"{edit} {moves} the score {scores}. The sham gives {score_text(sham)}, {verdict}."


def whose(models: list[Model]) -> str:
    return models[0].title if len(models) == 1 else f"Mean of {len(models)} models"


def curve_sentence(analysis: RimAnalysis) -> str:
    first, last = analysis.curve[0], analysis.curve[-1]
    peak = max(analysis.curve, key=lambda trial: trial.p_glaucoma)
    said = (
        f"As the ratio grows evenly from {first.vcdr:.2f} to {last.vcdr:.2f}, the score goes from "
        f"{score_text(first.p_glaucoma)} to {score_text(last.p_glaucoma)}."
    )
    if peak.p_glaucoma - max(first.p_glaucoma, last.p_glaucoma) < _NOTICEABLE:
        return said
    said += f" It peaks at {score_text(peak.p_glaucoma)}, at a ratio of {peak.vcdr:.2f}."
    return f"{said} {_EXTREME}" if last.vcdr > BELIEVABLE_RATIO else said


def worth_sentence(analysis: RimAnalysis) -> str:
    if not analysis.sectors:
        return "Sectors need the eye's side."
    name, top = max(analysis.sectors.items(), key=lambda each: abs(each[1].worth))
    if abs(top.worth) < _NOTICEABLE:
        return f"No sector's rim alone moves the score by as much as {_NOTICEABLE}."
    close = [
        REGION_NAMES[other]
        for other, sector in analysis.sectors.items()
        if other != name and sector.worth / top.worth > _ABOUT_AS_MUCH
    ]
    return (
        f"The {REGION_NAMES[name]} rim is worth the most: the score is {score_text(top.p_restored)} "
        f"with it restored, and {score_text(top.p_thinned)} with it thinned."
    ) + f" Nearly as much: {listed(close)}." * bool(close)


def smallest_sentence(analysis: RimAnalysis) -> str:
    before, smallest = analysis.unedited.p_glaucoma, analysis.smallest
    towards = "normal" if before > 0.5 else "glaucoma"
    if smallest is None:
        return f"No edit that was tried tips the score across 0.5, towards {towards}."
    return (
        f"The smallest edit found that tips the score towards {towards} is "
        f"{edit_phrase(smallest.thin)}. It changes {max(smallest.area, 0.01):.0%} of the disc, and "
        f"takes the score from {score_text(before)} to {score_text(smallest.p_glaucoma)}."
    )


def _called(score: float) -> str:
    return f"{score_text(score)} ({call_of(score)})"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
