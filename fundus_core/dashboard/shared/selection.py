"""The selection: all that a visitor has picked in one browser tab, which its address shows.

The selection is read from the address when a page loads, and after Back or Forward. An action
changes it in a callback, and `follow_address` then writes it back in one step, which the browser
records as one history entry. A value that equals its default is left out of the address.
"""

import hashlib
import hmac
import os
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.dashboard.shared.secret import server_secret
from fundus_core.dashboard.shared.sessions import this_run

_OTHER_PAGES = ("Compare", "Patient", "Reading", "Teaching", "Analysis", "Models")
PAGES = {"Explore": "app.py"} | {name: f"pages/{name}.py" for name in _OTHER_PAGES}
Address = dict[str, list[str]]
Widget = Callable[..., Any]


@dataclass
class _Drawn:
    """A widget in the browser: the value that it was made with, and the one that it has now."""

    key: str
    identity: Hashable
    initial: Any
    value: Any


@dataclass
class _Selection:
    values: Address
    written: Address
    page: str
    links: list[Address] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)  # by token, if this is not the owner
    widgets: dict[str, _Drawn] = field(default_factory=dict)


# By token, for all of the owner's browsers, until the server stops.
_owners_texts: dict[str, str] = {}


def follow_address() -> None:
    """Read the address if the browser has moved to another, and otherwise bring it up to date."""
    selection, address, run = _selection(), _address(), this_run()
    is_new_page = selection.page != run.page_script_hash
    if run.is_history_navigation or (is_new_page and address in selection.links):
        selection.values = selection.written = address
    if is_new_page:
        selection.page, selection.links = run.page_script_hash, []
    # During quick clicks the browser still reports an address from before the last one written.
    if not selection.values == selection.written == address:
        st.query_params.from_dict(selection.values)
        selection.written = selection.values


def change(**values: object) -> None:
    """Change the selection, in a callback or just before `st.rerun`. None restores a default."""
    changer()(**values)


def changer() -> Callable[..., None]:
    """Give a `change` that is sure to happen, for the end of a slow callback.

    Streamlit ends a run at its next look at the session, if the browser has sent more meanwhile.
    """
    selection = _selection()

    def apply(**values: object) -> None:
        selection.values = _changed(selection.values, values)

    return apply


def address_with(**values: object) -> Address:
    """Give the address that the selection would have after those changes."""
    return _changed(_selection().values, values)


def _changed(address: Address, values: dict[str, object]) -> Address:
    address = address | {name: _texts(value) for name, value in values.items()}
    return {name: texts for name, texts in address.items() if texts}


def link(page: str, label: str, values: dict[str, object], **style: Any) -> None:
    """Draw a link that opens one of `PAGES` with those changes to the selection."""
    if (address := address_with(**values)) not in _selection().links:
        _selection().links.append(address)
    st.page_link(PAGES[page], label=label, query_params=address, **style)


def text(name: str) -> str | None:
    """Give the text that is selected under a name, if there is any."""
    return _selection().values.get(name, [None])[-1]


def is_on(name: str) -> bool:
    """Tell whether a switch or an expander of that name is on."""
    return text(name) == "true"


def one_of[T](name: str, options: Iterable[T], default: T) -> T:
    """Give the selected option, or the default if the address names none of them."""
    return next((option for option in options if str(option) == text(name)), default)


def number_in[Number: (int, float)](
    name: str, low: Number, high: Number, default: Number
) -> Number:
    """Give the selected number, or the default if the address has none within the limits."""
    with suppress(ValueError):
        if low <= (value := type(default)(text(name) or "")) <= high:
            return value
    return default


def private(name: str) -> str:
    """Give the text that the selected token stands for, or "". The owner's is for the owner only."""
    return _private_texts().get(text(name) or "", "")


def keep(**texts: str | None) -> None:
    """Select texts that the address must not show, such as a patient's name."""
    change(**{name: token_for(x) if x else None for name, x in texts.items()})


def path(name: str) -> Path | None:
    """Give the path that the selected token stands for. Only the owner gets it."""
    return Path(private(name)) if is_owner() and private(name) else None


def token_for(secret: str | Path) -> str:
    """Give the token that stands for a path or a text in the address, and reveals nothing of it."""
    token = hmac.new(server_secret().encode(), os.fsencode(secret), hashlib.sha256).hexdigest()
    _private_texts()[token[:12]] = str(secret)
    return token[:12]


def _private_texts() -> dict[str, str]:
    return _owners_texts if is_owner() else _selection().texts


def one[T](
    widget: Widget, label: str, options: Iterable[T], name: str, default: T, **style: Any
) -> T:
    """Draw a selectbox, radio, select slider, pills or segmented control for one of the options.

    With None as the default, the choice can be cleared.
    """
    options = list(options)
    value = one_of(name, options, default)
    # The browser reports a choice by its label, so new labels need a new widget.
    labels = tuple(map(style.get("format_func", str), options))
    initial, bound = _bind(name, value, default, (tuple(options), labels))
    if widget.__name__ in ("selectbox", "radio"):
        bound["index"] = None if initial is None else options.index(initial)
    elif widget.__name__ == "select_slider":
        bound["value"] = initial
    else:
        bound |= {"default": initial, "required": default is not None}
    widget(label, options, **bound, **style)
    return value


def several[T](
    widget: Widget,
    label: str,
    options: Iterable[T],
    name: str,
    default: Iterable[T] = (),
    **style: Any,
) -> list[T]:
    """Draw a multiselect or pills for any number of the options, and give those in their order."""
    options, default = list(options), list(default)
    texts = _selection().values.get(name, _texts(default))
    value = [option for option in options if str(option) in texts]
    initial, bound = _bind(name, value, default, tuple(options))
    if widget.__name__ != "multiselect":
        bound["selection_mode"] = "multi"
    widget(label, options, default=initial, **bound, **style)
    return value


def number[Number: (int, float)](
    widget: Widget, label: str, low: Number, high: Number, name: str, default: Number, **style: Any
) -> Number:
    """Draw a slider or a number input."""
    value = number_in(name, low, high, default)
    initial, bound = _bind(name, value, default, (low, high))
    widget(label, low, high, initial, **bound, **style)
    return value


def switch(label: str, name: str, **style: Any) -> bool:
    """Draw a toggle, which is off by default."""
    initial, bound = _bind(name, is_on(name), False)
    st.toggle(label, initial, **bound, **style)
    return is_on(name)


def expander(label: str, name: str) -> DeltaGenerator | None:
    """Draw an expander, and give its inside if it is open."""
    initial, bound = _bind(name, is_on(name), False, label)
    inside = st.expander(label, initial, **bound)
    return inside if is_on(name) else None


def tabs(labels: Iterable[str], name: str) -> tuple[str, DeltaGenerator]:
    """Draw tabs, and give the label and the inside of the open one."""
    labels = list(labels)
    value = one_of(name, labels, labels[0])
    initial, bound = _bind(name, value, labels[0], tuple(labels))
    return value, st.tabs(labels, default=initial, **bound)[labels.index(value)]


def path_box(label: str, name: str, cleared: Iterable[str] = (), **style: Any) -> Path | None:
    """Draw the owner's box for a path. A new path clears the names in `cleared`."""

    def open_typed(typed: str) -> None:
        typed = typed.strip().strip("\"'")
        token = token_for(Path(os.path.abspath(os.path.expanduser(typed)))) if typed else None
        change(**{name: token}, **dict.fromkeys(cleared))

    initial, bound = watch(name, str(path(name) or ""), open_typed)
    st.text_input(label, initial.encode(errors="replace").decode(), **bound, **style)
    return path(name)


def watch[T](
    name: str,
    value: T,
    on_pick: Callable[[T], None],
    identity: Hashable = None,
    read: Callable[[Any], T] = lambda state: state,
) -> tuple[T, dict[str, Any]]:
    """Give the initial value, key and callback of a widget that must show `value`.

    `on_pick` is called only for a user's change. Whenever anything else changes the value or the
    `identity`, the widget is replaced, so that a late message from the old one cannot pass for a click.
    `read` takes the value from the widget's state, where the two differ.
    """
    selection = _selection()
    drawn, identity = selection.widgets.get(name), (selection.page, identity)
    if not (
        drawn
        and drawn.key in st.session_state
        and (drawn.identity, _as_set(drawn.value)) == (identity, _as_set(value))
    ):
        # Streamlit leaves trailing spaces out of the CSS class that it makes of a key.
        key = f"{drawn.key} " if drawn else name
        drawn = selection.widgets[name] = _Drawn(key, identity, value, value)

    def changed() -> None:
        if selection.widgets[name] is not drawn or drawn.key not in st.session_state:
            return
        if (picked := read(st.session_state[drawn.key])) != drawn.value:
            drawn.value = picked
            on_pick(picked)

    return drawn.initial, {"key": drawn.key, "on_change": changed}


def _bind[T](
    name: str, value: T, default: T, identity: Hashable = None
) -> tuple[T, dict[str, Any]]:
    def select(picked: T) -> None:
        change(**{name: None if _as_set(picked) == _as_set(default) else picked})

    return watch(name, value, select, identity)


def _as_set(value: object) -> set[str]:
    return set(_texts(value))


def _texts(value: object) -> list[str]:
    if value is None or value is False:
        return []
    if isinstance(value, list | tuple):
        return [str(each) for each in value] or [""]
    return ["true" if value is True else str(value)]


def _address() -> Address:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def _selection() -> _Selection:
    if "selection" not in st.session_state:
        st.session_state["selection"] = _Selection(
            _address(), _address(), this_run().page_script_hash
        )
    selection: _Selection = st.session_state["selection"]
    return selection
