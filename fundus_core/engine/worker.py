"""The process that runs the networks. It advances one job by one step for each request.

Requests and replies are pickles on its standard input and output, so it opens no port, and it
ends when its parent does.
"""

import os
import pickle
import signal
import traceback
from collections.abc import Iterator
from typing import Any

from fundus_core.errors import FundusError
from fundus_core.saliency.own import load_own_methods


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not mix with the replies
    import fundus_core.runtime  # noqa: F401  (loads while the first page is drawn)

    load_own_methods()
    running: dict[str, Iterator[tuple[float, Any]]] = {}
    requests = os.fdopen(0, "rb")
    reply: tuple[float, Any, FundusError | None]
    while requests.peek():
        try:
            key, new_job, wanted = pickle.load(requests)
        except (EOFError, pickle.UnpicklingError):  # the parent ended in mid-request
            break
        running = {kept: steps for kept, steps in running.items() if kept in wanted}
        try:
            if new_job:
                running[key] = new_job.run(*new_job.arguments)
            done, result = next(running[key])
            reply = (done, result, None)
        except FundusError as error:
            reply = (1, None, error)
        except Exception:
            traceback.print_exc()
            reply = (1, None, FundusError("The computation failed. The server's log says why."))
        if reply[0] == 1:
            running.pop(key, None)
        try:
            pickle.dump(reply, replies)
            replies.flush()
        except BrokenPipeError:
            break
        new_job = result = None  # an idle worker must not hold on to someone's photograph
    os._exit(0)


if __name__ == "__main__":
    serve()
