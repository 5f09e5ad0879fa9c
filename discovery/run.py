"""What happens around every method: the mask before it, and the labels after it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from kdc.discovery.methods import method
from kdc.discovery.prepare import Prepared
from kdc.discovery.problem import Budget, Problem
from kdc.discovery.result import Edge, Result

MASKS = ("screen",)


@dataclass(frozen=True)
class Search:
    """A method by name, perhaps inside BRIDGE's screen. Workers are sent one of these."""

    method: str
    masked: bool = False

    def __call__(self, problem: Problem) -> Result:
        solve = method(self.method)
        if not self.masked or self.method == "bridge":  # BRIDGE always searches inside its screen
            return solve(problem)
        screening = replace(problem.settings, screen_only=True, alpha=None, test=None)
        screen = method("bridge")(replace(problem, settings=screening))
        result = solve(_inside(screen, problem))
        kept = f"{len(screen.admissible):,} of {problem.constraints.allowed.sum():,}"
        note = f"The search was held to BRIDGE's screen, which kept {kept} possible arrows."
        return replace(result, admissible=screen.admissible, notes=(note, *result.notes))


def _inside(screen: Result, problem: Problem) -> Problem:
    known, index = problem.constraints, problem.table.index
    kept = np.zeros_like(known.allowed)
    for edge in screen.admissible:
        kept[index(edge.source), index(edge.target)] = True
    narrowed = replace(known, allowed=known.allowed & kept | known.required)
    return replace(problem, constraints=narrowed)


@contextmanager
def interruptible(budget: Budget) -> Iterator[None]:
    """Ctrl-C spends the budget, so that the method returns what it has. A second one aborts."""
    ours = threading.current_thread() is threading.main_thread()
    if not ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def stop(*_: object) -> None:
        budget.exhausted = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def finish(result: Result, prepared: Prepared, stopped: bool) -> Result:
    """A method's result, with what was done to the data before the method saw them."""
    table, partial = prepared.dataset.table, stopped or result.partial
    declared = {each.label: each.targets for each in table.experiments if each.targets}
    reason = {"reason": "Untestable: hardly ever observed together.", "untestable": True}
    untestable = {frozenset(pair): Edge(*pair, evidence=reason) for pair in prepared.untestable}
    absent = result.absent
    if untestable:
        weighed = (e for e in absent if frozenset((e.source, e.target)) not in untestable)
        absent = (*weighed, *untestable.values())
    warning = ["Partial result: the search was stopped early, so edges may be extra or missing."]
    return replace(
        result,
        nodes=table.names if set(result.nodes) == set(table.names) else result.nodes,
        absent=absent,
        targets={**declared, **result.targets},
        notes=tuple(dict.fromkeys([*warning * partial, *prepared.notes, *result.notes])),
        partial=partial,
        set_aside=prepared.dataset.set_aside,
    )
