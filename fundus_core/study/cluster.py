"""Compute a study's pieces on a Dask cluster."""

import itertools
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import pyarrow as pa

from fundus_core.errors import FundusError

_PIECES_A_WORKER = 2
_CONNECT_SECONDS = 15
_WORKER_MINUTES = 10
_RESUME = "Finished rows are kept, and the same command goes on."


def on_cluster[Piece](
    compute: Callable[[Piece], pa.Table],
    pieces: Iterable[Piece],
    scheduler: str | None,
    say: Callable[[str], None],
) -> Iterator[pa.Table]:
    """Compute the pieces there, or here without a scheduler. Dask redoes a dead worker's."""
    if not scheduler:
        yield from map(compute, pieces)
        return
    try:
        import distributed
    except ImportError:
        raise FundusError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    # The client logs a lost connection with tracebacks.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise FundusError(f"No Dask scheduler answers at {scheduler}.") from error
    with client:
        try:
            yield from _results(client, compute, iter(pieces), say)
        except distributed.KilledWorker as error:
            raise FundusError("Dask's workers keep dying. Each needs 4 GB of memory.") from error
        except Exception as error:  # what is raised depends on the call that the loss interrupts
            is_lost = isinstance(error, distributed.comm.CommClosedError | CancelledError)
            if is_lost or client.status != "running":
                raise FundusError(
                    f"The Dask scheduler at {scheduler} has stopped answering. {_RESUME}"
                ) from error
            raise


def _results[Piece](
    client: Any,
    compute: Callable[[Piece], pa.Table],
    waiting: Iterator[Piece],
    say: Callable[[str], None],
) -> Iterator[pa.Table]:
    """Only a few pieces are out at once, and some even with no worker, for a cluster that adapts."""
    from distributed import wait

    running: set[Any] = set()
    deadline = None
    while True:
        workers = len(client.nthreads())
        room = _PIECES_A_WORKER * max(workers, 1) - len(running)
        for piece in itertools.islice(waiting, max(room, 0)):
            running.add(client.submit(compute, piece, pure=False))
        if not running:
            return
        if workers:
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + 60 * _WORKER_MINUTES
            say(
                f"The Dask cluster has no workers. Waiting up to {_WORKER_MINUTES} minutes for one. "
                f"To start one: dask worker {client.scheduler.address}"
            )
        elif time.monotonic() > deadline:
            raise FundusError(f"No Dask worker has joined the cluster. {_RESUME}")
        with suppress(TimeoutError):
            wait(running, timeout=1, return_when="FIRST_COMPLETED")
        for future in [future for future in running if future.done()]:
            running.remove(future)
            yield future.result()
