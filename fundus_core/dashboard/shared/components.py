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


def mount(name: str, data: Any, on_action: Callable[[Any], None] | None = None) -> None:
    """Draw web/<name>.js with `data`. Whatever it sends as "action" goes to `on_action`."""

    def deliver() -> None:
        if on_action and (action := st.session_state[name].get("action")) is not None:
            on_action(action)

    _component(name)(key=name, data=data, on_action_change=deliver)


def show_chart(figure: go.Figure, key: str, saved_as: str | None = None) -> None:
    """With a name to save it as, its camera button gives a PNG at print resolution."""
    config = (
        camera_config(saved_as, format="png", scale=4) if saved_as else {"displayModeBar": False}
    )
    st.plotly_chart(figure, key=key, height=figure.layout.height, config=config)


def camera_config(name: str, **picture: Any) -> dict[str, Any]:
    return {
        "displaylogo": False,
        "displayModeBar": True,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"filename": name, **picture},
    }


def data_uri(pixels: np.ndarray) -> str:
    """RGB as JPEG, and RGBA as PNG."""
    if pixels.shape[-1] == 4:
        kind, (_, encoded) = "png", cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA))
    else:
        kind, (_, encoded) = "jpeg", cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    return f"data:image/{kind};base64,{base64.b64encode(encoded.tobytes()).decode()}"


def points(line: np.ndarray | None) -> list[Any] | None:
    return None if line is None else line.round(2).tolist()


@functools.cache
def _component(name: str) -> Callable[..., Any]:
    web = resources.files("fundus_core.dashboard") / "web"
    parts = ("dom", "overlay", name) if name in ("viewer", "sheet") else ("dom", name)
    script = "\n".join((web / f"{part}.js").read_text("utf-8") for part in parts)
    style = (web / "components.css").read_text("utf-8")
    return st.components.v2.component(
        f"fundus_{name}", html='<div class="root"></div>', css=style, js=script
    )
