"""The pickers of model, method and display that Explore and Compare share."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES
from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.page import show_problem
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.errors import FundusError
from fundus_core.locations import own_study
from fundus_core.metrics.sector_scores import DEFAULT_THRESHOLD, SCORES
from fundus_core.models.catalogue import DEFAULT_MODEL, Model, catalogue, ensemble, unusable_files
from fundus_core.saliency.options import Option, Value
from fundus_core.saliency.registry import DEFAULT_METHOD, KINDS, METHODS, Family, Method, Settings
from fundus_core.tasks.explanation import default_method
from fundus_core.tasks.result import LAYERS, Display, layers_for
from fundus_core.tasks.targets import gives_reason
from fundus_core.text.standings import standing_label, standing_sentence

_OFFERED = (32, 64, 128, 256, 512)


@dataclass(frozen=True)
class Choice:
    """The model to explain, and the method and settings to explain it with."""

    model: Model
    method: Method
    settings: Settings


def choose_model_and_method(*, ensembles: bool = False) -> Choice:
    """Draw the pickers of method, model and the method's settings.

    With `ensembles`, a signed method is offered all the models as one, which is then the default,
    and the class to explain can be chosen.
    """
    models = catalogue()
    if unusable := unusable_files():
        with st.sidebar:
            show_problem("\n".join(f"The model {file} is left out." for file in unusable))
            view = "Describe your model" if is_owner() else None
            selection.link("Models", "See what it needs", {"view": view}, icon=":material/edit:")
    if not models:
        raise FundusError("There are no trained models in the models folder.")
    asked = models.get(selection.text("model") or "")
    method_id = selection.one(
        st.selectbox,
        "Method",
        dict.fromkeys([DEFAULT_METHOD, *METHODS]),
        "method",
        default_method([asked] if asked else []).id,
        format_func=partial(
            _method_label, ranked=not (asked and asked.stated) or bool(own_study())
        ),
        help="\n\n".join(KINDS.values()),
        width=340,
    )
    default = DEFAULT_MODEL if DEFAULT_MODEL in models else next(iter(models))
    if ensembles and METHODS[method_id].signed and any(x.votes for x in models.values()):
        together = ensemble()
        models, default = {together.name: together} | models, together.name
    name = selection.one(
        st.selectbox,
        "Model",
        models,
        "model",
        default,
        format_func=lambda name: models[name].title,
        help="Each kind of network was trained five times, each time on a different part of the "
        "data. Each of the five models is called a fold. On Explore, HiResCAM can explain them all as one.",
        width=195,
    )
    family = METHODS[method_id].family
    model = models[name]
    with st.popover("Settings", icon=":material/tune:", disabled=not (family.options or ensembles)):
        settings = {option.name: _choose_setting(family, option) for option in family.options}
        if ensembles:
            target = selection.one(
                st.selectbox,
                "Class to explain",
                model.targets,
                "target",
                None,
                placeholder="The model's answer",
            )
            model = model.explaining(target)
    return Choice(model, METHODS[method_id], settings)


def describe(method: Method, model: Model) -> None:
    """Say what a method's maps show."""
    kind = KINDS[method.kind] * (not method.signed)
    standing = standing_sentence(method)
    if model.stated and not own_study():
        standing = "`fundus study` can rank the methods for your model."
    st.caption(f"**{method.title}.** {method.shows} {kind} {standing}")


def choose_score() -> str:
    """Draw the switch between the two scores."""
    return selection.one(
        st.segmented_control,
        "Score",
        SCORES,
        "score",
        "smoothed",
        format_func=SCORES.__getitem__,
        help="A sector's score is its share of the map's strongest pixels. Smoothed blurs the "
        "map slightly first, so that a few stray pixels cannot decide. Unsmoothed is the score "
        "of the original paper.",
    )


def choose_display(score: str | None = None, choice: Choice | None = None) -> Display:
    """Draw the pickers of how maps are scored and drawn, without the score's if that is given.

    One `choice` whose map names a rim needs no score and no threshold.
    """
    is_scored = not (choice and gives_reason(choice.method, choice.model))
    offered = layers_for(choice.method, choice.model) if choice else LAYERS
    has_sign = not choice or choice.method.is_own or choice.method.id == "intgrad"
    threshold = round(100 * DEFAULT_THRESHOLD)
    with st.container(horizontal=True, vertical_alignment="top"):
        score = score or (choose_score() if is_scored else Display.score)
        layers = selection.several(st.pills, "Show", offered, "show", offered[:-1], wrap=True)
        percent: dict[str, Any] = {"step": 5, "format": "%d%%", "width": 120}
        opacity = selection.number(st.slider, "Opacity", 0, 100, "opacity", 70, **percent)
        if is_scored:
            threshold = selection.number(
                st.slider,
                "Threshold",
                5,
                95,
                "threshold",
                threshold,
                help="The strongest pixels are those above this share of the map's maximum. "
                "The paper uses 75%.",
                **percent,
            )
        scheme = selection.one(
            st.selectbox,
            "Sectors",
            SCHEMES,
            "scheme",
            DEFAULT_SCHEME,
            format_func=lambda name: SCHEMES[name].title,
            help="The sectors' angles: temporal / each of the four narrow ones / nasal.",
            width=170,
        )
        signed = has_sign and selection.switch(
            "With sign",
            "signed",
            help="Also draw what speaks against the answer, where a method gives that.",
        )
    return Display(layers, opacity / 100, threshold / 100, scheme, score, signed=signed)


def settings_in_use(family: Family) -> Settings:
    """Give a method's selected settings, whether or not that method is on screen."""
    return {option.name: _selected(family, option) for option in family.options}


def setting_key(family: str, option: str) -> str:
    """Give the name under which the selection holds a method's setting."""
    return f"{family}.{option}"


def _method_label(method_id: str, *, ranked: bool) -> str:
    method = METHODS[method_id]
    kind = f"{method.kind}{'' if method.in_paper else ', extra'}"
    return f"{method.title} ({'for and against' if method.signed else kind}){standing_label(method) * ranked}"


def _selected(family: Family, option: Option) -> Value:
    with suppress(FundusError):
        return option.parse(selection.text(setting_key(family.name, option.name)))
    return option.default


def _choose_setting(family: Family, option: Option) -> Value:
    name, value = setting_key(family.name, option.name), _selected(family, option)
    if option.limits and not option.words:
        kind: Any = type(option.default)
        low, high = map(kind, option.limits)
        selection.number(st.number_input, option.title, low, high, name, kind(option.default))
    else:
        low, high = option.limits or (1, 0)
        offered = {*_OFFERED, option.default, value} - {*option.words}
        numbers = [x for x in sorted(offered) if low <= float(x) <= high]
        selection.one(st.selectbox, option.title, [*numbers, *option.words], name, option.default)
    return value
