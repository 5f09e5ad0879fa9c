"""The test of one claim, and a second look that rules out the usual causes of a false alarm."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from kdc.core.arrays import Floats
from kdc.core.graph.implications import Closure, Independence
from kdc.core.table import Column, Table
from kdc.discovery.completeness import complete_rows
from kdc.discovery.effects.nuisance import nuisance, with_thresholds
from kdc.discovery.effects.sample import LEAST_ROWS, design_of
from kdc.discovery.falsification.result import Check
from kdc.discovery.independence.choice import independence_test
from kdc.geometry.estimated.comparison import Pool
from kdc.geometry.estimated.invariance import Untestable, normal_scores
from kdc.io.tables.spelling import listing

Claim = Independence | Closure

SURELY_KEPT = 0.98  # the quantile of weight from which a row is in every fair draw
MOSTLY_MISFIT = 0.8  # the rank correlation of neighbours' residuals from which they are not noise
NEIGHBOURED_ROWS = 2000  # are plenty to measure that
MISPLACED = 0.05  # rows on the wrong side of a fitted boundary that is truly sharp, by the variance


class Tester:
    def __init__(self, table: Table, test: str, seed: int) -> None:
        self.table, self.test, self.seed = table, test, seed
        self.independent = independence_test(table.take(table.regime == table.control), test, seed)
        self.pools = {each.label: Pool(table, at) for at, each in enumerate(table.experiments)}

    def check(self, claim: Claim) -> Check:
        return Check(claim, self.p_value(claim), self._suspect(claim))

    def p_value(self, claim: Claim, further: Sequence[int] = ()) -> float | None:
        """`further` columns are given too."""
        index = self.table.index
        given = [*map(index, claim.given), *further]
        if isinstance(claim, Independence):
            outcome = self.independent(index(claim.first), index(claim.second), given)
            return outcome.p_value if outcome.testable else None
        try:
            return self.pools[claim.regime].compare(index(claim.variable), given).test().p_value
        except Untestable:
            return None

    def confirmed(self, check: Check) -> Check:
        """With the larger of its p-value and that of a second test.

        A test misses what the conditions do to a variable if that has a jump or a fine wave. So
        the second is given close fits too. Being functions of the conditions, they change no claim.
        """
        claim, table = check.claim, self._fair_rows(check.claim)
        if len(table.values) < LEAST_ROWS:
            return check
        fits = []
        if self.test == "kernel" and not all(c.levels for c in table.select(claim.given).columns):
            for name in claim.variables[: -len(claim.given)]:
                if (fit := _close_fit(table, name, claim.given)) is None:
                    return replace(check, p_value=None)
                fits.append(fit)
        columns = (*table.columns, *(Column(f"\0fit {at}") for at in range(len(fits))))
        wider = replace(table, columns=columns, values=np.column_stack([table.values, *fits]))
        further = range(len(table.columns), len(columns))
        second = Tester(wider, self.test, self.seed).p_value(claim, further)
        return replace(check, p_value=max(check.p_value or 0, second or 0))

    def _fair_rows(self, claim: Claim) -> Table:
        """Rows that are complete for a reason can fail a true claim. A fair draw of them cannot."""
        regime = self.pools[claim.regime].regime if isinstance(claim, Closure) else None
        table = self.table.take(
            (self.table.regime == self.table.control) | (self.table.regime == regime)
        )
        complete, weights = complete_rows(table, claim.variables)
        draws = np.random.default_rng(self.seed).random(len(weights))
        kept = draws * np.quantile(np.append(weights, 1), SURELY_KEPT) <= weights
        return table.select(claim.variables).take(complete).take(kept)

    def _suspect(self, claim: Claim) -> str:
        if isinstance(claim, Independence):
            return f"an arrow or a hidden cause between {claim.first} and {claim.second}"
        targets = listing(self.table.experiments[self.pools[claim.regime].regime].targets or ())
        linked = targets and f"an arrow or a hidden cause from {targets} to {claim.variable}, or "
        return f"{linked}{claim.variable} as a further target"


def _close_fit(table: Table, name: str, given: Sequence[str]) -> Floats | None:
    """The mean of a variable given others. None if they fix it, so that no noise is left."""
    values, inputs = table.values[:, table.index(name)], design_of(table, given)
    if table.columns[table.index(name)].levels:
        commonest = values == np.bincount(values.astype(np.int64)).argmax()
        fit = nuisance(commonest, with_thresholds(commonest * 1.0, inputs)).predict()
        fixed = np.mean(commonest != (fit > 1 / 2)) <= MISPLACED * commonest.var()
    else:
        fit = nuisance(values, with_thresholds(values, inputs)).predict()
        fixed = _likeness(normal_scores(values - fit), inputs.values) > MOSTLY_MISFIT
    return None if fixed else fit


def _likeness(scores: Floats, points: Floats) -> float:
    """The mean product of each row's score and that of its nearest neighbour."""
    points = points / (points.std(axis=0) + np.finfo(float).tiny)
    some = slice(None, None, 1 + len(points) // NEIGHBOURED_ROWS)
    distances, nearest = KDTree(points).query(points[some], k=[2])
    return float(np.mean(scores[some] * scores[nearest[:, 0]] * (distances[:, 0] > 0)))
