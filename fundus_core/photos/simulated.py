"""The mark that a simulated picture carries inside its file."""

import io

from PIL.PngImagePlugin import putchunk

# Saved pictures are recognised by these words, so they must never change.
_MARK = b"Simulated by fundus-saliency: the rim was edited, so this is not a real eye."
_PNG_HEADER = 33  # the signature and the IHDR chunk
_SEARCHED = 2**16


def marked_png(content: bytes) -> bytes:
    """Add the mark to a PNG file, as a comment."""
    putchunk(chunk := io.BytesIO(), b"tEXt", b"Comment\0", _MARK)
    return content[:_PNG_HEADER] + chunk.getvalue() + content[_PNG_HEADER:]


def is_marked(content: bytes) -> bool:
    """Look for the mark in a file of any format, since some converters keep a comment."""
    return _MARK in content[:_SEARCHED]
