"""Draw docs/methods.jpg: every method's map of the sample with a simulated notch."""

import io

from PIL import Image

from fundus_core import explain_many, figure, read_eye, simulate
from fundus_core.locations import ROOT, sample_photograph
from fundus_core.saliency.registry import METHODS

eye = simulate(read_eye(sample_photograph()), {"all": 0.35, "TI": 0.6})
maps = list(explain_many(eye, "resnet50-1", list(METHODS)))
rows = [
    figure(maps[n : n + 4], labels=[""], layers=["Map", "Disc"]) for n in range(0, len(maps), 4)
]
pictures = [Image.open(io.BytesIO(row.encoded("png", dpi=150))) for row in rows]
width, height = pictures[0].size
step = height - 72  # each row covers the key of the one above
sheet = Image.new("RGB", (width, step * (len(rows) - 1) + height), "white")
for n, picture in enumerate(pictures):
    sheet.paste(picture, (0, n * step))
sheet.save(ROOT / "docs/methods.jpg", quality=88)
