"""A user's labelled folder, with the faults that such folders have."""

import shutil

from PIL import Image
from support import write


def make_messy(clinic, folder):
    """Four of its nine files count. `clinic` is the fixture of that name."""
    sources = {
        "glaucoma": {"6": 6, "Im003_g_ACRIMA": 8, "4": 4},
        "normal": {"0": 0, "0b": 0, "2": 2, "4": 4},
    }
    for label, numbers in sources.items():
        (folder / label).mkdir(parents=True)
        for name, number in numbers.items():
            shutil.copy(clinic / f"{number}.png", folder / label / f"{name}.png")
    with Image.open(clinic / "0.png") as picture:
        picture.save(folder / "normal/0c.tif")
    write(folder / "normal/broken.png", "no picture")
    return folder
