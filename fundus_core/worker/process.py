"""The process that runs the networks. It advances one task by one step for each request.

Requests and replies are pickles on its standard input and output, so it opens no port, and it
ends when its parent does. A task or reply travels as bytes within a pickle, so that one that cannot
be unpickled leaves the stream in step.
"""

import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fundus_core.errors import FundusError
from fundus_core.models.catalogue import select_models
from fundus_core.models.read_ahead import read_ahead
from fundus_core.saliency.own import load_own_methods

FAILED = "The computation failed. The server's log says why."
READ_AHEAD = "--read-ahead"
Running = dict[str, Iterator[tuple[float, Any]]]


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not mix with the replies

    def send(message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    if READ_AHEAD in sys.argv:
        with suppress(FundusError, OSError):  # which a task that needs these models will report
            read_ahead(select_models("all"))
    try:
        import fundus_core.runtime  # noqa: F401  (loads while the first page is drawn)
    except FundusError:
        traceback.print_exc()
        os._exit(1)
    running: Running = {}
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):  # the parent has ended
        send("ready")
        while True:
            send(_step(running, *pickle.load(requests)))
    os._exit(0)


def _step(running: Running, key: str, new_job: bytes | None, wanted: set[str]) -> bytes:
    """Advance one task, and return (share done, result so far, error), pickled."""
    for dropped in running.keys() - wanted:
        del running[dropped]
    try:
        try:
            if new_job:
                load_own_methods()
                task = pickle.loads(new_job)
                running[key] = task.run(*task.arguments)
            steps = running.pop(key)
            done, result = next(steps)
        except FundusError as error:
            return pickle.dumps((1, None, error))
        if done < 1:
            running[key] = steps
        return pickle.dumps((done, result, None))
    except Exception:
        traceback.print_exc()
        return pickle.dumps((1, None, FundusError(FAILED)))


if __name__ == "__main__":
    serve()
