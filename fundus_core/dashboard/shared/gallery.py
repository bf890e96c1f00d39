"""The sidebar: uploads, the data folder and its gallery."""

import os
from concurrent.futures import ThreadPoolExecutor

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fundus_core.dashboard.shared import components, filters, identity, library, samples, selection
from fundus_core.dashboard.shared.dataset_download import download_button
from fundus_core.dashboard.shared.folder_scores import folder_scores
from fundus_core.dashboard.shared.library import Folder
from fundus_core.dashboard.shared.page import errors_as_messages, show_problem
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.dashboard.shared.records_box import records_box
from fundus_core.dashboard.shared.table_columns import table_notes
from fundus_core.dashboard.shared.uploads import forget_button, upload_box
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.datasets.entry import Entry
from fundus_core.models.catalogue import Model, select_models

_PAGE = 12
_MOST_PROBLEMS = 20


def photograph_picker(
    visitor: Visitor,
    folder: Folder,
    chosen: Item | None,
    model: Model | None = None,
    *,
    with_table: bool = False,
    blind: bool = False,
) -> None:
    """Draw the sidebar. For a `blind` reader it shows no diagnosis."""
    upload_box(visitor)
    if with_table and (count := len(library.shelf_of(visitor, folder, chosen))) > 1:
        kind = "uploads" if chosen and chosen.is_upload else "photographs"
        selection.switch(f"Table of all {count:,} {kind}", "table")
    shelf = "Uploads" if visitor.uploads else "Folder"
    if visitor.uploads and folder.items:
        shelf = selection.one(
            st.segmented_control,
            "Show",
            ["Folder", "Uploads"],
            "shelf",
            "Uploads" if chosen and chosen.is_upload else "Folder",
            label_visibility="collapsed",
        )
    if shelf == "Uploads":
        items = list(visitor.uploads.values())
        _gallery(items, chosen, blind)
        _problems([f"{item.label}: {item.problem}" for item in items if item.problem])
        forget_button(visitor)
    elif folder.items:
        filters.show_filters(items := list(folder.items.values()), blind=blind)
        items = filters.filtered(items, blind=blind)
        with errors_as_messages():
            items = _mistaken(items, folder, model) if model else items
        _gallery(items, chosen, blind)
        if not items:
            st.caption("No photograph fits.")
    else:
        _gallery(list(samples.SAMPLES.values()), chosen, blind)
        st.caption(samples.CREDIT)
    if folder.items or visitor.uploads or identity.is_hidden():
        identity.hide_switch()
    with errors_as_messages():
        records_box(visitor, folder)
    if is_owner() and not identity.is_hidden():
        folder_box(folder)
        download_button()


def _mistaken(items: list[Item], folder: Folder, model: Model) -> list[Item]:
    """Offer to keep only the eyes that the model gets wrong, which fill in as they are found."""
    if identity.is_hidden() or not any(x.entry.is_labelled for x in folder.items.values()):
        return items
    if not selection.switch("Only this model's mistakes", "mistakes"):
        return items
    scores = folder_scores(folder, select_models(model), _labelled, early=True)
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


def _gallery(items: list[Item], chosen: Item | None, blind: bool) -> None:
    tiles_here = st.container()
    page = _choose_page(items, chosen) if len(items) > _PAGE else 1
    shown = items[(page - 1) * _PAGE : page * _PAGE]
    are_samples = bool(items) and items[0].id in samples.SAMPLES
    with ThreadPoolExecutor(2) as pool:
        pictures = list(pool.map(library.thumbnail, shown))
    tiles = [
        {"id": item.id, "picture": picture, "chosen": item is chosen} | _tile_words(item, blind)
        for item, picture in zip(shown, pictures, strict=True)
    ]
    with tiles_here:
        kind = "samples" * are_samples
        components.mount("gallery", {"tiles": tiles, "kind": kind}, library.choose)
    has_names = items and not are_samples and not blind and identity.may_name(items[0])
    if has_names and (names := selection.expander(f"File names ({len(items):,})", "names")):
        _file_table(names, items, chosen)


def _tile_words(item: Item, blind: bool) -> dict[str, str | None]:
    diagnosis = None if blind else identity.diagnosis_of(item)
    if item.id in samples.SAMPLES:
        return {"caption": item.label, "note": "simulated" if item.thin else "real, healthy"}
    if not (patient := identity.patient_of(item)):
        return {"caption": " ".join(filter(None, [item.label, diagnosis]))}
    visit = (identity.visit_of(item) or "").replace("visit ", "v")
    # A date is too long to share a line.
    first, second = ([visit], []) if len(visit) < 5 else ([], [visit])
    return {
        "caption": " ".join(filter(None, [patient, item.entry.side, *first])),
        "note": "\n".join(filter(None, [*second, diagnosis])),
        "hint": identity.whose(item, item.entry.side),
    }


def _choose_page(items: list[Item], chosen: Item | None) -> int:
    """Draw the gallery's page numbers. Each list opens at the chosen photograph."""
    pages, listed = -(-len(items) // _PAGE), f"{items[0].label.split()[-1]}-{len(items)}"
    page = items.index(chosen) // _PAGE + 1 if chosen in items else 1
    page = next((n for n in range(1, pages + 1) if selection.text("page") == f"{n}-{listed}"), page)
    initial, bound = selection.watch(
        "page", page, lambda new: selection.change(page=f"{new}-{listed}"), listed
    )
    st.pagination(pages, default=initial, max_visible_pages=5, width="stretch", **bound)
    return page


def _file_table(place: DeltaGenerator, items: list[Item], chosen: Item | None) -> None:
    def choose_row(rows: list[int]) -> None:
        for row in rows:
            library.choose(items[row].id)

    marked = [items.index(chosen)] if chosen in items else []
    initial, bound = selection.watch(
        "files-listed",
        marked,
        choose_row,
        tuple(item.id for item in items),
        read=lambda state: list(state["selection"]["rows"]),
    )
    names = [item.entry.file_name for item in items]
    place.dataframe(
        {"No.": [item.label for item in items], "File": names},
        hide_index=True,
        key=bound["key"],
        on_select=bound["on_change"],
        selection_mode="single-row",
        selection_default={"selection": {"rows": initial}},
    )


def folder_box(folder: Folder) -> None:
    """Draw the owner's box for a folder's path, name the open folder, and say how it was read."""
    selection.path_box(
        "Open a folder on this computer",
        "folder",
        library.OF_FOLDER,
        placeholder="Its path",
        help="RIM-ONE DL and other public sets are recognised, as is a CSV or Excel table of labels.",
    )
    if selection.text("folder") and not selection.path("folder"):
        show_problem("This address names a folder from before a restart. Enter its path again.")
    if folder.items:
        st.text(f"Open folder: {folder.path}".encode(errors="replace").decode(), width="stretch")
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
