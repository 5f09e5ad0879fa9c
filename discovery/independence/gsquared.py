"""The likelihood-ratio test for tables of counts, held to its exact mean where cells are thin.

Where the states of both variables have an order, a fifth of the level goes to Mantel's test of a
trend. It keeps its power however many states there are, and G-squared guards against an order that
is only a numbering. Tables are laid out `[state of one, state of the other, stratum]`.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, gammaln

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.table import Kind
from kdc.discovery.independence.interface import (
    UNTESTABLE,
    IndependenceTest,
    Outcome,
    Question,
    either,
    outcomes_of,
)
from kdc.discovery.independence.rows import Rows

ROWS_PER_FREEDOM = 5  # with fewer, the statistic is far from chi-square and has little power
CELLS_PER_ROW = 8  # a larger table could not have that many, and is not even counted
THIN = 5  # an expected count below which the statistic is no longer close to chi-square
THIN_COUNTS = np.arange(4 * THIN)[:, None]  # all that a thin cell is likely to hold
MOST_INFLATION = 3  # thin cells raise the statistic's mean by less than this factor
PLAIN, BEYOND_DOUBT = 0.01, 1e-6
TREND_LEVEL = 0.2
BATCH_CELLS = 2**16


class GSquared(IndependenceTest):
    """Only the cells that occur count towards the degrees of freedom.

    A conditional table finds independence only if it has `ample` rows for each degree of freedom
    that its strata could hold. A thinner one finds dependence, or has no answer.
    """

    name = "g-squared"
    batch, handful = 512, 32

    def __init__(self, rows: Rows, ample: int = ROWS_PER_FREEDOM) -> None:
        super().__init__()
        self._rows, self._ample = rows, ample
        self._regime = rows.regime.astype(_narrowest(rows.regimes))
        self._codes = cache(self._code)

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        outcomes = [UNTESTABLE] * len(questions)
        alike = defaultdict[tuple[int, ...], dict[int, Ints]](dict)
        cells = 0
        for position, question in enumerate(questions):
            if (table := self._crosstab(*question)) is not None:
                alike[table.shape[:2]][position] = table
                cells += table.size
            if cells > BATCH_CELLS or position == len(questions) - 1:
                for tables in alike.values():
                    ordered = np.array([self._ordered(*questions[at][:2]) for at in tables])
                    found = self._judge(list(tables.values()), ordered)
                    for at, outcome in zip(tables, found, strict=True):
                        outcomes[at] = outcome
                alike.clear()
                cells = 0
        return outcomes

    def _ordered(self, a: int, b: int) -> bool:
        return Kind.CATEGORICAL not in (self._rows.kinds[a], self._rows.kinds[b])

    def _code(self, variable: int) -> tuple[NDArray[Any], int]:
        """The states as 0, 1, ... and their number. A missing cell has any of them."""
        values = self._rows.values[variable]
        states = np.unique(values)
        states = states[~np.isnan(states)]
        codes = np.zeros(len(values), _narrowest(len(states)))
        for state in states[:-1]:
            codes += values > state
        return codes, max(len(states), 1)

    def _crosstab(self, a: int, b: int, given: tuple[int, ...]) -> Ints | None:
        cell, size = self._regime, self._rows.regimes
        for codes, states in map(self._codes, given):
            cell, size = _crossed(cell, size, codes, states), size * states
            if size * ROWS_PER_FREEDOM > len(cell):
                occurring, cell = np.unique(cell, return_inverse=True)
                size = len(occurring)
        (first, height), (second, width) = sorted(map(self._codes, (a, b)), key=itemgetter(1))
        if height * width * size > CELLS_PER_ROW * len(cell):
            return None
        cell = _crossed(_crossed(cell, size, second, width), size * width, first, height)
        complete = cell[self._rows.complete((a, b, *given))]
        return np.bincount(complete, minlength=height * width * size).reshape(height, width, size)

    def _judge(self, tables: list[Ints], ordered: Bools) -> list[Outcome]:
        """Tables of one height and width, side by side."""
        counts = np.concatenate(tables, axis=2)
        owner = np.repeat(np.arange(len(tables)), [table.shape[2] for table in tables])
        down, across = counts.sum(axis=1), counts.sum(axis=0)
        sizes, term = down.sum(axis=0), self._entropy_term
        free = ((down > 0).sum(axis=0) - 1) * ((across > 0).sum(axis=0) - 1) * (sizes > 0)
        margins = term[sizes] - term[down].sum(axis=0) - term[across].sum(axis=0)
        rows, freedom, fixed, inner = (
            np.bincount(owner, each)
            for each in (sizes, free, margins, term[counts].sum(axis=(0, 1)))
        )
        answered = (freedom > 0) & (freedom * ROWS_PER_FREEDOM <= rows)
        statistic, mean = np.maximum(2 * (inner + fixed), 0), np.maximum(freedom, 1)
        if (close := answered & (chdtrc(mean, statistic / MOST_INFLATION) > BEYOND_DOUBT)).any():
            first, second, at = np.nonzero(down[:, None] * across * close[owner])
            terms = self._mean_terms(down[first, at], across[second, at], sizes[at])
            mean = np.where(close, 2 * (np.bincount(owner[at], terms, len(tables)) + fixed), mean)
        p_value = chdtrc(mean, statistic)
        if ordered.any() and counts.shape[1] > 2:
            lean, variance = (np.bincount(owner, each) for each in _trend(counts, down, across))
            trend = chdtrc(1, lean * lean / np.where(answered, variance, 1))
            p_value = np.where(ordered, either(trend, p_value, TREND_LEVEL), p_value)
        strata, per_stratum = np.bincount(owner, sizes > 0), (len(down) - 1) * (len(across) - 1)
        answered &= (strata * per_stratum * self._ample <= rows) | (strata == 1) | (p_value < PLAIN)
        strength = np.sqrt(-np.expm1(-np.maximum(statistic - mean + 1, 0) / np.maximum(rows, 1)))
        return outcomes_of(p_value, strength, answered)

    def _mean_terms(self, down: Ints, across: Ints, size: Ints) -> Floats:
        """The mean of n log n in each cell, which is hypergeometric given its margins."""
        expected = down * across / size
        spread = (size - down) * (size - across) / (size * np.maximum(size - 1, 1))
        terms: Floats = expected * np.log(expected) + spread / 2
        if (thin := expected < THIN).any():
            down, across, size, count = down[thin], across[thin], size[thin], THIN_COUNTS
            margins = np.array([down, across, size - down, size - across])
            log_factorial = self._log_factorial
            log_chance = (
                log_factorial[margins].sum(axis=0)
                - log_factorial[size]
                - log_factorial[count]
                - log_factorial[down - count]
                - log_factorial[across - count]
                - log_factorial[size - down - across + count]
            )
            terms[thin] = self._entropy_term[count[:, 0]] @ np.exp(log_chance)
        return terms

    @cached_property
    def _entropy_term(self) -> Floats:
        counts = np.arange(len(self._rows) + len(THIN_COUNTS))
        return np.asarray(counts * np.log(np.maximum(counts, 1)))

    @cached_property
    def _log_factorial(self) -> Floats:
        """Negative counts index the last entries, which make their probability 0."""
        counts = np.arange(len(self._entropy_term))
        return np.append(gammaln(counts + 1), np.full(len(counts), np.inf))


def _trend(counts: Ints, down: Ints, across: Ints) -> tuple[Floats, Floats]:
    """In each stratum, the sum of products of the two centred ranks of states, and its variance."""
    sizes = np.maximum(down.sum(axis=0), 1)
    first, second = (
        (ranks := np.arange(len(margin)))[:, None] - ranks @ margin / sizes
        for margin in (down, across)
    )
    spreads = (down * first * first).sum(axis=0) * (across * second * second).sum(axis=0)
    return np.einsum("abs,as,bs->s", counts, first, second), spreads / np.maximum(sizes - 1, 1)


def _narrowest(size: int) -> type[np.signedinteger[Any]]:
    """The type for numbers up to this size. Narrow ones are several times faster."""
    return np.int8 if size < 2**7 else np.int16 if size < 2**15 else np.int64


def _crossed(cell: NDArray[Any], size: int, codes: NDArray[Any], states: int) -> NDArray[Any]:
    """A number for each pair of a cell and a state."""
    return codes if size == 1 else cell + codes * _narrowest(size * states)(size)
