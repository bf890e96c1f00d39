"""The pickers. What they hold is in the URL."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from fundus_core.anatomy.sectors import SCHEMES
from fundus_core.dashboard.shared import edits
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.errors import FundusError
from fundus_core.metrics.sector_scores import DEFAULT_THRESHOLD, MEASURES
from fundus_core.models.catalogue import DEFAULT_MODEL, Model, catalogue
from fundus_core.photos.photograph import SIDE_NAMES
from fundus_core.saliency.options import Option, Value
from fundus_core.saliency.registry import KINDS, METHODS, Family, Method, Settings
from fundus_core.tasks.eye import Eye

LAYERS = ("Map", "Strongest", "Disc", "Cup", "Sectors", "Red-free")
_OFFERED = (32, 64, 128, 256, 512)
_KEPT: dict[str, Any] = {"bind": "query-params", "persist_state": "session"}


@dataclass(frozen=True)
class Choice:
    model: Model
    method: Method
    settings: Settings


@dataclass(frozen=True)
class Display:
    layers: list[str]
    opacity: float
    threshold: float
    scheme: str
    score: str = "smoothed"


def choose_model_and_method() -> Choice:
    models = catalogue()
    if not models:
        raise FundusError("There are no trained models in the models folder.")
    method_id = st.selectbox(
        "Method",
        METHODS,
        format_func=_method_label,
        key="method",
        **_KEPT,
        help="\n\n".join(KINDS.values()),
        width=290,
    )
    name = st.selectbox(
        "Model",
        models,
        list(models).index(DEFAULT_MODEL) if DEFAULT_MODEL in models else 0,
        format_func=lambda name: models[name].title,
        key="model",
        **_KEPT,
        help="The folds are one kind of network, each trained on a different part of the data.",
        width=195,
    )
    family = METHODS[method_id].family
    with st.popover("Settings", icon=":material/tune:", disabled=not family.options):
        settings = {o.name: _setting(setting_key(family.name, o.name), o) for o in family.options}
    return Choice(models[name], METHODS[method_id], settings)


def describe(method: Method) -> None:
    st.caption(f"**{method.title}.** {method.shows} {KINDS[method.kind]}")


def choose_side(visitor: Visitor, item: Item, eye: Eye) -> None:
    settled = None if eye.laterality.question else eye.side
    name = edits.side_key(item, eye.part)
    key = f"side-{name}"
    st.session_state[key] = settled

    def remember() -> None:
        visitor.sides[name] = st.session_state[key]

    st.segmented_control(
        "Eye",
        SIDE_NAMES,
        format_func=lambda side: SIDE_NAMES[side].replace(" eye", ""),
        key=key,
        required=True,
        on_change=remember,
    )


def choose_display() -> Display:
    with st.container(horizontal=True, vertical_alignment="top", gap="medium"):
        layers = st.pills(
            "Show",
            LAYERS,
            selection_mode="multi",
            default=LAYERS[:-1],
            key="show",
            **_KEPT,
        )
        opacity = st.slider("Opacity", 0, 100, 70, 5, "%d%%", "opacity", width=120, **_KEPT)
        threshold = st.slider(
            "Threshold",
            5,
            95,
            round(100 * DEFAULT_THRESHOLD),
            5,
            "%d%%",
            "threshold",
            "The strongest pixels are those above this share of the map's maximum. The paper uses 75%.",
            width=120,
            **_KEPT,
        )
        scheme = st.selectbox(
            "Sectors",
            SCHEMES,
            format_func=lambda name: SCHEMES[name].title,
            key="scheme",
            **_KEPT,
            help="The sectors' angles: temporal / each of the four narrow ones / nasal.",
            width=175,
        )
    return Display(list(layers), opacity / 100, threshold / 100, scheme)


def choose_measure() -> str:
    return st.radio(
        "Rho is taken over",
        MEASURES,
        list(MEASURES).index("smoothed"),
        MEASURES.__getitem__,
        "ranked",
        "The paper's score rewards large regions, and can rest on a few pixels.",
        horizontal=True,
        **_KEPT,
    )


def settings_in_use(family: Family) -> Settings:
    """As the visitor left them when that method was last chosen."""
    held = st.session_state
    return {
        option.name: option.parse(held.get(setting_key(family.name, option.name), option.default))
        for option in family.options
    }


def setting_key(family: str, option: str) -> str:
    return f"{family}.{option}"


def _method_label(method_id: str) -> str:
    method = METHODS[method_id]
    return f"{method.title} ({method.kind}{'' if method.in_paper else ', extra'})"


def _setting(key: str, option: Option) -> Value:
    shared: dict[str, Any] = {"key": key, **_KEPT}
    if option.limits and not option.words:
        kind: Any = type(option.default)
        low, high = (kind(limit) for limit in option.limits)
        return option.parse(
            st.number_input(option.title, low, high, kind(option.default), **shared)
        )
    low, high = option.limits or (1, 0)
    offered = {*_OFFERED, option.default} - {*option.words}
    numbers = [str(x) for x in sorted(offered) if low <= float(x) <= high]
    choices = [*numbers, *option.words]
    return option.parse(
        st.selectbox(option.title, choices, choices.index(str(option.default)), **shared)
    )
