"""From data to a graph, in one call."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any, Unpack

from kdc.core.errors import InputError, unknown
from kdc.core.knowledge import Knowledge
from kdc.discovery.binding import bind
from kdc.discovery.methods import METHODS
from kdc.discovery.prepare import prepare
from kdc.discovery.problem import Budget, Problem, Settings
from kdc.discovery.result import Result
from kdc.discovery.run import MASKS, Search, finish, interruptible
from kdc.discovery.storage import plain
from kdc.io.files import PathLike
from kdc.io.tables.dataset import Dataset, read_dataset
from kdc.io.tables.options import Data, DataOptions
from kdc.io.tables.spelling import Names, several

Progress = Callable[[str, float | None], None]


def discover(
    data: Data,
    *,
    method: str = "bridge",
    knowledge: Knowledge | PathLike | None = None,
    alpha: float | None = None,
    seed: int = 0,
    engine: str | None = None,
    test: str | None = None,
    groups: Sequence[Sequence[str]] = (),
    lags: int = 0,
    device: str = "cpu",
    mask: str | None = None,
    screen_only: bool = False,
    time_limit: float | None = None,
    bootstrap: int = 0,
    workers: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Unpack[DataOptions],
) -> Result:
    """The causal graph of a file, a frame or an array, with the evidence for each edge.

    `targets`, `regime`, `control` and the other data options say how to read the data.
    `knowledge` binds the graph. `mask="screen"` holds any method to the arrows that BRIDGE's screen
    keeps, and `screen_only` stops at that screen. After `time_limit` seconds, or Ctrl-C, the result
    so far is returned, labelled partial. `bootstrap` resamples run on `workers` processes, or on
    the Dask cluster at the address `scheduler`. `progress` is called with each step's name and the
    share of it that is done.

    `alpha`, `engine`, `test`, `groups`, `lags` and `device` are for the methods that use them.
    """
    budget = Budget(monotonic() + (inf if time_limit is None else time_limit), progress)
    search = _search(method, mask, screen_only)
    _check_numbers(alpha, time_limit, workers, seed=seed, lags=lags, bootstrap=bootstrap)
    if screen_only and bootstrap:
        raise InputError("--bootstrap counts the edges of a graph, and --screen-only gives none.")
    if scheduler is not None:
        _check_scheduler(scheduler, bootstrap)
    known, shared = _knowledge(knowledge)
    budget.spent("reading the data")
    dataset = read_dataset(data, reading)
    known, notes = bind(known, dataset.header, shared)
    prepared = prepare(dataset.noting(notes), known)
    dataset = prepared.dataset
    settings = Settings(
        alpha=alpha,
        seed=seed,
        engine=engine,
        test=test,
        context=_context(dataset),
        groups=_groups(groups, dataset),
        lags=lags,
        device=device,
        screen_only=screen_only,
    )
    problem = Problem(dataset.table, prepared.constraints, settings, budget)
    with interruptible(budget):
        result = finish(search(problem), prepared, budget.exhausted)
    if bootstrap and not result.partial:
        from kdc.discovery import bootstrap as resampling

        result = resampling.bootstrap(search, problem, result, bootstrap, workers, scheduler)
    chosen = {"mask": mask, "time_limit": time_limit, "bootstrap": bootstrap}
    return replace(result, settings=_record(search, problem, known, chosen, result))


def _search(method: str, mask: str | None, screen_only: bool) -> Search:
    method = Names(list(METHODS)).require(method, "method")
    if mask is not None and mask not in MASKS:
        raise unknown("mask", mask, MASKS)
    if screen_only and method != "bridge":
        raise InputError(f"The screen is BRIDGE's. To run {method} inside it, use --mask screen.")
    return Search(method, masked=mask is not None)


def _check_numbers(alpha: float | None, limit: float | None, workers: int, **counts: int) -> None:
    if alpha is not None and not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, as 0.05 does; it is {alpha}.")
    if limit is not None and not limit >= 0:
        raise InputError(f"The time limit must be a number of seconds; it is {limit}.")
    if workers < 1 and workers != -1:
        raise InputError(f"workers must be at least 1, or -1 for every core; it is {workers}.")
    for name, count in counts.items():
        if not hasattr(count, "__index__") or count < 0:
            raise InputError(f"{name} must be a whole number, and not negative; it is {count}.")


def _check_scheduler(scheduler: str, bootstrap: int) -> None:
    from kdc.discovery.workers import connect

    if not bootstrap:
        raise InputError("A scheduler runs bootstrap resamples; ask for some with --bootstrap.")
    connect(scheduler).close()  # better to fail now than after the search


def _knowledge(given: Knowledge | PathLike | None) -> tuple[Knowledge, bool]:
    """The knowledge, and whether it comes from a file in Tetrad's format."""
    if given is None or isinstance(given, Knowledge):
        return given or Knowledge(), False
    if not isinstance(given, str | os.PathLike):
        raise InputError("The knowledge must be a kdc.Knowledge, or the path of a file.")
    from kdc.dsl import read_knowledge

    path = Path(given).expanduser()
    return read_knowledge(path), path.suffix.lower() != ".kdc"


def _context(dataset: Dataset) -> str | None:
    if dataset.context and dataset.context in dataset.set_aside:
        raise InputError(
            f"The context {dataset.context!r} is {dataset.set_aside[dataset.context]}."
        )
    return dataset.context


def _groups(groups: Sequence[Sequence[str]], dataset: Dataset) -> tuple[tuple[str, ...], ...]:
    if not groups:
        return ()
    header, kept = Names(dataset.header), set(dataset.table.names)
    named = [[header.require(n, "variable in a group:") for n in several(each)] for each in groups]
    return tuple(filter(None, (tuple(n for n in group if n in kept) for group in named)))


def _record(
    search: Search, problem: Problem, known: Knowledge, chosen: dict[str, Any], result: Result
) -> dict[str, Any]:
    """What it takes to repeat the run. Workers and file names change nothing, so are left out."""
    table = problem.table
    changed = {name: value for name, value in (vars(problem.settings) | chosen).items() if value}
    if problem.settings.device == Settings.device:
        del changed["device"]
    control = None if table.control is None else table.experiments[table.control].label
    return {
        "method": search.method,
        "seed": problem.settings.seed,
        **plain(changed | dict(result.settings)),
        "rows": len(table.values),
        "control": control,
        "targets": {e.label: plain(e.targets) for e in table.experiments if e.label != control},
        **({"knowledge": plain(asdict(known))} if known else {}),
    }
