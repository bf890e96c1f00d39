"""Go through the photographs that a command was given."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fundus_core.cli.entries import find_entries
from fundus_core.cli.output import print_line
from fundus_core.datasets.entry import Entry
from fundus_core.errors import FundusError
from fundus_core.pipeline.batch import read_eyes
from fundus_core.pipeline.eye import Eye, check_drawings


def each_eye(paths: list[Path], **stated: Any) -> Iterator[tuple[str, Eye | FundusError]]:
    """Each file, named as the user would, with its eye or its error."""
    check_drawings(stated["disc"], stated["cup"], stated["outlines"])
    entries = find_entries(paths)
    if len(entries) > 1 and (given := [f"--{name}" for name, value in stated.items() if value]):
        raise FundusError(
            f"{' and '.join(given)} can describe only one eye, but there are {len(entries)} photographs."
        )
    return _named_eyes(paths, entries, stated)


def _named_eyes(
    paths: list[Path], entries: list[Entry], stated: dict[str, Any]
) -> Iterator[tuple[str, Eye | FundusError]]:
    as_given = {Path(os.path.abspath(path.expanduser())): path for path in paths}
    for entry, eye in read_eyes(tqdm(entries, disable=len(entries) == 1 or None), **stated):
        root = next(place for place in (entry.path, *entry.path.parents) if place in as_given)
        file = str(as_given[root] / entry.path.relative_to(root))
        if isinstance(eye, Eye) and eye.laterality.question:
            print_line(f"{file}: {eye.laterality.question} Say which with --eye.", err=True)
        yield file, eye
