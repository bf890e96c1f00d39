"""Results as raw files and pictures. No name, and nothing inside, comes from the photograph's file."""

import io
import json
import zipfile

import cv2
import numpy as np
from PIL import Image

from fundus_core.anatomy.outlines import fill
from fundus_core.export.csv_tables import csv_bytes
from fundus_core.export.rows import result_facts, score_row
from fundus_core.photos.simulated import marked_png
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.result import Result

_PRINT_DPI = (300, 300)


def raw_files(explanation: Explanation, stem: str) -> dict[str, tuple[str, bytes]]:
    """Give the map, the network's input and the disc's mask on it, each with a name."""
    size, signed = len(explanation.crop), explanation.signed_map
    disc = 255 * fill(explanation.outlines.disc, size).astype(np.uint8)
    return {
        "map": (f"{stem}.npy", _npy(explanation.map)),
        **({} if signed is None else {"signed_map": (f"{stem}-signed.npy", _npy(signed))}),
        "crop": (f"crop-{size}.png", png(explanation.crop, simulated=explanation.eye.is_simulated)),
        "disc": (f"disc-{size}.png", png(disc)),
    }


def stem_of(explanation: Explanation) -> str:
    model = explanation.model
    randomized = f"_randomized-{model.randomized}" * bool(model.randomized)
    return f"{model.name}{randomized}_{explanation.method.id}"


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


def _npy(values: np.ndarray) -> bytes:
    np.save(saved := io.BytesIO(), values)
    return saved.getvalue()
