"""Many photographs in a row. One that fails does not stop the rest."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from fundus_core.datasets.entry import Entry
from fundus_core.errors import FundusError, Refused, UnreadableFile
from fundus_core.models.model import Model
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.placement import check_framing
from fundus_core.tasks.reading import Case, check_real, eyes_of, only_eye, open_case

_READ_AHEAD = 2


def read_eyes(
    entries: Iterable[Entry],
    *,
    find_side: bool = True,
    every_part: bool = False,
    real_only: bool = False,
    models: Iterable[Model] = (),
    **stated: Any,
) -> Iterator[tuple[Entry, Eye | FundusError]]:
    """Each entry with its eye or its error, in order. Files are decoded while the networks run.

    A picture of several eyes comes once for each with `every_part`, and is otherwise refused.
    So is one that cannot be given to all of the `models`, and with `real_only` a simulated one.
    """
    inputs = [model.input for model in models]

    def results(entry: Entry, case: Future[Case]) -> list[tuple[Entry, Eye | FundusError]]:
        try:
            opened = check_real(case.result()) if real_only else case.result()
            eyes = eyes_of(opened, find_side=find_side)
            found = eyes if every_part else [only_eye(eyes)]
            return [(entry, check_framing(x, inputs) if isinstance(x, Eye) else x) for x in found]
        except (UnreadableFile, Refused) as error:
            return [(entry, error)]

    with ThreadPoolExecutor(1) as reader:
        ahead: deque[tuple[Entry, Future[Case]]] = deque()
        for entry in entries:
            ahead.append((entry, reader.submit(open_case, entry, **stated)))
            if len(ahead) > _READ_AHEAD:
                yield from results(*ahead.popleft())
        while ahead:
            yield from results(*ahead.popleft())
