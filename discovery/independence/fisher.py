"""Fisher's z test of a partial correlation, for many questions at a time.

Each regime has correlations of its own. Their z scores are pooled by their mean, which finds a
dependence that all share, and by their squares, which finds one that changes sign.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.special import chdtrc, ndtr

from kdc.core.arrays import Floats
from kdc.discovery.independence.interface import (
    UNTESTABLE,
    IndependenceTest,
    Outcome,
    Question,
    either,
    outcomes_of,
)
from kdc.discovery.independence.rows import Rows

EXHAUSTED = 1e-10  # a share of variance this small is rounding: the variable is determined
BATCH_CELLS = 2**20  # numbers in one batch of matrices; larger ones fall out of the cache
SHARED_LEVEL = 0.8  # the part of the level that is spent on a dependence common to the regimes
ROWS_PER_GIVEN = 4  # conditioning then costs at most a quarter of the rows


class FisherZ(IndependenceTest):
    name = "fisher-z"
    batch = 2048

    def __init__(self, rows: Rows) -> None:
        super().__init__()
        self._rows = rows
        # Questions that touch an incomplete variable never read its entries here.
        self._covariance, self._sizes = _moments(rows.values, rows.strata(slice(None)))

    def affords(self, variables: Sequence[int]) -> bool:
        usable = len(self._rows.regime[self._rows.complete(variables)])
        return usable >= max(
            ROWS_PER_GIVEN * len(variables) * self._rows.regimes, len(self._rows) / 2
        )

    def given_the_rest(self, variables: Sequence[int]) -> list[Outcome]:
        """From the precision matrix. A variable that is constant in a regime drops out there."""
        covariance, sizes = self._moments(variables)
        stacked = covariance.transpose(2, 0, 1)
        precision = np.linalg.inv(stacked + EXHAUSTED * np.eye(len(variables)))
        varies = np.diagonal(stacked, axis1=1, axis2=2) > EXHAUSTED
        scale = np.where(varies, np.sqrt(np.diagonal(precision, axis1=1, axis2=2)), np.nan)
        a, b = np.triu_indices(len(variables), 1)
        correlation = -precision[:, a, b] / (scale[:, a] * scale[:, b])
        return self._counted(_pooled(correlation.T, sizes - (len(variables) - 2)))

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        alike = defaultdict[int, list[int]](list)
        for position, question in enumerate(questions):
            alike[len(question[2])].append(position)
        outcomes = [UNTESTABLE] * len(questions)
        for given, positions in alike.items():
            step = max(BATCH_CELLS // ((given + 2) ** 2 * self._rows.regimes), 1)
            for start in range(0, len(positions), step):
                batch = positions[start : start + step]
                covariance, sizes = self._gather([questions[position] for position in batch])
                answers = _pooled(partial_correlation(covariance), sizes - given)
                for position, outcome in zip(batch, answers, strict=True):
                    outcomes[position] = outcome
        return outcomes

    def _gather(self, questions: Sequence[Question]) -> tuple[Floats, Floats]:
        """`[variable, variable, question, regime]`, and the rows behind each matrix."""
        lists = [(a, b, *given) for a, b, given in questions]
        variables = np.array(lists).T
        covariance = self._covariance[variables[:, None], variables[None, :]]
        if not self._rows.incomplete:
            return covariance, self._sizes
        sizes = np.tile(self._sizes, (len(lists), 1))
        for position, each in enumerate(lists):
            if not self._rows.incomplete.isdisjoint(each):
                covariance[:, :, position], sizes[position] = self._moments(each)
        return covariance, sizes

    def _moments(self, variables: Sequence[int]) -> tuple[Floats, Floats]:
        """Over the rows that have all of these variables."""
        if self._rows.incomplete.isdisjoint(variables):
            return self._covariance[np.ix_(variables, variables)], self._sizes
        rows = self._rows.complete(variables)
        values = self._rows.values[list(variables)].take(np.asarray(rows), axis=1)
        return _moments(values, self._rows.strata(rows))


def _moments(standard: Floats, strata: list[slice]) -> tuple[Floats, Floats]:
    """The covariances `[variable, variable, regime]`, and the rows of each regime."""
    sizes = [stratum.stop - stratum.start for stratum in strata]
    covariance = np.zeros((len(standard), len(standard), len(strata)))
    for regime, (stratum, size) in enumerate(zip(strata, sizes, strict=True)):
        if size:
            values = standard[:, stratum]
            mean = values.sum(axis=1) / size
            covariance[:, :, regime] = values @ values.T / size - mean[:, None] * mean
    return covariance, np.array(sizes, float)


def partial_correlation(covariance: Floats) -> Floats:
    """Of the first two standardised variables given the others; further axes are a batch.

    >>> chain = np.array([[1, 0.25, 0.5], [0.25, 1, 0.5], [0.5, 0.5, 1]])
    >>> float(partial_correlation(chain))
    0.0
    """
    while len(covariance) > 2:
        pivot, links = covariance[-1, -1], covariance[:-1, -1]
        slopes = links / np.where(pivot > EXHAUSTED, pivot, np.inf)
        covariance = covariance[:-1, :-1] - links[:, None] * slopes[None, :]
    first, second = covariance[0, 0], covariance[1, 1]
    spread = np.where(np.minimum(first, second) > EXHAUSTED, first * second, np.nan)
    return cast(Floats, covariance[0, 1] / np.sqrt(spread))


def _pooled(correlation: Floats, spare_rows: Floats) -> list[Outcome]:
    """`correlation[question, regime]` is NaN in the regimes that have nothing to say."""
    information = (spare_rows - 3) * ((spare_rows > 3) & ~np.isnan(correlation))
    shift = np.arctanh(np.fmin(np.fmax(correlation, EXHAUSTED - 1), 1 - EXHAUSTED))
    total = information.sum(axis=1)
    answered = total > 0
    total[~answered] = 1
    squares = (information * shift**2).sum(axis=1)
    p_value = 2 * ndtr(-np.abs((information * shift).sum(axis=1)) / np.sqrt(total))
    if correlation.shape[1] > 1:
        regimes = np.count_nonzero(information, axis=1)
        scattered = chdtrc(regimes, squares)
        p_value = np.where(regimes > 1, either(p_value, scattered, SHARED_LEVEL), p_value)
        squares = np.maximum(squares - np.maximum(regimes - 1, 0), 0)
    return outcomes_of(p_value, np.tanh(np.sqrt(squares / total)), answered)
