"""The findings: the sentence, the prediction, the sector scores and the clinical measures."""

import streamlit as st

from fundus_core.anatomy.outlines import fill
from fundus_core.anatomy.sectors import REGION_NAMES, SCHEMES, pixel_angles
from fundus_core.dashboard.shared.components import show_chart
from fundus_core.dashboard.shared.controls import Display, setting_key
from fundus_core.figures import eye_charts, model_charts
from fundus_core.figures.wheel import wheel
from fundus_core.metrics.sector_scores import Scores, angular_profile
from fundus_core.models.catalogue import Model, catalogue
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.prediction import Prediction
from fundus_core.text import sentences

_REFINED_STEPS = 256


def show_summary(explanation: Explanation | None, scores: Scores | None) -> None:
    """A sentence waits for the finished map, since an early one may point elsewhere."""
    if explanation and explanation.is_final:
        st.markdown(sentences.summary(explanation, scores))


def show_question(eye: Eye) -> None:
    if eye.orientation_question:
        st.info(
            f"**Is this picture upright?** {eye.orientation_question} Answer under **Turn** above.",
            icon=":material/help:",
        )
    elif eye.laterality.question:
        st.info(
            f"**Which eye is this?** {eye.laterality.question} Choose it above.",
            icon=":material/help:",
        )


def show_prediction(explanation: Explanation) -> None:
    with st.container(horizontal=True, gap="medium", key="prediction"):
        st.metric("The model says", explanation.call.capitalize(), width="content")
        st.metric(
            "Model score",
            sentences.score_text(explanation.p_glaucoma),
            help=sentences.LIMITS,
            width="content",
        )


def show_votes(prediction: Prediction, chosen: Model) -> None:
    st.subheader("How the models vote", anchor=False, help=sentences.LIMITS)
    show_chart(model_charts.votes(prediction, catalogue(), chosen), "votes")
    st.caption(
        "Each dot is a model's score, and the diamond is the chosen one's. The models learned from "
        "the same photographs, so they can all be wrong together."
    )


def show_wheel(explanation: Explanation, scores: Scores | None, display: Display) -> None:
    if scores is None or explanation.eye.side is None:
        st.caption(
            "The map is empty, so it has no scores."
            if explanation.is_empty
            else "Sectors need the eye's side."
        )
        return
    show_chart(wheel([scores], explanation.eye.side, SCHEMES[display.scheme]), "wheel")
    st.caption(f"Where {_which_map(explanation)} is strongest", text_alignment="center")


def show_accuracy(explanation: Explanation) -> None:
    def change(option: str, value: object) -> None:
        st.session_state[setting_key(explanation.method.family.name, option)] = value

    note = sentences.settings_note(explanation)
    if not note or not explanation.is_final:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(note, width="content")
        if sentences.is_estimate(explanation):
            st.button("Refine to exact", on_click=change, args=("masks", "all"))
        if int(explanation.settings.get("steps", _REFINED_STEPS)) < _REFINED_STEPS:
            st.button(
                f"Refine to {_REFINED_STEPS} steps", on_click=change, args=("steps", _REFINED_STEPS)
            )


def show_bars(explanation: Explanation, scores: Scores) -> None:
    st.subheader(
        "Scores against chance",
        anchor=False,
        help="The paper's score is each region's share of the pixels above the threshold. It can rest "
        "on very few, so the smoothed score applies the same rule after a slight blur. "
        "Chance is the region's share of the area.",
    )
    show_chart(eye_charts.score_bars(scores), "bars")
    st.caption(
        f"From {_which_map(explanation)}. T temporal, N nasal, S superior, I inferior. "
        "Specialists expect early loss of rim at TI and TS, then T, and nasally last."
    )


def show_measures(eye: Eye, explanation: Explanation | None, display: Display) -> None:
    st.subheader("Disc and rim", anchor=False)
    rim = eye.rim(display.scheme)
    if eye.vcdr is None:
        st.caption("No cup is outlined, so there are no measures. Add one under Correct outlines.")
        return
    if rim and eye.side:
        profile = None
        if explanation and not explanation.is_empty:
            disc, size = explanation.outlines.disc, len(explanation.crop)
            profile = angular_profile(
                explanation.map, pixel_angles(disc, size, eye.side), fill(disc, size)
            )
        show_chart(eye_charts.tsnit(rim, profile), "tsnit")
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
    source = sentences.OUTLINE_SOURCES[eye.outlines.source]
    st.caption(f"Rim width in disc diameters: {widths}. {source}." if rim else f"{source}.")


def _which_map(explanation: Explanation) -> str:
    rough = not explanation.is_final or sentences.is_estimate(explanation)
    return f"the {'estimated ' * rough}{explanation.method.title} map"
