"""Teaching lists, and the button that bookmarks an eye into one."""

from collections import defaultdict
from dataclasses import asdict, dataclass

import streamlit as st

from fundus_core.dashboard.shared import library, records
from fundus_core.dashboard.shared.library import Folder
from fundus_core.dashboard.shared.page import errors_as_messages
from fundus_core.dashboard.shared.records_box import say_if_not_saved
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.errors import FundusError
from fundus_core.records.readings import MOST_LETTERS
from fundus_core.records.slides import MOST_SLIDES, Slide
from fundus_core.records.store import Key

_FIRST_LIST = "My cases"
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Bookmark:
    item: Item
    key: Key
    slide: Slide

    def save(self, visitor: Visitor, slide: Slide | None) -> None:
        """Change the slide, or with None remove it."""
        records.store_of(visitor, self.item).put(self.key, slide and asdict(slide))


def teaching_lists(visitor: Visitor, folder: Folder) -> dict[str, list[Bookmark]]:
    """Give each list's bookmarks among the open photographs, in their order."""
    lists: dict[str, dict[Key, Bookmark]] = defaultdict(dict)
    for item, own in records.records_of(
        visitor, library.all_items(visitor, folder), "slide"
    ).items():
        for key, value, _ in own:
            lists[key.name].setdefault(key, Bookmark(item, key, Slide(**value)))
    return {
        name: sorted(lists[name].values(), key=lambda bookmark: bookmark.slide.position)
        for name in sorted(lists)
    }


def bookmark_button(visitor: Visitor, folder: Folder, item: Item, part: int) -> None:
    popover = st.popover(
        "Bookmark",
        icon=":material/bookmark_add:",
        type="tertiary",
        key="bookmark",
        on_change="rerun",
    )
    if not popover.open:
        return
    lists = teaching_lists(visitor, folder)
    with popover, errors_as_messages():
        names, last = list(lists) or [_FIRST_LIST], st.session_state.get("last list")
        with st.form(f"bookmark-{item.id}-{part}", border=False):
            name = st.selectbox(
                "Teaching list",
                names,
                names.index(last) if last in names else 0,
                accept_new_options=True,
                help="Type a new name to start another list.",
            )
            caption = st.text_input("Caption, shown with the answer", max_chars=MOST_LETTERS)
            is_added = st.form_submit_button("Add to the list")
        if is_added and (name := (name or "").strip()):
            count = _add(visitor, item, part, name, caption, lists.get(name, []))
            st.session_state["last list"] = name
            st.text(f"It is case {count} of {name}. See it on the Teaching page.")
        say_if_not_saved(item)


def _add(
    visitor: Visitor, item: Item, part: int, name: str, caption: str, own: list[Bookmark]
) -> int:
    """An eye that is in the list already keeps its place, and its caption unless it gets a new one."""
    key = Key("slide", records.photograph_of(item), part, name)
    for number, bookmark in enumerate(own, 1):
        if bookmark.key == key:
            bookmark.save(
                visitor, Slide(bookmark.slide.position, caption or bookmark.slide.caption)
            )
            return number
    if len(own) >= MOST_SLIDES or len(name) > _LONGEST_NAME:
        raise FundusError(
            f"A list has at most {MOST_SLIDES} eyes, and its name {_LONGEST_NAME} letters."
        )
    slide = Slide(own[-1].slide.position + 1 if own else 1, caption)
    Bookmark(item, key, slide).save(visitor, slide)
    return len(own) + 1
