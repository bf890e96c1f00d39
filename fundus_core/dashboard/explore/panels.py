"""The findings: the sentence, the prediction, the sector scores and the clinical measures."""

import streamlit as st

from fundus_core.anatomy.outlines import fill
from fundus_core.anatomy.sectors import REGION_NAMES, pixel_angles
from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.components import show_chart
from fundus_core.dashboard.shared.controls import setting_key
from fundus_core.dashboard.shared.viewer import show_doubts
from fundus_core.figures import eye_charts, model_charts
from fundus_core.figures.wheel import wedges_of, wheel_chart
from fundus_core.metrics.sector_scores import Scores, angular_profile
from fundus_core.models.catalogue import Model, catalogue
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.prediction import Prediction
from fundus_core.tasks.result import Display, Result
from fundus_core.text.doubts import QUESTIONS
from fundus_core.text.eyes import OUTLINE_SOURCES
from fundus_core.text.predictions import LIMITS, call_word, score_text
from fundus_core.text.results import settings_note, summary, wheel_note

_SECTOR_NOTE = (
    "T temporal, N nasal, S superior, I inferior. "
    "Specialists expect early loss of rim at TI and TS, then T, and nasally last."
)


def show_summary(result: Result | None) -> None:
    """Show the sentence once the map is finished, since an early one may point elsewhere."""
    if result and result.explanation.is_final:
        st.markdown(summary(result))


def show_question(eye: Eye) -> None:
    if eye.orientation_question:
        asked, how = QUESTIONS["orientation"], "Answer under **Turn** above."
    else:
        asked, how = QUESTIONS["side"], "Choose it above."
    if eye.question:
        st.info(f"**{asked}** {eye.question} {how}", icon=":material/help:")


def show_prediction(explanation: Explanation) -> None:
    with st.container(horizontal=True, gap="small", key="prediction"):
        who = "The models say" if explanation.votes else "The model says"
        st.metric(who, call_word(explanation).capitalize(), width="content")
        st.metric(
            "Model score",
            score_text(explanation.p_glaucoma),
            help=LIMITS,
            width="content",
        )
        if (vcdr := explanation.eye.vcdr) is not None:
            st.metric("Cup-to-disc", f"{vcdr:.2f}", width="content")


def show_votes(prediction: Prediction, chosen: Model) -> None:
    st.subheader("How the models vote", anchor=False, help=LIMITS)
    show_chart(model_charts.votes(prediction, catalogue(), chosen), "votes")
    diamond = ", and the diamond is the chosen one's" * (chosen.name in prediction.models)
    st.caption(
        f"Each dot is a model's score{diamond}. The models learned from the same photographs, so "
        "they can all be wrong together."
    )


def show_wheel(result: Result) -> None:
    side = result.explanation.eye.side
    if not (wedges := wedges_of(result)) or side is None:
        is_empty = result.explanation.is_empty
        st.caption(
            "The map is empty, so it has no scores." if is_empty else "Sectors need the eye's side."
        )
        return
    show_chart(wheel_chart(wedges, side, result.display.scheme), "wheel")
    where = "" if result.location else f"Where {_which_map(result)} is strongest. "
    st.caption(f"{where}{wheel_note(result)}", text_alignment="center")


def show_accuracy(result: Result) -> None:
    """Show a finished map's doubts and settings, with a button that refines it where one can."""
    explanation = result.explanation

    def change(option: str, value: object) -> None:
        selection.change(**{setting_key(explanation.method.family.name, option): value})

    if not explanation.is_final:
        return
    show_doubts([result])
    if not (note := settings_note(explanation)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(note, width="content")
        if "estimate" in result.doubts:
            st.button("Refine to exact", on_click=change, args=("masks", "all"))
        if "sum" in result.doubts and explanation.settings["steps"] != "auto":
            st.button("Refine until it sums", on_click=change, args=("steps", "auto"))


def show_bars(result: Result) -> None:
    if result.location:
        st.subheader(
            "What the answer is made of",
            anchor=False,
            help="The bars add up to about the answer, on an open-ended scale where 0 is a score "
            "of 0.5.",
        )
        show_chart(eye_charts.evidence_bars(result.location.logits), "bars")
        st.caption(
            f"The total in each region, cup included, so wide ones count for more. {_SECTOR_NOTE}"
        )
    elif result.scores:
        _show_scores(result, result.scores)


def _show_scores(result: Result, scores: Scores) -> None:
    st.subheader(
        "Scores against chance",
        anchor=False,
        help="The unsmoothed score, which the original paper uses, is each region's share of the "
        "pixels above the threshold. It can rest on very few, so the smoothed score applies the "
        "same rule after a slight blur. "
        "Chance is the region's share of the area.",
    )
    show_chart(eye_charts.score_bars(scores), "bars")
    st.caption(f"From {_which_map(result)}. {_SECTOR_NOTE}")


def show_measures(eye: Eye, result: Result | None, display: Display) -> None:
    st.subheader("Disc and rim", anchor=False)
    rim = eye.rim(display.scheme)
    if eye.vcdr is None:
        st.caption("No cup is outlined, so there are no measures. Add one under Edit outlines.")
        return
    if rim and eye.side:
        profile, signed = None, None
        if result and not (explanation := result.explanation).is_empty:
            signed, placed = explanation.signed_map, explanation.placement
            disc, size = placed.frame.inward(eye.outlines.disc), placed.frame.size
            saliency = placed.to_frame(explanation.map if signed is None else signed)
            profile = angular_profile(
                saliency, pixel_angles(disc, size, eye.side), fill(disc, size)
            )
        show_chart(eye_charts.tsnit(rim, profile, signed=signed is not None), "tsnit")
    with st.container(horizontal=True, gap="small", key="measures"):
        st.metric("Vertical C/D", f"{eye.vcdr:.2f}", width="content")
        if rim:
            st.metric(
                "Thinnest rim",
                rim.thinnest,
                help=REGION_NAMES[rim.thinnest].capitalize(),
                width="content",
            )
            st.metric(
                "Rim order",
                " ".join(rim.order),
                help=f"Widest first. This {'follows' if rim.follows_isnt else 'does not follow'} "
                "the ISNT order. Only about 37% of normal eyes do on photographs "
                "(Poon et al. 2017), so it is no verdict.",
                width="content",
            )
    widths = (
        " · ".join(f"{name} **{width:.2f}**" for name, width in rim.sectors.items()) if rim else ""
    )
    source = OUTLINE_SOURCES[eye.outlines.source]
    st.caption(f"Rim width in disc diameters: {widths}. {source}." if rim else f"{source}.")


def _which_map(result: Result) -> str:
    rough = not result.explanation.is_final or "estimate" in result.doubts
    return f"the {'estimated ' * rough}{result.explanation.method.title} map"
