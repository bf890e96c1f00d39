"""From a study's counts to its scores, at any stored threshold and in any scheme. No model runs."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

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
    kind = "smoothed" if measure == "smoothed" else "paper"
    kept, moved = (bins.column_name(counted, kind, threshold) for counted in ("kept", "moved"))
    fine, wide = (
        of(scheme_named(scheme)) for of in (bins.regions_of_bins, bins.regions_of_wide_wedges)
    )
    plain = [*_OF_EYE, *_OF_MODEL, "method", "explained_class"]
    labels, observed, moves, areas = [], [], [], []
    for batch in study.batches([*plain, "area", kept, moved]):
        labels.append(pa.table({name: batch[name].dictionary_encode() for name in plain}))
        observed.append(_shares(batch[kept], fine, 1))
        moves.append(_shares(batch[moved], wide, bins.MOVES))
        area = batch["area"].dictionary_encode()  # an eye's rows repeat it
        areas.append(_shares(area.dictionary, fine, 1)[area.indices.to_numpy()])
    if not labels:
        raise FundusError("This study has no rows yet.")
    rows = pa.concat_tables(labels).to_pandas()

    eyes = _distinct(rows, _OF_EYE).sort_values(
        ["dataset", "image", "photograph"], ignore_index=True
    )
    eyes["number"] = eyes.index + 1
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
    scores = StudyScores(
        eyes,
        models,
        methods["method"].tolist(),
        computed=np.zeros(shape, bool),
        observed=np.full((*shape, len(REGIONS)), np.nan, np.float32),
        moved=np.full((bins.MOVES, *shape, len(REGIONS)), np.nan, np.float32),
        area=np.full((*shape[:2], len(REGIONS)), np.nan, np.float32),
        says_glaucoma=np.zeros(shape[:2], bool),
        counted=np.ones(shape[:2], bool),
    )
    scores.computed[e, m, k] = True
    scores.observed[e, m, k] = np.concatenate(observed)[:, 0]
    scores.moved[:, e, m, k] = np.concatenate(moves).swapaxes(0, 1)
    scores.area[e, m] = np.concatenate(areas)[:, 0]
    scores.says_glaucoma[e, m] = rows["explained_class"] == "glaucoma"
    return scores.per_area() if measure == "per-area" else scores


def _shares(column: pa.Array, summing: np.ndarray, repeats: int) -> np.ndarray:
    """(rows, repeats, regions), and NaN for an empty map."""
    size = COUNT.itemsize * repeats * len(summing)
    packed = (column.fill_null(bytes(size)) if column.null_count else column).cast(pa.binary(size))
    counts = np.frombuffer(
        packed.buffers()[1], COUNT, len(packed) * repeats * len(summing), packed.offset * size
    )
    sums = (counts.reshape(-1, len(summing)).astype(np.float32) @ summing).reshape(
        len(packed), repeats, -1
    )
    return ratio(sums, sums.sum(axis=-1, keepdims=True))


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
