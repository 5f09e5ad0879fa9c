"""Where exact work ends: past the closed forms that are known, or past its time."""

import ctypes
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from threading import Event, Lock, Thread, get_ident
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


class _Watcher(Thread):
    """Raises `OutOfTime` in the thread that made it, once one of its nested deadlines has passed.

    Unlike a signal, this works outside the main thread. One watcher serves all the nested limits,
    because Python may deliver such an exception to a thread that is just being started.
    """

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._watched, self._lock, self._done = ctypes.c_ulong(get_ident()), Lock(), Event()
        self._deadlines: list[float] = []
        self._quiet_until = 0.0

    def run(self) -> None:
        while not self._done.wait(POLL_SECONDS):
            with self._lock:
                if self._is_late() and time.process_time() > self._quiet_until:
                    self._quiet_until = time.process_time() + GRACE_SECONDS
                    interruption = ctypes.py_object(OutOfTime)
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(self._watched, interruption)

    def finish(self) -> None:
        self._done.set()
        self.join()

    def limited(self, seconds: float, compute: Callable[[], Result]) -> Result:
        depth = len(self._deadlines)
        try:
            try:
                self._deadlines.append(time.process_time() + seconds)
                return compute()
            finally:
                self._keep(depth)
        except OutOfTime:
            self._keep(depth)  # the interruption may have come during the first attempt
            if self._is_late():
                raise
            self._quiet_until = 0.0
            raise OutOfReach("the time limit ran out") from None

    def _keep(self, depth: int) -> None:
        with self._lock:
            del self._deadlines[depth:]

    def _is_late(self) -> bool:
        return time.process_time() > min(self._deadlines, default=inf)


_watchers: dict[int, _Watcher] = {}


@contextmanager
def _watching() -> Iterator[_Watcher]:
    if watcher := _watchers.get(thread := get_ident()):
        yield watcher
        return
    (watcher := _Watcher()).start()
    try:
        yield _watchers.setdefault(thread, watcher)
    finally:
        _watchers.pop(thread).finish()


def within(seconds: float, compute: Callable[[], Result]) -> Result:
    """The result, or `OutOfReach` where time, the stack or SymPy gives out.

    The seconds are processor time, which makes a verdict independent of the machine's load.
    """
    try:
        with _watching() as watcher:
            return watcher.limited(seconds, compute)
    except RecursionError:
        raise OutOfReach("the formulas nest too deeply") from None
    except (ArithmeticError, NotImplementedError, TypeError, ValueError) as error:
        frame, _ = list(walk_tb(error.__traceback__))[-1]
        if not frame.f_globals["__name__"].startswith(("sympy.", "mpmath.")):
            raise
        raise OutOfReach(f"SymPy gave up on a formula ({error})") from None
