"""A graph's independences and closures, tested on data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice, zip_longest
from typing import Any

import numpy as np

from kdc.core.display import Displayed
from kdc.core.graph.implications import Closure, Independence, closures, independences
from kdc.core.graph.mixed import MixedGraph
from kdc.core.table import Table
from kdc.core.text import tabulate
from kdc.discovery.completeness import complete_rows
from kdc.discovery.independence.choice import independence_test
from kdc.discovery.problem import Budget
from kdc.discovery.storage import plain
from kdc.geometry.estimated.comparison import Pool
from kdc.geometry.estimated.invariance import Untestable
from kdc.io.tables.spelling import listing

SHOWN = 20  # failures in the text; the JSON has every check
SLACK = (
    2  # the tests' p-values are approximate, and far in the tail may be too small by this factor
)
EVEN_WEIGHTS = 1e-6  # a range this small is rounding error
SURELY_KEPT = 0.98  # the quantile of weight from which a row is in every draw


@dataclass(frozen=True)
class Check:
    claim: Independence | Closure
    p_value: float | None
    """None if the rows cannot tell."""
    suspect: str
    """What the model would lack if the claim were false."""
    adjusted_p_value: float | None = None
    """By Holm's method, over all the checks, and then times `SLACK`."""


@dataclass(frozen=True, repr=False)
class Falsification(Displayed):
    checks: tuple[Check, ...]
    """The least likely first."""
    alpha: float
    notes: tuple[str, ...] = ()

    @property
    def tested(self) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.p_value is not None)

    @property
    def failures(self) -> tuple[Check, ...]:
        return tuple(check for check in self.tested if (check.adjusted_p_value or 0) <= self.alpha)

    @property
    def rejected(self) -> bool:
        return bool(self.failures)

    @property
    def verdict(self) -> str:
        return "rejected" if self.rejected else "not rejected" if self.tested else "untested"

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "rejected": self.rejected,
            "alpha": self.alpha,
            "failures": [_entry(check) for check in self.failures],
            "checks": [_entry(check) for check in self.checks],
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        if not self.tested:
            return "Untested: the model implies nothing that these data can check."
        closing = sum(isinstance(check.claim, Closure) for check in self.tested)
        scope = (
            f"{len(self.tested)} check{'s' * (len(self.tested) > 1)} at level {self.alpha:g} "
            f"(independences: {len(self.tested) - closing}, closures: {closing})"
        )
        if not (failures := self.failures):
            weakest = self.tested[0]
            return (
                f"Not rejected: the model passes {scope}.\n"
                f"The weakest is {weakest.claim} (corrected p = {weakest.adjusted_p_value:.3g})."
            )
        rows = [(str(each.claim), each.adjusted_p_value, each.suspect) for each in failures[:SHOWN]]
        table = tabulate(["claim", "corrected p", "look for"], rows)
        more = f"\n... and {len(failures) - SHOWN} more" * (len(failures) > SHOWN)
        return f"Rejected: the model fails {len(failures)} of {scope}.\n\n{table}{more}"


def _entry(check: Check) -> dict[str, Any]:
    kind = type(check.claim).__name__.lower()
    return dict(
        plain({**vars(check), "claim": str(check.claim), "kind": kind, **vars(check.claim)})
    )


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
    tester = _Tester(table, test, seed)
    checks = []
    for done, claim in enumerate(claims):
        budget.spent("testing the model", done / len(claims))
        check = tester.check(claim)
        checks.append(tester.rechecked(check) if (check.p_value or 0) < alpha else check)
    if unknown := [str(check.claim) for check in checks if check.p_value is None]:
        notes.append(f"The rows are too few or too alike to test: {listing(unknown)}.")
    return Falsification(_corrected(checks), alpha, tuple(notes))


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


class _Tester:
    def __init__(self, table: Table, test: str, seed: int) -> None:
        self.table, self.test, self.seed = table, test, seed
        self.control = table.regime == table.control
        self.independent = independence_test(table.take(self.control), test, seed)
        self.pools = {each.label: Pool(table, at) for at, each in enumerate(table.experiments)}

    def rechecked(self, check: Check) -> Check:
        """Rows that are complete for a reason can fail a true claim. A fair draw of them cannot."""
        claim, rows = check.claim, self.control
        if isinstance(claim, Closure):
            rows = rows | (self.table.regime == self.pools[claim.regime].regime)
        if not np.isnan(self.table.select(claim.variables).values[rows]).any():
            return check
        table = self.table.take(rows)
        complete, weights = complete_rows(table, claim.variables)
        if not len(weights) or np.ptp(weights) < EVEN_WEIGHTS:
            return check
        draws = np.random.default_rng(self.seed).random(len(weights))
        fair = table.take(complete).take(draws * np.quantile(weights, SURELY_KEPT) <= weights)
        return _Tester(fair, self.test, self.seed).check(claim)

    def check(self, claim: Independence | Closure) -> Check:
        index = self.table.index
        given = [index(name) for name in claim.given]
        if isinstance(claim, Independence):
            outcome = self.independent(index(claim.first), index(claim.second), given)
            suspect = f"an arrow or a hidden cause between {claim.first} and {claim.second}"
            return Check(claim, outcome.p_value if outcome.testable else None, suspect)
        pool = self.pools[claim.regime]
        targets = listing(self.table.experiments[pool.regime].targets or ())
        linked = targets and f"an arrow or a hidden cause from {targets} to {claim.variable}, or "
        suspect = f"{linked}{claim.variable} as a further target"
        try:
            return Check(claim, pool.compare(index(claim.variable), given).test().p_value, suspect)
        except Untestable:
            return Check(claim, None, suspect)


def _corrected(checks: Sequence[Check]) -> tuple[Check, ...]:
    """Holm's step-down method, which holds its level however the tests depend on each other."""
    ranked = sorted(checks, key=lambda check: (check.p_value is None, check.p_value))
    p_values = [check.p_value for check in ranked if check.p_value is not None]
    scaled = (min(1.0, SLACK * (len(p_values) - rank) * p) for rank, p in enumerate(p_values))
    pairs = zip_longest(ranked, accumulate(scaled, max))
    return tuple(replace(check, adjusted_p_value=adjusted) for check, adjusted in pairs)
