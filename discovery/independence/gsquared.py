"""The likelihood-ratio test for tables of counts, held to its exact mean where cells are thin."""

from collections.abc import Sequence
from math import expm1, sqrt

import numpy as np
from scipy.special import chdtrc, gammaln

from kdc.core.arrays import Floats, Ints
from kdc.discovery.independence.interface import UNTESTABLE, IndependenceTest, Outcome, Question
from kdc.discovery.independence.rows import Rows

ROWS_PER_FREEDOM = 5  # with fewer, failing to reject says nothing about independence
THIN = 5  # an expected count below which the statistic is no longer close to chi-square
THIN_COUNTS = np.arange(5 * THIN)[:, None]  # all that a thin cell is likely to hold
MOST_INFLATION = 3  # thin cells raise the statistic's mean by less than this factor
BEYOND_DOUBT = 1e-6


class GSquared(IndependenceTest):
    """Only the cells that occur count towards the degrees of freedom."""

    name = "g-squared"

    def __init__(self, rows: Rows) -> None:
        super().__init__()
        self._rows = rows
        self._coded: dict[int, tuple[Ints, int]] = {}
        counts = np.arange(len(rows) + 5 * THIN)
        self._entropy_term = counts * np.log(np.maximum(counts, 1))
        # Negative counts index the last entries, which make their probability 0.
        self._log_factorial = np.append(gammaln(counts + 1), np.full(len(rows) + 5 * THIN, np.inf))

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
        term = self._entropy_term
        fixed = term[sizes].sum() - term[down].sum() - term[across].sum()
        statistic, mean = max(2 * float(term[counts].sum() + fixed), 0.0), float(total_freedom)
        if chdtrc(mean, statistic / MOST_INFLATION) > BEYOND_DOUBT:
            margins = np.broadcast_arrays(down[:, None], across[None], sizes)
            possible = margins[0] * margins[1] > 0
            mean = 2 * float(self._mean_term(*(each[possible] for each in margins)) + fixed)
        strength = sqrt(-expm1(-max(statistic - mean + 1, 0) / rows))
        return Outcome(float(chdtrc(mean, statistic)), strength)

    def _mean_term(self, down: Ints, across: Ints, size: Ints) -> float:
        """The mean of the sum of n log n over cells, each hypergeometric given its margins."""
        expected = down * across / size
        variance = expected * (size - down) * (size - across) / (size * np.maximum(size - 1, 1))
        terms: Floats = expected * np.log(expected) + variance / (2 * expected)
        if (thin := expected < THIN).any():
            down, across, size, log_factorial = (
                down[thin],
                across[thin],
                size[thin],
                self._log_factorial,
            )
            margins = np.array([down, across, size - down, size - across])
            count = THIN_COUNTS
            log_chance = (
                log_factorial[margins].sum(axis=0)
                - log_factorial[size]
                - log_factorial[count]
                - log_factorial[down - count]
                - log_factorial[across - count]
                - log_factorial[size - down - across + count]
            )
            terms[thin] = self._entropy_term[count[:, 0]] @ np.exp(log_chance)
        return float(terms.sum())
