"""Many photographs in a row. One that fails does not stop the rest."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from fundus_core.datasets.entry import Entry
from fundus_core.errors import FundusError, Refused, UnreadableFile
from fundus_core.pipeline.eye import Case, Eye, open_case, settle

_READ_AHEAD = 2


def read_eyes(
    entries: Iterable[Entry], *, find_side: bool = True, **stated: Any
) -> Iterator[tuple[Entry, Eye | FundusError]]:
    """Each entry with its eye or its error, in order. Files are decoded while the networks run."""
    with ThreadPoolExecutor(1) as reader:
        ahead: deque[tuple[Entry, Future[Case]]] = deque()
        for entry in entries:
            ahead.append((entry, reader.submit(open_case, entry, **stated)))
            if len(ahead) > _READ_AHEAD:
                yield _settled(*ahead.popleft(), find_side)
        while ahead:
            yield _settled(*ahead.popleft(), find_side)


def _settled(entry: Entry, case: Future[Case], find_side: bool) -> tuple[Entry, Eye | FundusError]:
    try:
        return entry, settle(case.result(), find_side=find_side)
    except (UnreadableFile, Refused) as error:
        return entry, error
