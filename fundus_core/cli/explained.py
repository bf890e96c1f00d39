"""An explanation's files and its row. Their names come from hashes, never from the photograph's."""

import hashlib
import io
from pathlib import Path

import cv2
import numpy as np

from fundus_core.analysis.scores import DEFAULT_THRESHOLD
from fundus_core.anatomy.outlines import fill
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, scheme_named
from fundus_core.cli.output import Row
from fundus_core.figures import words
from fundus_core.figures.still import draw_figure
from fundus_core.pipeline.explanation import Explanation
from fundus_core.saliency.table import settings_of
from fundus_core.storage import write_whole


def save_explanation(explanation: Explanation, out: Path, scheme: str, threshold: float) -> Row:
    eye, method, size = explanation.eye, explanation.method, len(explanation.crop)
    scores = explanation.scores(scheme, threshold)
    # Whatever changes a file changes its name, so no run overwrites another's results.
    lines = [
        np.round(line, 1).tolist()
        for line in (eye.outlines.disc, eye.outlines.cup)
        if line is not None
    ]
    folder = out / f"eye-{_short_hash(eye.photograph.digest, eye.frame(size), lines, eye.side)}"
    stem = f"{explanation.model.name}_{method.id}"
    choices = (explanation.settings, scheme, threshold, explanation.model.is_shipped)
    if choices != (settings_of(method.family, {}), DEFAULT_SCHEME, DEFAULT_THRESHOLD, True):
        stem += f"_{_short_hash(choices, explanation.model.digest)}"

    raw = io.BytesIO()
    np.save(raw, explanation.map)
    files = {
        "map": (f"{stem}.npy", raw.getvalue()),
        "crop": (f"crop-{size}.png", _png(explanation.crop)),
        "disc": (
            f"disc-{size}.png",
            _png(255 * fill(explanation.outlines.disc, size).astype(np.uint8)),
        ),
        "figure": (
            f"{stem}.png",
            _png(draw_figure(explanation, scores, scheme_named(scheme), threshold)),
        ),
    }
    for name, content in files.values():
        write_whole(folder / name, content)
    return {
        "model": explanation.model.name,
        "method": method.id,
        "settings": explanation.settings,
        "p_glaucoma": explanation.p_glaucoma,
        "explained_class": explanation.explained_class,
        "seconds": round(explanation.progress.seconds, 3),
        "empty": explanation.is_empty,
        "estimate": words.is_estimate(explanation),
        "notes": explanation.notes,
        "scheme": scheme,
        "threshold": threshold,
        "sectors": scores and scores.paper.regions,
        "pixels": scores and scores.paper.pixels,
        "smoothed": scores and scores.smoothed.regions,
        "smoothed_pixels": scores and scores.smoothed.pixels,
        "chance": scores and scores.chance,
        "leader": scores and scores.leader,
        "summary": f"{words.summary(explanation, scores)} {words.accuracy_note(explanation)}".strip(),
        **{key: str(folder / name) for key, (name, _) in files.items()},
    }


def _png(pixels: np.ndarray) -> bytes:
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".png", ordered)[1].tobytes()


def _short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]
