"""Tests by the products of residuals, for columns of any kind and relations of any shape.

Features of the two variables are each freed of what a basis of the given variables predicts. Under
independence the products of what is left have mean 0, up to the product of the two errors of fit.
Time and memory are linear in the rows.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Floats, Ints
from kdc.core.table import Kind
from kdc.discovery.hsic import Embedding, hsic
from kdc.discovery.independence.curvature import powers
from kdc.discovery.independence.gsquared import GSquared
from kdc.discovery.independence.interface import (
    UNTESTABLE,
    IndependenceTest,
    Outcome,
    Question,
    either,
)
from kdc.discovery.independence.rows import Rows
from kdc.discovery.independence.scale import NUMERIC
from kdc.geometry.estimated.splines.basis import Input

UNORDERED = (Kind.BINARY, Kind.CATEGORICAL)
RIDGE = 1e-8  # for each row; it only keeps a basis with repeated features solvable
DETERMINED = 1e-9  # a share of variance this small is what the ridge leaves of an exact fit
SPARE_ROWS = 4  # a regime with fewer beyond the size of the basis has nothing to say
ROWS_PER_FEATURE = 4  # curves join the basis only while they leave most rows free
AMPLE_ROWS = 20  # for each degree of freedom of a table; with fewer, a regression has more power
SHARED_LEVEL = 0.7  # the part of the level that is spent on a dependence common to the regimes
DEPARTURES = 0.25  # their weight in the statistic's variance, beside the trend's
KEPT_CELLS = 2**24  # numbers in the bases that are kept for later questions


class Projection(NamedTuple):
    """The basis of some given variables, on the rows that can answer a question."""

    rows: Ints | slice
    strata: list[slice]
    basis: Floats
    """`[feature, row]`."""
    whitening: Floats
    """`[regime, feature, feature]`, lower triangular. It makes the basis orthonormal there."""
    given: tuple[int, ...]

    def residuals(self, features: Floats) -> Floats:
        """Of `features[feature, row]`, with 0 in the regimes that are too small."""
        left = np.zeros(features.shape)
        for stratum, whitening in zip(self.strata, self.whitening, strict=True):
            basis, values = self.basis[:, stratum], features[:, stratum]
            left[:, stratum] = values - np.dot(values @ basis.T @ whitening.T @ whitening, basis)
        return left

    def standard(self, features: Floats) -> Floats:
        """The whitened residuals of features that are given for all rows."""
        return whitened(self.residuals(features[:, self.rows]))

    def narrowed(self, width: int) -> "Projection":
        """On the first features alone."""
        return self._replace(basis=self.basis[:width], whitening=self.whitening[:, :width, :width])

    @property
    def size(self) -> int:
        return sum(stratum.stop - stratum.start for stratum in self.strata)

    @property
    def freedom(self) -> int:
        return self.size - len(self.basis) * len(self.strata)


class Mixed(IndependenceTest):
    """Linear in the two variables, or in their indicators, and additive splines of the given.

    A question on discrete variables alone goes to G-squared, if it has the rows for it.
    """

    name = "mixed"
    rows_for_level: tuple[int, ...] = (0, 2000)
    """The rows in a regime from which each finer level of the splines is used."""

    def __init__(self, rows: Rows) -> None:
        super().__init__()
        self.rows = rows
        self._tables = GSquared(rows, AMPLE_ROWS)
        self._discrete = {at for at, kind in enumerate(rows.kinds) if kind not in NUMERIC}
        if len(self._discrete) == len(rows.kinds):
            self.batch, self.handful = self._tables.batch, self._tables.handful
        self._input = cache(self._fit_input)
        self._projection = lru_cache(max(KEPT_CELLS // (32 * len(rows)), 2))(self._fit_projection)

    def projection(self, tested: Sequence[int], given: tuple[int, ...]) -> Projection:
        return self._projection(given, self.rows.incomplete.intersection(tested))

    def lines(self, variable: int) -> Floats:
        """`[feature, row]`: the variable, or an indicator for each of its states but one."""
        if self.rows.kinds[variable] is Kind.CATEGORICAL:
            return self._input(variable)[0]
        return self.rows.values[variable, None]

    def splines(self, variables: tuple[int, ...], level: int) -> list[Floats]:
        """The curves of this fineness, for those of the variables that have enough values."""
        inputs = map(self._input, variables)
        return [each[level] for each in inputs if level < len(each.basis.widths)]

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        tabular = [each for each in questions if self._discrete.issuperset((*each[:2], *each[2]))]
        counted = dict(zip(tabular, self._tables._answer(tabular), strict=True))
        return [
            outcome if (outcome := counted.get(each, UNTESTABLE)).testable else self._one(*each)
            for each in questions
        ]

    def _one(self, a: int, b: int, given: tuple[int, ...]) -> Outcome:
        projection = self.projection((a, b), given)
        if not projection.strata:
            return UNTESTABLE
        first, second = self._left(a, projection), self._left(b, projection)
        shared = association(first, second, projection)
        if len(projection.strata) == 1 or not shared.testable:
            return shared
        scattered = _regime_by_regime(first[0] * second[0], projection)
        return shared._replace(p_value=float(either(shared.p_value, scattered, SHARED_LEVEL)))

    def _left(self, variable: int, projection: Projection) -> Floats:
        """What the given variables leave of the variable's features."""
        left = projection.standard(self.lines(variable))
        if self.rows.kinds[variable] is not Kind.ORDINAL or not len(left):
            return left
        return np.concatenate([left, *(self._departures(variable, left, projection))])

    def _departures(self, ordinal: int, left: Floats, projection: Projection) -> Iterator[Floats]:
        """From equal steps. They weigh less than the trend, but expose a mere numbering."""
        for curves in self.splines((ordinal,), 1):
            rest = projection.residuals(curves[:, projection.rows])
            rest = whitened(rest - rest @ left.T / left.shape[1] @ left)
            yield rest * (DEPARTURES / max(len(rest), 1)) ** 0.25

    def _curves(self, given: tuple[int, ...], rows: int) -> list[Floats]:
        """Blocks of features beyond the lines, the most needed first."""
        levels = [at for at, least in enumerate(self.rows_for_level, start=1) if rows >= least]
        return [np.concatenate(block) for at in levels if (block := self.splines(given, at))]

    def _fit_input(self, variable: int) -> Input:
        return Input.fit(self.rows.values[variable], self.rows.kinds[variable] is Kind.CATEGORICAL)

    def _fit_projection(self, given: tuple[int, ...], incomplete: frozenset[int]) -> Projection:
        rows = self.rows.complete((*given, *incomplete))
        strata = self.rows.strata(rows)
        typical = sorted(stratum.stop - stratum.start for stratum in strata)[len(strata) // 2]
        blocks = [np.ones((1, len(self.rows))), *map(self.lines, given)]
        for block in self._curves(given, typical):
            if (sum(map(len, blocks)) + len(block)) * ROWS_PER_FEATURE <= typical:
                blocks.append(block)
        basis = np.concatenate(blocks)[:, rows]
        strata = [each for each in strata if each.stop - each.start >= len(basis) + SPARE_ROWS]
        grams = np.empty((len(strata), len(basis), len(basis)))
        for gram, stratum in zip(grams, strata, strict=True):
            gram[:] = basis[:, stratum] @ basis[:, stratum].T
            gram.flat[:: len(gram) + 1] += RIDGE * gram[0, 0]
        return Projection(rows, strata, basis, np.linalg.inv(np.linalg.cholesky(grams)), given)


class Gentle(Mixed):
    """For tables in which no curve was found. A square and a cube stand in for the splines."""

    def splines(self, variables: tuple[int, ...], level: int) -> list[Floats]:
        if level > 1:
            return []
        bending = [each for each in variables if self.rows.kinds[each] not in UNORDERED]
        return list(powers(self.rows.values[bending])) if bending else []


Regression = Callable[[Rows], Mixed]


def whitened(features: Floats) -> Floats:
    """Uncorrelated features of variance 1 with the same span. What does not vary is dropped."""
    covariance = features @ features.T / features.shape[1]
    if len(features) == 1:
        return features / sqrt(covariance.item()) if covariance > DETERMINED else features[:0]
    variances, axes = np.linalg.eigh(covariance)
    varying = variances > DETERMINED
    return np.asarray((axes[:, varying] / np.sqrt(variances[varying])).T @ features)


def association(first: Floats, second: Floats, projection: Projection) -> Outcome:
    """Whether two sets of residuals, each `[feature, row]`, have products of mean 0.

    This is HSIC, discounted for the fitted basis and where both are large in the same rows.
    """
    if not len(first) or not len(second):
        return UNTESTABLE
    sizes = [np.einsum("ij,ij->j", each, each) for each in (first, second)]
    widening = max(projection.size * (sizes[0] @ sizes[1]) / (sizes[0].sum() * sizes[1].sum()), 1)
    discounted = first * sqrt(projection.freedom / first.shape[1] / widening)
    found = hsic(Embedding(discounted, Embedding.of(first).traces), Embedding.of(second))
    return Outcome(found.p_value, found.strength)


def _regime_by_regime(products: Floats, projection: Projection) -> float:
    """The p-value that the products have no mean beyond a common one in any regime (Cochran's Q).

    Where a cause moves along a curve, its slope differs between regimes and may cancel over them.
    """
    parts = [products[stratum] for stratum in projection.strata]
    moments = [(part.sum(), part @ part, len(part)) for part in parts]
    if len(moments := [each for each in moments if each[1] > DETERMINED]) < 2:
        return 1.0
    sums, squares, sizes = np.array(moments).T
    variances = squares * sizes / (sizes - len(projection.basis))
    statistic = (sums * sums / variances).sum() - sums.sum() ** 2 / variances.sum()
    return float(chdtrc(len(sums) - 1, max(statistic, 0)))
