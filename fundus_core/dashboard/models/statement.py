"""The Models page's form, in which the owner states what their model takes and gives."""

from pathlib import Path
from typing import Any

import streamlit as st

from fundus_core.dashboard.shared import library, live, selection
from fundus_core.dashboard.shared.components import data_uri
from fundus_core.dashboard.shared.page import errors_as_messages, show_problem
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.dashboard.shared.visitor import this_visitor
from fundus_core.dashboard.shared.waiting import runner
from fundus_core.errors import FundusError
from fundus_core.figures.scene import input_picture
from fundus_core.models.catalogue import own_files, own_model
from fundus_core.models.model import Model, ModelInput
from fundus_core.models.own_files import known_shape
from fundus_core.models.spec import CHANNELS, PREPROCESSING, InputSpec, read_notes, write_notes
from fundus_core.tasks.own_checks import BACKWARDS, falls, sample_margins
from fundus_core.tasks.placement import Placement
from fundus_core.tasks.task import Task, in_one_step
from fundus_core.text.cards import FITS, sample_note

TITLE = "Describe your model"
_FRAMINGS = {"disc": "A crop of the disc", "whole": "The whole photograph"}
_SCALINGS = {
    "none": "none: RGB from 0 to 255",
    "unit": "unit: from 0 to 1",
    "tf": "tf: from -1 to 1",
    "caffe": "caffe: BGR, less ImageNet's mean",
    "torch": "torch: ImageNet's mean and deviation",
}


def show_form() -> None:
    """Ask what is needed, beside the picture that the model would get. Saving writes its JSON file."""
    if not (files := {path.name: path for path in own_files()} if is_owner() else {}):
        st.caption(
            "To explain a model of your own, start the dashboard on your computer with "
            "`fundus app --model FILE`. It can be a Keras file, or a Python file that loads a model."
        )
        return
    path = files[selection.one(st.selectbox, "Model", files, "own", next(iter(files)), width=340)]
    notes, shape = read_notes(path), known_shape(path)
    fields = st.grid(2, min_column_width=320, gap="large").container
    with fields():
        stated = _ask(path, notes, shape)
        saving = st.container()
    with fields(), errors_as_messages():
        _show_picture(stated, shape)
    with saving, errors_as_messages():
        if missing := [
            name for name, value in stated.items() if not value and name != "activation"
        ]:
            st.caption(f"Still to state: {', '.join(missing)}.")
            return
        _check_and_save(own_model(path, **stated), notes)


def _ask(path: Path, notes: dict[str, Any], shape: tuple[int | None, ...]) -> dict[str, Any]:
    def pick(
        widget: Any, label: str, key: str, titles: dict[str, str], usual: Any = None, **style: Any
    ) -> Any:
        titles = titles | (
            {notes[key]: notes[key]} if notes.get(key) not in (None, *titles) else {}
        )
        value = notes.get(key, usual)
        index = list(titles).index(value) if value else None
        return widget(label, titles, index, titles.get, key=f"{key} {path}", **style)

    def write(label: str, key: str, joiner: str, **style: Any) -> str | None:
        value = notes.get(key, "")
        text = joiner.join(map(str, value)) if isinstance(value, list) else str(value)
        return st.text_input(label, text, key=f"{key} {path}", **style).strip() or None

    stated = {
        "classes": write(
            "Its classes, in the order of its outputs",
            "classes",
            ", ",
            placeholder="normal, glaucoma",
            help="After training on folders, that order is alphabetical: glaucoma, normal. For one "
            "sigmoid, give the class of 0 and then that of 1.",
        ),
        "framing": pick(st.radio, "It was trained on", "framing", _FRAMINGS, horizontal=True),
    }
    if stated["framing"] == "whole":
        stated["fit"] = pick(st.selectbox, "The photograph is", "fit", FITS, "stretch")
    scalings = {name: _SCALINGS[name] for name in PREPROCESSING}
    stated["preprocessing"] = pick(st.selectbox, "Preprocessing", "preprocessing", scalings)
    if None in shape[:2]:
        stated["size"] = write("Input size in pixels", "size", "x", placeholder="224, or 224x336")
    if shape[2:] == (1,) or "channel" in notes:
        stated["channel"] = pick(
            st.selectbox, "Its one channel", "channel", {x: x for x in CHANNELS}
        )
    stated["activation"] = pick(
        st.selectbox,
        "If its outputs are logits, they need",
        "activation",
        {"softmax": "a softmax", "sigmoid": "a sigmoid each"},
        placeholder="Only if asked for",
    )
    return stated


def _show_picture(stated: dict[str, Any], shape: tuple[int | None, ...]) -> None:
    given = {x: stated[x] for x in ("framing", "fit", "size", "channel") if stated.get(x)}
    spec, visitor = InputSpec(**given), this_visitor()
    size: Any = spec.shape or shape[:2]
    if not stated["framing"] or None in size:
        st.caption("The picture that the model would get appears here.")
    elif eye := live.live_eye(visitor, library.chosen_item(visitor, library.open_folder())):
        picture = input_picture(Placement(eye, ModelInput(size, None, spec.fit)))
        if spec.channel:
            picture = (picture @ CHANNELS[spec.channel]).astype("uint8")[..., None].repeat(3, -1)
        st.image(data_uri(picture), width=360)
        st.caption(
            f"What the model would get of the chosen {'simulated ' * eye.is_simulated}eye: "
            f"{size[0]} pixels high and {size[1]} wide. It should look like your training pictures."
            + " Only here are its corners blanked."
            * bool(spec.fit)
        )


def _check_and_save(model: Model, notes: dict[str, Any]) -> None:
    task = Task("sample margins", in_one_step, (sample_margins, model))
    (margins,) = runner("Trying it on the sample", "statement")([task])
    if margins is None:
        return
    st.text(sample_note(*margins))
    if falls(*margins):
        show_problem(BACKWARDS)
    if model.spec.stated == notes:
        st.success("Saved. The model is ready.", icon=":material/check:")
        selection.link("Explore", "Explain it", {"model": model.name}, icon=":material/visibility:")
    elif st.button("Save", type="primary", help="Writes a JSON file beside the model."):
        try:
            write_notes(model.path, model.spec.stated)
        except OSError as error:
            raise FundusError(f"The JSON file cannot be written: {error.strerror}.") from error
        st.rerun()
