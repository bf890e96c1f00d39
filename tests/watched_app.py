"""`fundus`, with a thread that answers a test's questions about the server's memory.

The test writes a question to the file that QUESTIONS names, and reads the answer on stdout.
"""

import gc
import json
import os
import threading
import time
from pathlib import Path

import numpy as np
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from fundus_core.cli.main import main


def everything():
    """Every live object, with those that the collector does not track, such as bytes and arrays."""
    found, waiting = {}, gc.get_objects()
    while waiting:
        each = waiting.pop()
        if found.setdefault(id(each), each) is each and each is not found:
            waiting += [
                x for x in gc.get_referents(each) if not gc.is_tracked(x) and id(x) not in found
            ]
    return found.values()


def held():
    """How many copies of the marked file there are, and how many pictures, maps and results."""
    from fundus_core.worker.engine import shared_engine

    mark = os.environ["MARK"].encode()
    counts = {"files": 0, "pictures": 0, "encoded pictures": 0}
    for each in everything():
        if type(each) is bytes and len(each) > 10_000:
            counts["files"] += mark in each or each.startswith(b"%PDF")
        elif type(each) is np.ndarray:
            counts["pictures"] += each.ndim in (2, 3) and min(each.shape[:2]) >= 100
        elif type(each) is str and len(each) > 1000:
            counts["encoded pictures"] += "data:image/jpeg;base64,/9j/" in each
        elif type(each) is ForwardMsg:
            counts["encoded pictures"] += b"data:image/jpeg;base64,/9j/" in each.SerializeToString()
    return counts | {"results": len(shared_engine()._results._memory)}


def answer():
    question = Path(os.environ["QUESTIONS"])
    while True:
        time.sleep(0.1)
        if question.exists():
            from fundus_core.dashboard.shared.visitor import sweep

            sweep(0) if question.read_text() == "let an hour pass" else sweep()
            question.unlink()
            print(json.dumps(held()), flush=True)


threading.Thread(target=answer, daemon=True).start()
main()
