"""Sufficient statistics of rows that come in regimes."""

from typing import NamedTuple

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.sums import CHUNK, Rows, add_products, regime_sums

NARROW = 512  # columns; with more, BLAS is as fast on one core and can use the others
WITHIN_REGIMES = 1e9  # a drift under which differences between regimes count for nothing
WEIGHTLESS = 1e-6  # rows


class Scatter(NamedTuple):
    """The Gram matrix about each regime's own mean, `means[regime, column]`, and the row counts."""

    within: Floats
    means: Floats
    counts: Floats


def gram_of(terms: Rows, weights: Rows) -> Floats:
    gram, rows = np.zeros((len(terms), len(terms))), len(weights)
    if len(terms) <= NARROW:
        add_products(gram, terms, np.arange(len(terms)), weights, 0, rows, 1.0)
        return gram
    for start in range(0, rows, 4 * CHUNK):
        span = slice(start, start + 4 * CHUNK)
        chunk = terms[:, span] * np.sqrt(weights[span])
        gram += chunk @ chunk.T
    return gram


def scatter_of(terms: Rows, weights: Rows, bounds: Ints) -> Scatter:
    scatter = Scatter(gram_of(terms, weights), *regime_means(terms, weights, bounds))
    _centre(*scatter)
    return scatter


@compiled
def _centre(gram: Floats, means: Floats, counts: Floats) -> None:
    for regime in range(len(counts)):
        if counts[regime]:
            add_outer(gram, means[regime], -counts[regime])


@compiled
def regime_means(terms: Rows, weights: Rows, bounds: Ints) -> tuple[Floats, Floats]:
    """`[regime, column]`, and the weight of each regime."""
    counts = regime_sums(np.ones_like(weights), weights, bounds)
    means = np.empty((len(counts), len(terms)))
    for column in range(len(terms)):
        sums = regime_sums(terms[column], weights, bounds)
        for regime in range(len(counts)):
            means[regime, column] = sums[regime] / max(counts[regime], WEIGHTLESS)
    return means, counts


@compiled
def between(scatter: Scatter, drift: float) -> tuple[Floats, Floats]:
    """The weight of each regime's mean, and the means about their weighted centre.

    `drift` is the variance of an offset that each regime adds to the response, over that of the
    noise. However many rows a regime has, its mean is then worth at most 1 / drift of them.
    """
    regimes, columns = scatter.means.shape
    weights, centre, total = np.empty(regimes), np.zeros(columns), 0.0
    for regime in range(regimes):
        weights[regime] = scatter.counts[regime] / (1 + drift * scatter.counts[regime])
        total += weights[regime]
        for column in range(columns):
            centre[column] += weights[regime] * scatter.means[regime, column]
    centred = np.empty((regimes, columns))
    for regime in range(regimes):
        for column in range(columns):
            centred[regime, column] = scatter.means[regime, column] - centre[column] / (
                total or 1.0
            )
    return weights, centred


@compiled
def add_between(gram: Floats, scatter: Scatter, drift: float) -> None:
    """Turn a Gram matrix within regimes into that of generalised least squares."""
    weights, centred = between(scatter, drift)
    for regime in range(len(weights)):
        if weights[regime] > WEIGHTLESS:
            add_outer(gram, centred[regime], weights[regime])


@compiled
def add_outer(gram: Floats, vector: Floats, weight: float) -> None:
    for first in range(len(vector)):
        factor = weight * vector[first]
        for second in range(len(vector)):
            gram[first, second] += factor * vector[second]
