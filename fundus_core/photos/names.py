"""What a file's name says of the eye's side."""

import re
from pathlib import PurePath

from fundus_core.photos.photograph import Side

_WORDS: dict[str, Side] = {
    "od": "OD",
    "r": "OD",
    "right": "OD",
    "os": "OS",
    "l": "OS",
    "left": "OS",
}
# Halves of a stereo pair, and names in which OD is the optic disc.
_NOT_A_SIDE = re.compile(r"(left|right)[\W_]?half|od[\W_]?(seg|mask|crop|roi|cent)", re.IGNORECASE)
# A lone letter counts only between separators: the r of "r1_Im001" is a release number.
_WORD = re.compile(r"(?<![^\W_])[rl](?![^\W_])|[^\W\d_]{2,}")


def side_in_name(name: str) -> Side | None:
    """The side that the name gives, or None if it gives neither or both."""
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", _NOT_A_SIDE.sub("_", PurePath(name).stem))
    sides = {_WORDS[word] for word in _WORD.findall(stem.lower()) if word in _WORDS}
    return sides.pop() if len(sides) == 1 else None
