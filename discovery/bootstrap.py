"""How often each edge comes back when the rows of each regime are drawn again."""

import signal
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from math import isqrt
from time import monotonic, time
from typing import Any
from warnings import catch_warnings

import numpy as np
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from kdc.core.arrays import Ints
from kdc.core.errors import InputError
from kdc.discovery.problem import Budget, Problem
from kdc.discovery.result import PLAIN_MARKS, Edge, Result

Solver = Callable[[Problem], Result]
Marked = tuple[str, str, str]
CONNECT_SECONDS = 10  # a scheduler that is up answers at once


def bootstrap(
    solve: Solver, problem: Problem, result: Result, count: int, workers: int, scheduler: str | None
) -> Result:
    """The result with frequencies. Each resample has its own seed, so workers change nothing."""
    seeds = np.random.SeedSequence(problem.settings.seed).spawn(count)
    budget, portable = problem.budget, replace(problem, budget=Budget())
    here = workers == 1 and scheduler is None
    deadline = time() + budget.deadline - monotonic()  # other machines share only the wall clock
    jobs = (delayed(_replicate)(solve, problem if here else portable, s, deadline) for s in seeds)
    outcomes: list[list[Marked] | InputError] = []
    with _backend(workers, scheduler) as run, suppress(KeyboardInterrupt):
        for outcome in run(jobs):
            outcomes += [] if outcome is None else [outcome]
            if budget.spent("bootstrap", len(outcomes) / count) and len(outcomes) < count:
                break
    return _tallied(result, outcomes, count)


def resample(regime: Ints, generator: np.random.Generator, serial: bool) -> Ints:
    """Rows for each place, from the same regime. A time series is drawn in runs."""
    rows = np.empty_like(regime)
    by_regime = np.argsort(regime, kind="stable")
    for own in np.split(by_regime, np.flatnonzero(np.diff(regime[by_regime])) + 1):
        run = isqrt(len(own)) if serial else 1
        starts = generator.integers(len(own) - run + 1, size=-(-len(own) // run))
        rows[own] = own[(starts[:, None] + np.arange(run)).ravel()[: len(own)]]
    return rows


def _replicate(
    solve: Solver, problem: Problem, seed: np.random.SeedSequence, deadline: float
) -> list[Marked] | InputError | None:
    """The edges of one resample, or why the method refused it, or None if time ran out."""
    rows = resample(problem.table.regime, np.random.default_rng(seed), problem.settings.lags > 0)
    table = problem.table.take(rows)
    if problem.budget.report is None and problem.budget.deadline == Budget.deadline:
        problem.budget.deadline = monotonic() + deadline - time()
    flat = ~(np.fmax.reduce(table.values) > np.fmin.reduce(table.values))
    if flat.any():
        return InputError(f"{table.names[flat.argmax()]!r} came out constant.")
    try:
        with threadpool_limits(1):  # the last digits of a product depend on the number of threads
            result = solve(replace(problem, table=table))
    except InputError as refusal:
        return refusal
    return None if problem.budget.exhausted else _marked_edges(result)


@contextmanager
def _backend(workers: int, scheduler: str | None) -> Iterator[Callable[..., Iterator[Any]]]:
    """A function from jobs to their outcomes, in order. Leaving early cancels the rest."""
    with ExitStack() as stack:
        stack.enter_context(catch_warnings(action="ignore", category=UserWarning))
        if scheduler is None:
            ignore_ctrl_c = {
                "initializer": signal.signal,
                "initargs": (signal.SIGINT, signal.SIG_IGN),
            }
            parallel = Parallel(workers, backend="loky", return_as="generator", **ignore_ctrl_c)
        else:
            stack.enter_context(parallel_config(backend="dask", client=_connect(scheduler, stack)))
            parallel = Parallel(-1, return_as="generator")
        yield lambda jobs: stack.enter_context(closing(parallel(jobs)))


def _connect(scheduler: str, stack: ExitStack) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install '.[dask]'") from None
    try:
        return stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS))
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None


def _marked(edge: Edge, marks: str) -> Marked:
    """An edge that reads the same both ways has its ends in alphabetical order."""
    symmetric = marks in ("---", "<->", "o-o")
    first, second = sorted([edge.source, edge.target]) if symmetric else (edge.source, edge.target)
    return first, second, marks


def _marked_edges(result: Result) -> list[Marked]:
    return [_marked(edge, marks) for edge, marks in result.edges()]


def _tallied(result: Result, outcomes: list[list[Marked] | InputError], asked: int) -> Result:
    graphs = [outcome for outcome in outcomes if not isinstance(outcome, InputError)]
    notes = []
    if refusals := [outcome for outcome in outcomes if isinstance(outcome, InputError)]:
        notes.append(f"{len(refusals)} of the resamples could not be used: {refusals[0]}")
    if len(outcomes) < asked:
        notes.append(f"The bootstrap stopped after {len(outcomes)} of {asked} resamples.")
    result = replace(
        result,
        notes=(*result.notes, *notes),
        details={**result.details, "resamples": len(graphs)},
        partial=len(outcomes) < asked,
    )
    if not graphs:
        return result
    counts, own = Counter(edge for graph in graphs for edge in graph), set(_marked_edges(result))
    edges: dict[str, Any] = {
        kind: tuple(
            replace(edge, frequency=counts[_marked(edge, edge.marks or marks)] / len(graphs))
            for edge in getattr(result, kind)
        )
        for kind, marks in PLAIN_MARKS.items()
    }
    resampled = tuple(
        Edge(*key[:2], marks=key[2], frequency=n / len(graphs), evidence={"in_graph": key in own})
        for key, n in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    )
    return replace(result, **edges, resampled=resampled)
