"""What every page starts with."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.privacy import admit, is_admitted, keep_server_private
from fundus_core.dashboard.shared.secret import announce
from fundus_core.errors import FundusError
from fundus_core.locations import ROOT, shows_own_files
from fundus_core.saliency.own import load_own_methods
from fundus_core.text.predictions import NOT_A_DIAGNOSIS
from fundus_core.worker.engine import shared_engine


def start_page(title: str) -> None:
    """Admit the browser, read its address, and draw the header."""
    keep_server_private()
    load_own_methods()
    shared_engine()
    st.set_page_config(f"{title} · Fundus saliency", str(ROOT / "assets" / "icon.svg"), "wide")
    try:
        announce()  # `streamlit run` runs none of this code until a browser comes
    except FundusError as error:
        show_problem(str(error))
        st.stop()
    admit()
    selection.follow_address()
    shows_own_files.set(is_admitted())
    # Not st.html, whose code arrives later than the first picture.
    style = (ROOT / "assets" / "page.css").read_text("utf-8")
    st.markdown(f"<style>{style}</style>", unsafe_allow_html=True)
    with st.container(key="masthead", horizontal=True, vertical_alignment="bottom"):
        st.title("Fundus saliency", anchor=False, width="content")
        with st.container(key="pages", horizontal=True, gap=None, width="content"):
            for name, script in selection.PAGES.items():
                label = f"**{name}**" if name == title else name
                st.page_link(script, label=label, query_params=selection.address_with())
        st.caption(f"See why a neural network calls an eye glaucomatous. {NOT_A_DIAGNOSIS}")
    if not is_admitted():
        st.info(
            "You see only the sample and your own uploads. For folders, open the link that the "
            "dashboard printed in the terminal where it was started.",
            icon=":material/lock:",
        )


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Show an error that a user can mend as a message, and go on with the page."""
    try:
        yield
    except FundusError as error:
        show_problem(str(error))


def show_problem(message: str) -> None:
    """Show a message as plain text, since it can quote what a user wrote."""
    with st.container(border=True, horizontal=True, wrap=False):
        st.markdown(":material/error:", width="content")
        st.text(message, width="stretch")
