"""Get an open dataset from the page. The download goes on through clicks and reloads."""

import threading
from dataclasses import dataclass

import streamlit as st

from fundus_core.dashboard.shared import library
from fundus_core.dashboard.shared.page import show_problem
from fundus_core.datasets.download import OPEN_SETS, OpenSet, download
from fundus_core.errors import FundusError


@dataclass
class _Transfer:
    open_set: OpenSet
    done: float = 0
    error: str | None = None
    ended: bool = False

    def run(self) -> None:
        try:
            download(self.open_set, self.open_set.default_folder, self._report)
        except FundusError as error:
            self.error = str(error)
        finally:
            self.ended = True

    def _report(self, done: float) -> None:
        self.done = done


_transfers: dict[str, _Transfer] = {}


def download_button() -> None:
    """Offer the open datasets, show a download's progress, and open the folder when it ends."""
    with st.expander("Get an open dataset", icon=":material/download:"):
        name = st.radio(
            "Dataset",
            OPEN_SETS,
            format_func=lambda name: OPEN_SETS[name].title,
            captions=[open_set.contents for open_set in OPEN_SETS.values()],
        )
        st.caption(OPEN_SETS[name].terms)
        running = name in _transfers and not _transfers[name].ended
        st.button("Download and open", disabled=running, on_click=_start, args=(name,))
    for name, transfer in list(_transfers.items()):
        if transfer.error:
            show_problem(_transfers.pop(name).error or "")
        else:
            _follow(name)


def _start(name: str) -> None:
    if name not in _transfers or _transfers[name].ended:
        _transfers[name] = _Transfer(OPEN_SETS[name])
        threading.Thread(target=_transfers[name].run, name="download", daemon=True).start()


@st.fragment(run_every=0.5)
def _follow(name: str) -> None:
    transfer = _transfers.get(name)
    if transfer and not transfer.ended:
        st.progress(transfer.done, f"Downloading {transfer.open_set.title}")
        return
    if transfer and not transfer.error:
        library.choose_folder(_transfers.pop(name).open_set.default_folder)
    st.rerun()
