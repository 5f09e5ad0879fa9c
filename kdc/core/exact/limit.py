"""Where exact work ends: past the closed forms that are known, or past its time."""

import ctypes
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock, Thread, get_ident
from traceback import walk_tb
from typing import TypeVar

SECONDS = 20.0  # for one claim: far above a textbook model's need, and within a user's patience
POLL_SECONDS = 0.05
GRACE_SECONDS = 0.5  # to unwind, before an interruption that was swallowed is repeated

Result = TypeVar("Result")


class OutOfReach(Exception):
    """No exact answer was found. The message says why."""


class OpenMechanism(OutOfReach):
    """The answer depends on a mechanism that is not given."""


class Impossible(OutOfReach):
    """A state is conditioned on what has probability zero, so it has no meaning."""


class OutOfTime(BaseException):
    """Like KeyboardInterrupt, it passes the `except Exception` clauses of libraries."""


@contextmanager
def time_limit(seconds: float = SECONDS) -> Iterator[None]:
    """Raise `OutOfTime` in the block once it has used this much processor time.

    Processor time makes a verdict independent of the machine's load. A watching thread, unlike a
    signal, lets limits nest and work outside the main thread.
    """
    running, thread = Lock(), ctypes.c_ulong(get_ident())

    def watch(deadline: float) -> None:
        while not running.acquire(timeout=POLL_SECONDS):
            if time.process_time() > deadline:
                deadline = time.process_time() + GRACE_SECONDS
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(OutOfTime))

    watcher = Thread(target=watch, args=(time.process_time() + seconds,), daemon=True)
    try:
        with running:
            watcher.start()
            yield
    finally:
        watcher.join()


def within(seconds: float, compute: Callable[[], Result]) -> Result:
    """The result, or `OutOfReach` where time, the stack or SymPy gives out."""
    try:
        with time_limit(seconds):
            return compute()
    except OutOfTime:
        raise OutOfReach("the time limit ran out") from None
    except RecursionError:
        raise OutOfReach("the formulas nest too deeply") from None
    except (ArithmeticError, NotImplementedError, TypeError, ValueError) as error:
        frame, _ = list(walk_tb(error.__traceback__))[-1]
        if not frame.f_globals["__name__"].startswith(("sympy.", "mpmath.")):
            raise
        raise OutOfReach(f"SymPy gave up on a formula ({error})") from None
