"""What a file's name says of the eye's side."""

import re
from pathlib import PurePath

from fundus_core.photos.photograph import Side

_WORDS: dict[str, Side] = {"od": "OD", "right": "OD", "os": "OS", "left": "OS"}
_LETTERS: dict[str, Side] = {"r": "OD", "l": "OS"}
# Halves of a stereo pair, and names in which OD is the optic disc.
_NOT_A_SIDE = re.compile(r"(left|right)[\W_]?half|od[\W_]?(seg|mask|crop|roi|cent)", re.IGNORECASE)
_NOBODYS_NAME = re.compile(
    r"\d+|eye|side|fundus|retina|disc|disk|onh|macula|cfp|colou?r|img|image|photo|copy|crop(ped)?"
    r"|visit|glaucoma|normal|healthy"
)
# A letter that touches a digit goes with it: the r of "r1_Im001" is a release number.
_TOKEN = re.compile(r"[^\W\d_]{2,}|(?<![^\W_])[^\W\d_](?![^\W_])|\d+")


def side_in_name(name: str) -> Side | None:
    """The side that the name gives, or None if it gives neither or both."""
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", _NOT_A_SIDE.sub("_", PurePath(name).stem))
    tokens = _TOKEN.findall(stem.lower())
    sides = {_WORDS[token] for token in tokens if token in _WORDS}
    for place, token in enumerate(tokens):
        # Beside a word that could be a person's name, R and L are initials.
        beside = tokens[max(place - 1, 0) : place] + tokens[place + 1 : place + 2]
        if token in _LETTERS and all(map(_NOBODYS_NAME.fullmatch, beside)):
            sides.add(_LETTERS[token])
    return sides.pop() if len(sides) == 1 else None
