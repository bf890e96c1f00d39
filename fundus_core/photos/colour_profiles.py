"""Apply a picture's colour profile."""

import io
from contextlib import suppress

from PIL import Image, ImageCms


def to_srgb(picture: Image.Image, embedded: bytes | None) -> Image.Image:
    # As in any viewer, a colour profile that is damaged or of another mode is passed over.
    with suppress(OSError, ImageCms.PyCMSError):
        profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded or b""))
        if "sRGB" not in (profile.profile.profile_description or ""):
            srgb, flags = ImageCms.createProfile("sRGB"), ImageCms.Flags.BLACKPOINTCOMPENSATION
            intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
            transform = ImageCms.buildTransform(profile, srgb, picture.mode, "RGB", intent, flags)
            return transform.apply(picture)
    return picture if picture.mode == "RGB" else picture.convert("RGB")
