"""Jobs for the worker that need no network."""

import os
import time

from fundus_core.errors import Refused


def count(steps, log=None):
    for step in range(1, steps + 1):
        time.sleep(0.02)
        if log:
            with open(log, "a") as file:
                file.write(f"{step}\n")
        yield step / steps, step


def refuse():
    raise Refused("No optic disc is in view.")


def break_down():
    raise KeyError("an internal detail")


def die():
    os._exit(1)


class Unloadable:
    """It can be pickled, but not unpickled."""

    def __reduce__(self):
        return int, ("not a number",)


def give(result):
    yield 1, result


def give_unpicklable():
    yield 1, lambda: None


def give_unloadable():
    yield 1, Unloadable()


def refuse_with_unpicklable():
    raise Refused(lambda: None)
