"""The likelihood-ratio test for tables of counts, with Williams's correction for thin ones."""

from collections.abc import Sequence
from math import expm1, sqrt

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Ints
from kdc.discovery.independence.interface import UNTESTABLE, IndependenceTest, Outcome, Question
from kdc.discovery.independence.rows import Rows

ROWS_PER_FREEDOM = 5  # with fewer, failing to reject says nothing about independence


class GSquared(IndependenceTest):
    """Only the cells that occur count towards the degrees of freedom."""

    name = "g-squared"

    def __init__(self, rows: Rows) -> None:
        super().__init__()
        self._rows = rows
        self._coded: dict[int, tuple[Ints, int]] = {}
        counts = np.arange(len(rows) + 1)
        self._entropy_term = counts * np.log(np.maximum(counts, 1))
        self._reciprocal = (counts > 0) / np.maximum(counts, 1)

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        return [self._one(self._crosstab(*question)) for question in questions]

    def _codes(self, variable: int) -> tuple[Ints, int]:
        if variable not in self._coded:
            levels, codes = np.unique(self._rows.values[variable], return_inverse=True)
            self._coded[variable] = codes, len(levels)
        return self._coded[variable]

    def _crosstab(self, a: int, b: int, given: tuple[int, ...]) -> Ints:
        """Counts by `[level of a, level of b, stratum]`."""
        cell, strata = self._rows.regime, self._rows.regimes
        for codes, levels in map(self._codes, given):
            cell, strata = cell + strata * codes, strata * levels
            if strata > len(cell):
                occurring, cell = np.unique(cell, return_inverse=True)
                strata = len(occurring)
        (first, height), (second, width) = self._codes(a), self._codes(b)
        cell = (cell + strata * (second + width * first))[self._rows.complete((a, b, *given))]
        return np.bincount(cell, minlength=height * width * strata).reshape(height, width, strata)

    def _one(self, counts: Ints) -> Outcome:
        down, across = counts.sum(axis=1), counts.sum(axis=0)
        sizes = down.sum(axis=0)
        freedom = ((down > 0).sum(axis=0) - 1) * ((across > 0).sum(axis=0) - 1) * (sizes > 0)
        rows, total_freedom = int(sizes.sum()), int(freedom.sum())
        if not 0 < total_freedom <= rows / ROWS_PER_FREEDOM:
            return UNTESTABLE
        term, reciprocal = self._entropy_term, self._reciprocal
        halves = term[counts].sum() + term[sizes].sum() - term[down].sum() - term[across].sum()
        excess = (
            (sizes * reciprocal[down].sum(axis=0) - 1)
            * (sizes * reciprocal[across].sum(axis=0) - 1)
            * reciprocal[sizes]
        ).sum() / 6
        statistic = max(2 * float(halves), 0.0) * total_freedom / (total_freedom + excess)
        strength = sqrt(-expm1(-max(statistic - total_freedom + 1, 0) / rows))
        return Outcome(float(chdtrc(total_freedom, statistic)), strength)
