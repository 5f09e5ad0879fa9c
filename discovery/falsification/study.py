"""Which claims of a graph are tested, and how their p-values are corrected."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice, zip_longest

import numpy as np

from kdc.core.graph.implications import Closure, Independence, closures, independences
from kdc.core.graph.mixed import MixedGraph
from kdc.core.table import Table
from kdc.discovery.falsification.result import Check, Falsification
from kdc.discovery.falsification.tester import Tester
from kdc.discovery.problem import Budget
from kdc.io.tables.spelling import listing

SLACK = 2  # the tests' p-values are approximate, and far in the tail may be too small by this much


def falsification(
    table: Table,
    graphs: Sequence[MixedGraph],
    member: MixedGraph | None,
    alpha: float,
    test: str,
    most: int,
    seed: int,
    budget: Budget,
) -> Falsification:
    """`graphs` has one for each regime: a policy may give its target new parents.

    Where they stand for a class of graphs, a `member` of it gives the independences.
    Independences are tested in the control, or else in the largest regime. Closures compare each
    other regime with that one. At most `most` claims of each kind are tested.
    """
    sizes = np.bincount(table.regime, minlength=len(table.experiments))
    base = int(sizes.argmax()) if table.control is None else table.control
    notes = [*_regime_notes(table, base)]
    table = replace(table, control=base)
    kinds: dict[str, Iterator[Independence | Closure]] = {
        "independences": independences(member or graphs[base]),
        "closures": _closures(table, graphs, base),
    }
    claims: list[Independence | Closure] = []
    for kind, implied in kinds.items():
        claims += islice(implied, most)
        if next(implied, None):
            notes.append(f"The model implies more {kind} than the {most:,} that were tested.")
    checks = _checks(Tester(table, test, seed), claims, alpha, budget)
    if unknown := [str(check.claim) for check in checks if check.p_value is None]:
        notes.append(f"The rows are too few or too alike to test: {listing(unknown)}.")
    return Falsification(checks, alpha, tuple(notes))


def _checks(
    tester: Tester, claims: Sequence[Independence | Closure], alpha: float, budget: Budget
) -> tuple[Check, ...]:
    """A claim fails only if it also fails a second, more careful look."""
    first = []
    for done, claim in enumerate(claims):
        budget.spent("testing the model", done / len(claims))
        first.append(tester.check(claim))
    checks = list(_corrected(first))
    failures = len(Falsification(tuple(checks), alpha).failures)
    for at in range(failures):
        budget.spent("confirming the failures", at / failures)
        checks[at] = tester.confirmed(checks[at])
    return _corrected(checks)


def _regime_notes(table: Table, base: int) -> Iterator[str]:
    if table.control is None:
        yield f"No regime is the control, so {table.experiments[base].label} stands in for it."
    if unknown := [each.label for each in table.experiments if each.targets is None]:
        yield f"Closures need a regime's targets, which are not known for: {listing(unknown)}."


def _closures(table: Table, graphs: Sequence[MixedGraph], base: int) -> Iterator[Closure]:
    if (common := table.experiments[base].targets) is None:
        return
    for regime, each in enumerate(table.experiments):
        if regime != base and each.targets is not None:
            both = replace(graphs[base], directed=graphs[base].directed | graphs[regime].directed)
            yield from closures(both, each.label, {*common, *each.targets} & {*both.nodes})


def _corrected(checks: Sequence[Check]) -> tuple[Check, ...]:
    """Holm's step-down method, which holds its level however the tests depend on each other."""
    ranked = sorted(checks, key=lambda check: (check.p_value is None, check.p_value))
    p_values = [check.p_value for check in ranked if check.p_value is not None]
    scaled = (min(1.0, SLACK * (len(p_values) - rank) * p) for rank, p in enumerate(p_values))
    pairs = zip_longest(ranked, accumulate(scaled, max))
    return tuple(replace(check, adjusted_p_value=adjusted) for check, adjusted in pairs)
