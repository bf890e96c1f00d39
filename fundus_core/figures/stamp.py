"""The word that is written on every figure of a simulated eye."""

from PIL import Image, ImageDraw, ImageFont

STAMP = "SIMULATED"


def stamped(picture: Image.Image) -> Image.Image:
    """Write the stamp in the picture's lower left corner, which lies outside the disc."""
    size = max(picture.width // 28, 9)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    place = (0.7 * size, picture.height - 0.8 * size)
    left, top, right, bottom = draw.textbbox(place, STAMP, font, "ls")
    draw.rectangle((left - size / 3, top - size / 3, right + size / 3, bottom + size / 3), "black")
    draw.text(place, STAMP, "white", font, "ls")
    return picture
