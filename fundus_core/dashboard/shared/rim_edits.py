"""The edit of the rim that the selection holds, and the simulated eyes that it makes."""

from collections.abc import Mapping

import streamlit as st

from fundus_core.anatomy.rim_edit import ALL, PLACES, Shares
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES
from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.provenance import fingerprint
from fundus_core.tasks.simulation import simulate, why_not_editable
from fundus_core.text.whatif import edit_phrase

SWITCH = "whatif"
NAMES = {place: f"thin.{place}" for place in PLACES}  # each holds a share in percent


def is_active() -> bool:
    """Outlines are edited on the photograph as it is, so the rim's edit waits meanwhile."""
    return selection.is_on(SWITCH) and not selection.is_on("edit")


def selected_scheme() -> str:
    return selection.one_of("scheme", SCHEMES, DEFAULT_SCHEME)


def selected_shares(eye: Eye) -> dict[str, float]:
    """Give the selected shares that are not 0, and that can be applied to this eye."""
    places = [x for x in PLACES if is_active() and not why_not_editable(eye, by_sector=x != ALL)]
    percents = {place: selection.number_in(NAMES[place], -100, 100, 0) for place in places}
    return {place: percent / 100 for place, percent in percents.items() if percent}


def select_shares(thin: Shares) -> None:
    """Select that edit in place of the present one."""
    selection.change(**address_of(thin))


def address_of(thin: Shares) -> Mapping[str, int | None]:
    return {name: round(100 * thin.get(place, 0)) or None for place, name in NAMES.items()}


def edited(visitor: Visitor, eye: Eye, *, sham: bool = False) -> Eye:
    """Apply the selected edit. The last one is kept, since a page is drawn many times."""
    if not (thin := selected_shares(eye)):
        visitor.last_edited.clear()
        return eye
    scheme = selected_scheme()
    made_of = (eye.photograph.digest, fingerprint(eye.outlines), eye.laterality, thin, scheme)
    last = visitor.last_edited.get(sham)
    if last is None or last[0] != made_of:
        last = visitor.last_edited[sham] = (made_of, simulate(eye, thin, scheme, sham=sham))
    return last[1]


def show_notice(item: Item, eye: Eye, *, with_undo: bool = False) -> None:
    """Say that the eye on the page is simulated, if it is, and how it was made."""
    if thin := selected_shares(eye):
        how = f"It was made by {edit_phrase(thin)}."
    elif item.thin:
        how = "It was made by thinning the rim of the healthy sample."
    elif eye.is_simulated:
        how = "This file was saved after its rim was edited."
    else:
        return
    with st.container(horizontal=True, vertical_alignment="center", key="simulated"):
        st.caption(f":material/science: **Simulated, not a real eye.** {how}", width="content")
        if thin and with_undo:
            st.button("Undo the edit", type="tertiary", on_click=select_shares, args=({},))
