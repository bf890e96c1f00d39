"""Explanations as files and rows. No name, and nothing inside, comes from the photograph's file."""

import io
import json
import zipfile

import cv2
import numpy as np
from PIL import Image

from fundus_core.anatomy.outlines import fill
from fundus_core.anatomy.sectors import REGIONS
from fundus_core.export.csv_tables import csv_bytes
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.facts import Row, eye_facts
from fundus_core.text import sentences

SCORE_COLUMNS = ("eye", "model", "method", "p_glaucoma", "pixels", *REGIONS)
_PRINT_DPI = (300, 300)


def explanation_facts(explanation: Explanation, scheme: str, threshold: float) -> Row:
    scores = explanation.scores(scheme, threshold)
    return eye_facts(explanation.eye) | {
        "model": explanation.model.name,
        "method": explanation.method.id,
        "settings": explanation.settings,
        "p_glaucoma": explanation.p_glaucoma,
        "call": explanation.call,
        "explained_class": explanation.explained_class,
        "seconds": round(explanation.progress.seconds, 3),
        "empty": explanation.is_empty,
        "estimate": sentences.is_estimate(explanation),
        "notes": explanation.notes,
        "scheme": scheme,
        "threshold": threshold,
        "sectors": scores and scores.paper.regions,
        "pixels": scores and scores.paper.pixels,
        "smoothed": scores and scores.smoothed.regions,
        "smoothed_pixels": scores and scores.smoothed.pixels,
        "chance": scores and scores.chance,
        "leader": scores and scores.leader,
        "summary": f"{sentences.summary(explanation, scores)} {sentences.accuracy_note(explanation)}".strip(),
    }


def raw_files(explanation: Explanation, stem: str) -> dict[str, tuple[str, bytes]]:
    """The map, the network's input and the disc's mask on it, each with a name."""
    size, raw = len(explanation.crop), io.BytesIO()
    np.save(raw, explanation.map)
    disc = 255 * fill(explanation.outlines.disc, size).astype(np.uint8)
    return {
        "map": (f"{stem}.npy", raw.getvalue()),
        "crop": (f"crop-{size}.png", png(explanation.crop)),
        "disc": (f"disc-{size}.png", png(disc)),
    }


def stem_of(explanation: Explanation) -> str:
    return f"{explanation.model.name}_{explanation.method.id}"


def raw_archive(explanations: list[Explanation], scheme: str, threshold: float) -> bytes:
    """A ZIP of their raw files, with the scores as JSON lines and as a table."""
    files: dict[str, bytes] = {}
    rows: list[Row] = []
    for explanation in explanations:
        own = raw_files(explanation, stem_of(explanation))
        files |= dict(own.values())
        names = {key: name for key, (name, _) in own.items()}
        rows.append(explanation_facts(explanation, scheme, threshold) | names)
    cells = [row | (row["sectors"] or {}) for row in rows]
    columns = (*SCORE_COLUMNS, "call", "estimate", "scheme", "threshold", "map")
    files["scores.csv"] = csv_bytes([{key: row.get(key) for key in columns} for row in cells])
    files["scores.jsonl"] = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def png(picture: np.ndarray | Image.Image) -> bytes:
    pixels = np.asarray(picture)
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".png", ordered)[1].tobytes()


def png_for_print(picture: Image.Image) -> bytes:
    picture.save(saved := io.BytesIO(), "PNG", dpi=_PRINT_DPI, compress_level=1)
    return saved.getvalue()
