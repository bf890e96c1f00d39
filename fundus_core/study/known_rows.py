"""The table of the tests with a known answer: one row for each test, case, model and method."""

import functools
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import expit
from threadpoolctl import threadpool_limits

from fundus_core.anatomy.marker import marked
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES, directions
from fundus_core.backends.protocol import Classifier
from fundus_core.errors import FundusError
from fundus_core.locations import SHIPPED_MODELS
from fundus_core.metrics.sector_scores import (
    DEFAULT_THRESHOLD,
    SCORES,
    is_empty,
    region_means,
    region_shares,
    scored_area,
)
from fundus_core.models.model import Model
from fundus_core.precision import Precision
from fundus_core.saliency import removal
from fundus_core.saliency.own import load_own_methods
from fundus_core.saliency.registry import Family, Method, method_named, settings_of
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.placement import Placement, picture_for
from fundus_core.tasks.prediction import predicted_class

KEY = ["photograph", "test", "planted", "model", "method"]
# The least rise of the margin, in logits, that counts as a response to what was planted.
RESPONSE = 0.5
_TEXTS = """test planted photograph dataset image label patient eye worse_half
model architecture method precision explained_class"""
_CURVES = ("deletion", "insertion", "random_deletion", "random_insertion")
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in _TEXTS.split()),
        ("visit", pa.int32()),
        ("margin", pa.float32()),
        ("margin_before", pa.float32()),
        ("has_map", pa.bool_()),
        *((name, pa.list_(pa.float32())) for name in ("rim", *SCORES, "mean", *_CURVES)),
    ]
)
_one_at_a_time = threading.Lock()


@dataclass(frozen=True, eq=False)
class KnownPiece:
    """Some methods on one picture, for one model. `cases` has the facts of each test that uses it.

    The picture is the `eye`'s crop, with the mark on it if a sector is `marked`. An eye with a
    planted notch comes with the eye as it was `before`.
    """

    cases: list[dict[str, Any]]
    eye: Eye
    model: Model
    digest: str
    methods: list[str]
    settings: Mapping[str, object]
    before: Eye | None = None
    marked: str | None = None


def compute_known_rows(piece: KnownPiece) -> pa.Table:
    """Compute a piece's rows. If the model ignores what was planted, they have no maps."""
    load_own_methods()
    # Another machine may keep the shipped models in another place. A copy hashes its file afresh.
    path = piece.model.path
    model = replace(
        piece.model,
        path=path if path.exists() or piece.model.in_memory else SHIPPED_MODELS / path.name,
    )
    if not (model.in_memory or model.path.exists()) or model.digest != piece.digest:
        raise FundusError("A worker has other weights than this computer. Install the same there.")
    with _one_at_a_time, threadpool_limits(1, "blas"):
        return pa.Table.from_pylist(_rows(replace(piece, model=model)), SCHEMA)


def _rows(piece: KnownPiece) -> list[dict[str, Any]]:
    from fundus_core.backends.loading import load_network

    model, eye, rim = piece.model, piece.eye, piece.eye.rim()
    placed = Placement(eye, model.input)
    network, regions, (image, before) = load_network(model), placed.regions(), _images(piece)
    assert regions is not None
    margin_before = None if before is None else network.margin(before)
    margin = network.margin(image)
    shared = {
        "eye": eye.side,
        "rim": rim and list(rim.sectors.values()),
        "model": model.name,
        "architecture": model.group,
        "margin": margin,
        "margin_before": margin_before,
        "has_map": False,
    }
    if margin_before is not None and margin - margin_before < RESPONSE:
        return [case | shared | {"method": x} for case in piece.cases for x in piece.methods]

    def speaking_for(explained: str, precision: Precision = "float32") -> Classifier:
        network = load_network(model, precision)
        return network if explained == "glaucoma" else network.opposite

    @functools.cache
    def maps(explained: str, family: Family) -> tuple[dict[str, np.ndarray], Precision]:
        settings = settings_of(family, piece.settings)
        precision = family.precision_for(model, settings)
        *_, last = family.run(speaking_for(explained, precision), image, **settings)
        return last.maps, precision

    rows = []
    for case in piece.cases:
        # The other tests know where the damage is, so they ask for the evidence for glaucoma.
        is_removal = case["test"] == "removal"
        explained = predicted_class(float(expit(margin))) if is_removal else "glaucoma"
        if is_removal:
            reference = removal.reference_for(
                image, explained == "glaucoma", eye.side, placed.square
            )
            follow = functools.partial(
                removal.removal_curves, speaking_for(explained), image, reference
            )
            *_, (_, at_random) = follow(removal.random_orders())
        for method in map(method_named, piece.methods):
            of_family, precision = maps(explained, method.family)
            saliency, row = of_family[method.id], case | shared
            row |= {"method": method.id, "precision": precision, "explained_class": explained}
            row |= _scores(saliency, method, regions, placed.span)
            if is_removal:
                ordered = at_random  # an empty map gives no order
                if not is_empty(saliency):
                    *_, (_, ordered) = follow(removal.order_of(saliency))
                curves = np.vstack([ordered.mean(axis=1), at_random.mean(axis=1)])
                row |= dict(zip(_CURVES, curves.tolist(), strict=True))
            rows.append(row)
    return rows


def _images(piece: KnownPiece) -> tuple[np.ndarray, np.ndarray | None]:
    """The network's input, and the same before anything was planted."""
    eye, model = piece.eye, piece.model
    crop = picture_for(eye, model.input)
    before = picture_for(piece.before, model.input) if piece.before else None
    if piece.marked:
        assert eye.side
        middle = np.mean(SCHEMES[DEFAULT_SCHEME].spans[piece.marked], keepdims=True)
        disc = eye.frame(model.size).inward(eye.outlines.disc)
        crop, before = marked(crop, disc, directions(middle, eye.side)[0]), crop
    return crop.astype(np.float32), None if before is None else before.astype(np.float32)


def _scores(saliency: np.ndarray, method: Method, regions: np.ndarray, span: int) -> dict[str, Any]:
    """Each region's mean, in units of the map's largest value, and its scores unless it is empty."""
    values = saliency if method.signed else np.maximum(saliency, 0)
    means = region_means(values, regions) / (np.abs(values).max() or 1)
    columns = {"has_map": True, "mean": means.tolist()}
    for score in () if is_empty(saliency) else SCORES:
        kept = scored_area(saliency, score, DEFAULT_THRESHOLD, span)
        columns[score] = region_shares(regions[kept]).tolist()
    return columns
