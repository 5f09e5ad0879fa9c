"""Independent jobs on this process, on several, or on a Dask cluster."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any
from warnings import catch_warnings

from joblib import Parallel, parallel_config

from kdc.core.errors import InputError

Runner = Callable[[Iterable[Any]], Iterator[Any]]

CONNECT_SECONDS = 10  # a scheduler that is up answers at once


@contextmanager
def pool(workers: int, scheduler: str | None, shared: object) -> Iterator[Runner]:
    """A function from `joblib.delayed` jobs to their outcomes, in order.

    `shared` is an argument of every job, which a cluster is sent only once. Leaving early cancels
    the jobs that remain. Ctrl-C is left to the caller's process.
    """
    with ExitStack() as stack:
        stack.enter_context(catch_warnings(action="ignore", category=UserWarning))
        if scheduler is None:
            deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
            parallel = Parallel(workers, backend="loky", return_as="generator", **deaf)
        else:
            client = stack.enter_context(connect(scheduler))
            stack.enter_context(parallel_config(backend="dask", client=client, scatter=[shared]))
            parallel = Parallel(-1, return_as="generator")
        yield lambda jobs: stack.enter_context(closing(parallel(jobs)))


def connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install '.[dask]'") from None
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
