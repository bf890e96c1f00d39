"""The sidebar: uploads, the data folder and its gallery."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fundus_core.dashboard.shared import components, library
from fundus_core.dashboard.shared.dataset_download import download_button
from fundus_core.dashboard.shared.folder_scores import folder_scores
from fundus_core.dashboard.shared.library import Folder
from fundus_core.dashboard.shared.page import errors_as_messages, show_problem
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.dashboard.shared.table_columns import table_notes
from fundus_core.dashboard.shared.uploads import forget_button, upload_box
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.datasets.entry import Entry
from fundus_core.models.catalogue import Model

_PAGE = 12
_MOST_PROBLEMS = 20


def photograph_picker(
    visitor: Visitor, folder: Folder, chosen: Item | None, model: Model | None, *, with_table: bool
) -> None:
    upload_box(visitor)
    if with_table and (count := len(library.shelf_of(visitor, folder, chosen))) > 1:
        kind = "uploads" if chosen and chosen.is_upload else "photographs"
        st.toggle(f"Table of all {count:,} {kind}", key="table")
    shelf = "Uploads" if visitor.uploads else "Folder"
    if visitor.uploads and folder.items:
        st.session_state.setdefault("shelf", "Uploads" if chosen and chosen.is_upload else "Folder")
        shelf = (
            st.segmented_control(
                "Show",
                ["Folder", "Uploads"],
                key="shelf",
                required=True,
                label_visibility="collapsed",
            )
            or shelf
        )
    if shelf == "Uploads":
        items = list(visitor.uploads.values())
        _gallery(items, chosen)
        _problems([f"{item.label}: {item.problem}" for item in items if item.problem])
        forget_button(visitor)
    elif folder.items:
        items = _filtered(list(folder.items.values()))
        with errors_as_messages():
            items = _mistaken(items, folder, model) if model else items
        _gallery(items, chosen)
    else:
        _gallery([library.SAMPLE], chosen)
        st.caption(library.SAMPLE_CREDIT)
    if is_owner():
        folder_box(visitor, folder)
        download_button(visitor)


def _filtered(items: list[Item]) -> list[Item]:
    for fact in ("diagnosis", "split"):
        values = {getattr(item.entry, fact) or "unlabelled" for item in items}
        if len(values) > 1:
            wanted = st.pills(
                fact.capitalize(), sorted(values), format_func=str.capitalize, key=fact,
                label_visibility="collapsed", bind="query-params",
            )  # fmt: skip
            items = [i for i in items if wanted in (None, getattr(i.entry, fact) or "unlabelled")]
    return items


def _mistaken(items: list[Item], folder: Folder, model: Model) -> list[Item]:
    """On request, only the eyes that the model gets wrong. They fill in as they are found."""
    if not any(item.entry.is_labelled for item in folder.items.values()):
        return items
    if not st.toggle("Only this model's mistakes", key="mistakes", bind="query-params"):
        return items
    scores = folder_scores(folder, [model], _labelled, early=True)
    wrong = {
        entry.path
        for entry, prediction in zip(scores.entries, scores.predictions, strict=False)
        if prediction and prediction.call not in (entry.diagnosis, "borderline")
    }
    mistaken = [item for item in items if item.entry.path in wrong]
    if scores.finished:
        labelled = sum(item.entry.is_labelled for item in items)
        st.caption(
            f"It gets {len(mistaken):,} of these {labelled:,} labelled eyes wrong. "
            "A borderline call is not counted as a mistake."
        )
    return mistaken


def _labelled(entries: list[Entry], _: list[Model]) -> list[Entry]:
    return [entry for entry in entries if entry.is_labelled]


def _gallery(items: list[Item], chosen: Item | None) -> None:
    tiles_here = st.container()
    pages, page = -(-len(items) // _PAGE), 1
    if pages > 1:
        # Each list opens at its chosen photograph, and then keeps its own page.
        key = f"page-{items[0].id}-{len(items)}"
        first = items.index(chosen) // _PAGE + 1 if chosen in items else 1
        page = st.pagination(pages, default=first, key=key, max_visible_pages=5, width="stretch")
    shown = items[(page - 1) * _PAGE : page * _PAGE]
    with ThreadPoolExecutor(2) as pool:
        pictures = list(pool.map(library.thumbnail, shown))
    tiles = [
        {
            "id": item.id,
            "picture": picture,
            "caption": " ".join(filter(None, [item.label, item.entry.diagnosis])),
            "chosen": item is chosen,
        }
        for item, picture in zip(shown, pictures, strict=True)
    ]
    with tiles_here:
        components.mount("gallery", tiles, library.choose)
    if items and items != [library.SAMPLE] and (is_owner() or items[0].is_upload):
        names = st.expander(f"File names ({len(items):,})", key="names", on_change="rerun")
        if names.open:
            _file_table(names, items)


def _file_table(place: DeltaGenerator, items: list[Item]) -> None:
    def choose_row() -> None:
        for row in st.session_state["file_table"]["selection"]["rows"]:
            library.choose(items[row].id)

    names = [item.entry.path.name.encode(errors="replace").decode() for item in items]
    place.dataframe(
        {"No.": [item.label for item in items], "File": names},
        hide_index=True,
        key="file_table",
        on_select=choose_row,
        selection_mode="single-row",
    )


def folder_box(visitor: Visitor, folder: Folder) -> None:
    def open_typed() -> None:
        typed = st.session_state["folder_path"].strip().strip("\"'")
        visitor.folder = Path(os.path.abspath(os.path.expanduser(typed))) if typed else None
        st.session_state["shelf"] = "Folder"
        library.choose(None)

    st.text_input(
        "Open a folder on this computer",
        placeholder="Its path",
        key="folder_path",
        on_change=open_typed,
        help="RIM-ONE DL and other public sets are recognised, as is a CSV or Excel table of labels.",
    )
    if folder.path and not folder.items:
        exists = os.path.isdir(folder.path)
        show_problem("That folder holds no photographs." if exists else "There is no such folder.")
    _problems([problem.text for problem in folder.dataset.problems])
    table_notes(folder)


def _problems(problems: list[str]) -> None:
    if problems:
        more = [f"... and {len(problems) - _MOST_PROBLEMS} more."] * (
            len(problems) > _MOST_PROBLEMS
        )
        show_problem("\n".join(problems[:_MOST_PROBLEMS] + more))
