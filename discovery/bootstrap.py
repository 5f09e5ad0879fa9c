"""How often each edge comes back when the rows of each regime are drawn again."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import isqrt
from time import monotonic, time
from typing import Any

import numpy as np
from joblib import delayed
from threadpoolctl import threadpool_limits

from kdc.core.arrays import Ints
from kdc.core.errors import InputError
from kdc.discovery.problem import Budget, Problem
from kdc.discovery.result import PLAIN_MARKS, Edge, Result
from kdc.discovery.workers import pool

Solver = Callable[[Problem], Result]
Marked = tuple[str, str, str]
Outcome = list[Marked] | InputError
"""The edges of one resample, or why the method refused it."""


def bootstrap(
    solve: Solver, problem: Problem, result: Result, count: int, workers: int, scheduler: str | None
) -> Result:
    """The result with frequencies. Each resample has its own seed, so workers change nothing.

    Ctrl-C gives up the resamples under way, and keeps those that are done.
    """
    seeds = (np.random.SeedSequence(problem.settings.seed, spawn_key=[n]) for n in range(count))
    budget = problem.budget
    report, budget.report = budget.report, None  # the bar counts resamples, not their steps
    portable = replace(problem, budget=Budget())
    if workers == 1 and scheduler is None:
        jobs = (delayed(_replicate)(solve, problem, seed) for seed in seeds)
    else:
        deadline = time() + budget.deadline - monotonic()  # machines share only the wall clock
        jobs = (delayed(_elsewhere)(solve, portable, seed, deadline) for seed in seeds)
    outcomes: list[Outcome] = []
    with pool(workers, scheduler, portable) as run, suppress(KeyboardInterrupt):
        for outcome in run(jobs):
            outcomes += [] if outcome is None else [outcome]
            if report:
                report("bootstrap", len(outcomes) / count)
            if budget.spent("bootstrap"):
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


def _replicate(solve: Solver, problem: Problem, seed: np.random.SeedSequence) -> Outcome | None:
    """None if time ran out."""
    rows = resample(problem.table.regime, np.random.default_rng(seed), problem.settings.lags > 0)
    table = problem.table.take(rows)
    flat = ~(np.fmax.reduce(table.values) > np.fmin.reduce(table.values))
    if flat.any():
        return InputError(f"{table.names[flat.argmax()]!r} came out constant.")
    try:
        with threadpool_limits(1):  # the last digits of a product depend on the number of threads
            result = solve(replace(problem, table=table))
    except InputError as refusal:
        return refusal
    return None if problem.budget.exhausted else _marked_edges(result)


def _elsewhere(
    solve: Solver, problem: Problem, seed: np.random.SeedSequence, deadline: float
) -> Outcome | None:
    return _replicate(solve, replace(problem, budget=Budget(monotonic() + deadline - time())), seed)


def _marked(edge: Edge, marks: str) -> Marked:
    """An edge that reads the same both ways has its ends in alphabetical order."""
    symmetric = marks in ("---", "<->", "o-o")
    first, second = sorted([edge.source, edge.target]) if symmetric else (edge.source, edge.target)
    return first, second, marks


def _marked_edges(result: Result) -> list[Marked]:
    return [_marked(edge, marks) for edge, marks in result.edges()]


def _tallied(result: Result, outcomes: list[Outcome], asked: int) -> Result:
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
