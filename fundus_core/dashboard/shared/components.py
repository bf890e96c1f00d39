"""The parts that run in the browser. Their pictures travel inside the page, so none has a URL."""

import base64
import functools
from collections.abc import Callable
from importlib import resources
from typing import Any

import cv2
import numpy as np
import plotly.graph_objects as go
import streamlit as st

from fundus_core.figures.heatmap import Heatmap, heatmap_svg
from fundus_core.figures.saving import Caption, for_saving

_WITH_OVERLAYS = ("viewer", "grid", "eyes", "reading")


def mount(
    name: str, data: Any, on_action: Callable[[Any], None] | None = None, key: str | None = None
) -> None:
    """Draw web/<name>.js with `data`. Whatever it sends as "action" goes to `on_action`."""
    key = key or name

    def deliver() -> None:
        if on_action and (action := st.session_state[key].get("action")) is not None:
            on_action(action)

    _component(name)(key=key, data=data, on_action_change=deliver)


def show_chart(
    figure: go.Figure | Heatmap,
    key: str,
    saved_as: Caption | None = None,
    *,
    chosen: str | None = None,
    on_choose: Callable[[str], None] | None = None,
) -> None:
    """Show a chart. With a caption, buttons under it save it as SVG or PNG, under that caption.

    A heatmap's cells can be clicked if there is an `on_choose`, which is given the cell's key.
    """
    if isinstance(figure, Heatmap):
        clicks = {} if on_choose else {"key": None}
        rows = [{"cells": [vars(cell) | clicks for cell in row]} for row in figure.rows]
        columns = [{}, *map(vars, figure.columns)]
        data = {"kind": "heatmap", "columns": columns, "rows": rows, "marked": chosen}
        mount("table", data, on_choose and (lambda action: on_choose(action["open"])), key)
        saved = saved_as and {"svg": heatmap_svg(figure, saved_as)}
    else:
        st.plotly_chart(
            figure, key=key, height=figure.layout.height, config={"displayModeBar": False}
        )
        saved = saved_as and {"figure": for_saving(figure, saved_as).to_json()}
    if saved_as and saved:
        mount("save", saved | {"name": saved_as.name}, key=f"save-{key}")


def data_uri(pixels: np.ndarray) -> str:
    """RGB as JPEG, and RGBA as PNG."""
    if pixels.shape[-1] == 4:
        kind, (_, encoded) = "png", cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA))
    else:
        kind, (_, encoded) = "jpeg", cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    return encoded_uri(encoded.tobytes(), kind)


def encoded_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def points(line: np.ndarray | None) -> list[Any] | None:
    return None if line is None else line.round(2).tolist()


@functools.cache
def _component(name: str) -> Callable[..., Any]:
    web = resources.files("fundus_core.dashboard") / "web"
    parts = ("dom", "overlay", name) if name in _WITH_OVERLAYS else ("dom", name)
    script = "\n".join((web / f"{part}.js").read_text("utf-8") for part in parts)
    sheets = (web / "components.css", web / f"{name}.css")
    style = "\n".join(sheet.read_text("utf-8") for sheet in sheets if sheet.is_file())
    return st.components.v2.component(
        f"fundus_{name}", html='<div class="root"></div>', css=style, js=script
    )
