"""A study's table: one row for each eye, model and method."""

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from fundus_core.anatomy.sectors import REGIONS
from fundus_core.errors import FundusError
from fundus_core.metrics import bins
from fundus_core.models.catalogue import Model, select_models
from fundus_core.saliency.own import load_own_methods
from fundus_core.tasks.explanation import Explanation, explain_many
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.placement import Placement

KEY = ["photograph", "model", "method"]
COUNT = np.dtype("<u4")
WIDTH = np.dtype("<f4")
_TEXTS = "dataset image label photograph eye eye_source outlines model architecture control"
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in _TEXTS.split()),
        ("p_glaucoma", pa.float32()),
        ("explained_class", pa.string()),
        ("method", pa.string()),
        ("precision", pa.string()),
        ("pixels", pa.int32()),
        *((region, pa.float32()) for region in REGIONS),
        ("rim", pa.binary()),
        ("area", pa.binary()),
        *(
            (bins.column_name(counted, kind, threshold), pa.binary())
            for counted in ("kept", "moved")
            for kind in bins.KINDS
            for threshold in bins.THRESHOLDS
        ),
    ]
)
# A Dask worker has several threads, but one network already fills its cores and much of its memory.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True, eq=False)
class Piece:
    """What is computed and saved in one go: some methods, on one eye, for sister models."""

    facts: dict[str, str | None]
    eye: Eye
    models: list[Model]
    digests: list[str]
    methods: list[str]
    settings: Mapping[str, object]


def compute_rows(piece: Piece) -> pa.Table:
    load_own_methods()
    # Another machine may keep the same models in another place. A copy hashes its file afresh.
    models = select_models(
        m.name if m.architecture and not m.path.exists() else replace(m) for m in piece.models
    )
    if [model.digest for model in models] != piece.digests:
        raise FundusError("A worker has other weights than this computer. Install the same there.")
    with _one_at_a_time:
        explanations = list(explain_many(piece.eye, models, piece.methods, piece.settings))
    of_eye, bin_of = eye_columns(explanations[0].placement)
    shared = piece.facts | of_eye
    return pa.Table.from_pylist([_row(shared, each, bin_of) for each in explanations], SCHEMA)


def eye_columns(placed: Placement) -> tuple[dict[str, Any], np.ndarray]:
    """The columns that describe the eye on a model's picture, and each pixel's bin."""
    eye, frame = placed.eye, placed.frame
    assert eye.side
    in_frame = bins.bin_map(frame.place(eye.outlines), frame.size, eye.side)
    rim, bin_of = eye.rim(), placed.from_frame(in_frame, bins.OUTSIDE)
    columns = {
        "eye": eye.side,
        "eye_source": eye.laterality.source,
        "outlines": eye.outlines.source,
        "rim": rim and rim.widths.reshape(bins.WEDGES, -1).mean(axis=1).astype(WIDTH).tobytes(),
        "area": bins.bin_counts(bin_of).astype(COUNT).tobytes(),
    }
    return columns, bin_of


def _row(shared: Mapping[str, Any], explanation: Explanation, bin_of: np.ndarray) -> dict[str, Any]:
    """An empty map has 0 pixels, and no scores or counts."""
    model = explanation.model
    row = {
        **shared,
        "model": model.name,
        "architecture": model.group,
        "control": model.control or "",
        "p_glaucoma": explanation.p_glaucoma,
        "explained_class": explanation.explained_class,
        "method": explanation.method.id,
        "precision": explanation.precision,
        "pixels": 0,
    }
    if scores := explanation.scores():
        seed = hashlib.sha256(repr([row[name] for name in KEY]).encode()).digest()
        rng = np.random.default_rng(list(seed))
        counts = bins.count_map(explanation.map, bin_of, rng, explanation.placement.span)
        row |= scores.paper.regions | {"pixels": scores.paper.pixels}
        row |= {name: array.astype(COUNT).tobytes() for name, array in counts.items()}
    return row
