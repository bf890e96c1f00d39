"""Find the photograph among a TIFF file's pages, which can include thumbnails and previews."""

import io
import logging
import struct

import tifffile
from PIL import Image, ImageFile

from fundus_core.errors import UnreadableFile
from fundus_core.photos import limits
from fundus_core.photos.formats import NOT_READ

_SENSOR_DATA = (tifffile.PHOTOMETRIC.CFA, tifffile.PHOTOMETRIC.LINEAR_RAW)

# tifffile logs every odd tag.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def open_photograph(content: bytes) -> tuple[ImageFile.ImageFile, bytes, int | None]:
    """Open the widest page.

    Also gives the bytes of a file that starts at that page, and any orientation that it inherits.
    """
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        tops = [page.aspage() for page in file.pages]
        pages = [page.aspage() for top in tops for page in (top, *(top.pages or ()))]
        page = _photograph_among(pages)
        # Decoders start at the page to which the file's header points.
        pointer = struct.pack(file.tiff.offsetformat, page.offset)
        content = content[: len(pointer)] + pointer + content[2 * len(pointer) :]
        image, orientation = Image.open(io.BytesIO(content), formats=["TIFF"]), None
        if page not in tops:  # cameras describe such a page in the tags of its thumbnail
            image.info.setdefault("icc_profile", tops[0].iccprofile)
            if "Orientation" not in page.tags:
                orientation = tops[0].tags.valueof("Orientation")
    return image, content, orientation


def _photograph_among(pages: list[tifffile.TiffPage]) -> tifffile.TiffPage:
    if any(page.photometric in _SENSOR_DATA for page in pages):
        raise UnreadableFile(NOT_READ.format("Camera RAW"))
    widest = max(pages, key=lambda page: page.imagewidth)
    # Any smaller page after it is a preview. A page before it must be marked as one, or be small.
    place, width = pages.index(widest), widest.imagewidth
    count = sum(page.imagewidth > width / 2 and not page.is_reduced for page in pages[:place])
    count += sum(page.imagewidth == width for page in pages[place:])
    if count > 1:
        raise UnreadableFile(limits.SEVERAL_PICTURES.format(count))
    return widest
