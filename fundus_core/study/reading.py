"""From a study's counts to its scores, at any stored threshold and in any scheme. No model runs."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, REGIONS, scheme_named
from fundus_core.errors import FundusError
from fundus_core.metrics import bins
from fundus_core.metrics.sector_scores import DEFAULT_THRESHOLD
from fundus_core.metrics.study_scores import MEASURES, StudyScores, ratio
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.saliency.registry import METHODS
from fundus_core.study.files import Study
from fundus_core.study.rows import COUNT, WIDTH

_OF_EYE = ["photograph", "dataset", "image", "label", "rim"]
_OF_MODEL = ["model", "architecture", "control"]


def read_scores(
    study: Study,
    measure: str = "paper",
    scheme: str = DEFAULT_SCHEME,
    threshold: float = DEFAULT_THRESHOLD,
) -> StudyScores:
    """Read every map's score. `measure` is one of MEASURES, and `threshold` a stored one."""
    study.about()
    if measure not in MEASURES or threshold not in bins.THRESHOLDS:
        raise FundusError(
            f"A study has the scores {', '.join(MEASURES)}, at the thresholds "
            f"{', '.join(map(str, bins.THRESHOLDS))}."
        )
    return _scored(study, _unscored(study, scheme), measure, scheme, threshold, bins.MOVES)


def rescored(
    study: Study, scores: StudyScores, measure: str, scheme: str, threshold: float
) -> StudyScores:
    """Score only the maps in `scores` anew. To save time, the result has no moved maps."""
    return _scored(study, scores, measure, scheme, threshold, moves=0)


def _unscored(study: Study, scheme: str) -> StudyScores:
    """Read which maps the study has."""
    labels = [*_OF_EYE, *_OF_MODEL, "method", "explained_class"]
    if not (batches := list(study.batches(labels, repeating=labels))):
        raise FundusError("This study has no rows yet.")
    rows = pa.Table.from_batches(batches).to_pandas()

    eyes = _distinct(rows, _OF_EYE).sort_values(
        ["dataset", "image", "photograph"], ignore_index=True
    )
    eyes["number"] = eyes.index + 1
    fine = bins.regions_of_bins(scheme_named(scheme))
    eyes["thinnest"] = [_thinnest(rim, fine) for rim in eyes.pop("rim")]
    models = _distinct(rows, _OF_MODEL).sort_values("model")
    models = models.sort_values(
        "architecture", key=_in_order_of(ARCHITECTURES), kind="stable", ignore_index=True
    )
    methods = _distinct(rows, ["method"]).sort_values("method", key=_in_order_of(METHODS))
    e, m, k = (
        pd.Index(table[name]).get_indexer(rows[name].cat.categories)[rows[name].cat.codes]
        for table, name in ((eyes, "photograph"), (models, "model"), (methods, "method"))
    )
    shape = (len(eyes), len(models), len(methods))
    computed, says_glaucoma = np.zeros(shape, bool), np.zeros(shape[:2], bool)
    computed[e, m, k] = True
    says_glaucoma[e, m] = rows["explained_class"] == "glaucoma"
    unread = np.empty(0)
    return StudyScores(
        eyes,
        models,
        methods["method"].tolist(),
        computed,
        observed=unread,
        moved=unread,
        area=unread,
        says_glaucoma=says_glaucoma,
        counted=np.ones(shape[:2], bool),
    )


def _scored(
    study: Study, scores: StudyScores, measure: str, scheme: str, threshold: float, moves: int
) -> StudyScores:
    kind = "smoothed" if measure == "smoothed" else "paper"
    kept, moved = (bins.column_name(counted, kind, threshold) for counted in ("kept", "moved"))
    fine, wide = (
        of(scheme_named(scheme)) for of in (bins.regions_of_bins, bins.regions_of_wide_wedges)
    )
    shape = (*scores.computed.shape, len(REGIONS))
    scores = replace(
        scores,
        observed=np.full(shape, np.nan, np.float32),
        moved=np.full((moves, *shape), np.nan, np.float32),
        area=np.full((*shape[:2], len(REGIONS)), np.nan, np.float32),
    )
    axes = {
        "photograph": pa.array(scores.eyes["photograph"], pa.string()),
        "model": pa.array(scores.models["model"], pa.string()),
        "method": pa.array(scores.methods, pa.string()),
    }
    repeating = [*axes, "area"]
    columns = [*repeating, kept, moved] if moves else [*repeating, kept]
    for batch in study.batches(columns, repeating=repeating):
        places = np.array([_places(batch[name], values) for name, values in axes.items()])
        if not (wanted := (places >= 0).all(axis=0)).all():
            batch, places = batch.filter(wanted), places[:, wanted]
        if not len(batch):
            continue
        e, m, k = places
        scores.observed[e, m, k] = _shares(batch[kept], fine, 1)[:, 0]
        if moves:
            scores.moved[:, e, m, k] = _shares(batch[moved], wide, moves).swapaxes(0, 1)
        areas, area_of = np.unique(batch["area"].indices, return_inverse=True)
        scores.area[e, m] = _shares(batch["area"].dictionary.take(areas), fine, 1)[area_of, 0]
    return scores.per_area() if measure == "per-area" else scores


def _places(column: pa.DictionaryArray, values: pa.Array) -> np.ndarray:
    """Give each row's place among the values, or -1."""
    places = pyarrow.compute.index_in(column.dictionary, values).fill_null(-1)
    return np.asarray(places.take(column.indices))


def _shares(column: pa.Array, summing: np.ndarray, repeats: int) -> np.ndarray:
    """(rows, repeats, regions), and NaN for an empty map."""
    size = COUNT.itemsize * repeats * len(summing)
    filled = column.fill_null(bytes(size)) if column.null_count else column
    _, offsets, values = filled.buffers()
    start, stop = np.frombuffer(offsets, np.int32)[[filled.offset, filled.offset + len(filled)]]
    # No count reaches 2**31, and signed numbers become floats much faster.
    counts = np.frombuffer(values[start:stop], "<i4").reshape(len(filled) * repeats, len(summing))
    sums = counts.astype(np.float32) @ summing
    totals = sums @ np.ones((sums.shape[1], 1), np.float32)
    return ratio(sums, totals).reshape(len(filled), repeats, -1)


def _thinnest(rim: bytes | str, summing: np.ndarray) -> int:
    if not isinstance(rim, bytes):
        return -1
    sectors = summing[: bins.WEDGES, :-1]
    return int(np.argmin(np.frombuffer(rim, WIDTH) @ sectors / sectors.sum(axis=0)))


def _distinct(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return rows[columns].drop_duplicates(columns[0]).astype(object).fillna("")


def _in_order_of(names: Iterable[str]) -> object:
    places = {name: place for place, name in enumerate(names)}
    return lambda column: column.map(lambda name: places.get(name, len(places)))
