"""Results as raw files and pictures. No name, and nothing inside, comes from the photograph's file."""

import io
import json
import zipfile
import zlib
from typing import Any
from urllib.parse import quote

import cv2
import numpy as np
from PIL import Image

from fundus_core.export.csv_tables import csv_bytes
from fundus_core.export.rows import result_facts, score_row
from fundus_core.figures.scene import input_picture
from fundus_core.photos.simulated import marked_png
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.result import Result

_PRINT_DPI = (300, 300)


def raw_files(explanation: Explanation, stem: str) -> dict[str, tuple[str, bytes]]:
    """Give the map, the network's input and the disc's mask on it, each with a name."""
    placed, signed = explanation.placement, explanation.signed_map
    picture = input_picture(placed) if placed.is_whole else explanation.crop
    (rows, columns), colour, fit = placed.input
    size = f"{rows}" if rows == columns else f"{rows}x{columns}"
    # Models of one size can differ in what they are shown, and none may overwrite another's file.
    size += f"-{fit}" if fit else ""
    tint = "" if fit or explanation.model.is_shipped else f"-{zlib.crc32(repr(colour).encode()):x}"
    return {
        "map": (f"{stem}.npy", _npy(explanation.map)),
        **({} if signed is None else {"signed_map": (f"{stem}-signed.npy", _npy(signed))}),
        "crop": (f"crop-{size}{tint}.png", png(picture, simulated=explanation.eye.is_simulated)),
        "disc": (f"disc-{size}.png", png(255 * placed.disc().astype(np.uint8))),
    }


def stem_of(explanation: Explanation) -> str:
    model = explanation.model
    randomized = f"_randomized-{model.randomized}" * bool(model.randomized)
    target = f"_for-{quote(model.target, safe='')}" if model.target else ""
    return f"{model.name}{randomized}_{explanation.method.id}{target}"


def raw_archive(results: list[Result]) -> bytes:
    """Pack the raw files into a ZIP, with the scores as JSON lines and as a table."""
    files: dict[str, bytes] = {}
    lines, rows = [], []
    for result in results:
        own = raw_files(result.explanation, stem_of(result.explanation))
        files |= dict(own.values())
        names = {key: name for key, (name, _) in own.items()}
        lines.append(json.dumps(result_facts(result) | names))
        rows.append(score_row(result) | {"map": names["map"]})
    files["scores.csv"] = csv_bytes(rows)
    files["scores.jsonl"] = "".join(f"{line}\n" for line in lines).encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def png(picture: np.ndarray | Image.Image, *, simulated: bool = False) -> bytes:
    """Encode a picture. One that is `simulated` is known as such when its file is read again."""
    pixels = np.asarray(picture)
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    encoded = cv2.imencode(".png", ordered)[1].tobytes()
    return marked_png(encoded) if simulated else encoded


def png_for_print(picture: Image.Image, *, simulated: bool = False) -> bytes:
    picture.save(saved := io.BytesIO(), "PNG", dpi=_PRINT_DPI, compress_level=1)
    return marked_png(saved.getvalue()) if simulated else saved.getvalue()


def figure_file(plot: Any, kind: str, results: list[Result]) -> bytes:
    """Encode a paper's figure of those results as "png", "svg" or "pdf"."""
    content: bytes = plot.encoded(kind)
    is_simulated = any(result.explanation.eye.is_simulated for result in results)
    return marked_png(content) if kind == "png" and is_simulated else content


def _npy(values: np.ndarray) -> bytes:
    np.save(saved := io.BytesIO(), values)
    return saved.getvalue()
