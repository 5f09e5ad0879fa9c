"""The Hilbert-Schmidt independence criterion, on a few features, such as a Gaussian kernel's.

Time and memory are linear in the rows. Nothing is random, so the result does not depend on a seed
or on the order of the rows.

>>> def embed(values):
...     features = kernel_features(values[:, None], rank=12, width=1.0)
...     return Embedding.of(features - features.mean(axis=1, keepdims=True))
>>> x, noise = np.random.default_rng(0).normal(size=(2, 500))
>>> hsic(embed(x), embed(x**2 + noise)).p_value < 1e-6, hsic(embed(x), embed(noise)).p_value > 0.05
(True, True)
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Floats

UNEXPLAINED = 1e-4  # the mean share of the kernel's diagonal that the features may leave out
CENTRALITY = 0.1  # pivots lean to the middle, so that a few outliers cannot use up the rank
NOTHING = 1e-60  # a third moment of rounding errors: one side is constant


def kernel_features(points: Floats, rank: int, width: float) -> Floats:
    """Up to `rank` features `[feature, row]` of `points[row, axis]`, which lie around 0.

    Their inner products approximate exp(-|a - b|^2 / (2 width^2)). They are the columns of a
    pivoted Cholesky factor of the kernel matrix, which is never formed.
    """
    scaled = np.ascontiguousarray(points.T) / width
    halves = np.einsum("ij,ij->j", scaled, scaled) / 2
    appeal = 1 / (1 + CENTRALITY * halves)
    features, left = np.empty((rank, len(points))), np.ones(len(points))
    for count, feature in enumerate(features):
        pivot = (left * appeal).argmax()
        np.exp(np.dot(scaled[:, pivot], scaled) - halves - halves[pivot], out=feature)
        feature -= features[:count, pivot] @ features[:count]
        feature /= np.sqrt(left[pivot])
        left -= feature * feature
        if left.sum() < UNEXPLAINED * len(left):
            return features[: count + 1]
    return features


@dataclass(frozen=True, eq=False)
class Embedding:
    """Centred features `[feature, row]`, and the traces of their covariance's first 3 powers."""

    features: Floats
    traces: Floats

    @classmethod
    def of(cls, features: Floats) -> Self:
        covariance = features @ features.T / features.shape[1]
        square = covariance @ covariance
        traces = [covariance.trace(), square.trace(), (square * covariance).sum()]
        return cls(features, np.array(traces))


class Dependence(NamedTuple):
    statistic: float
    """The biased estimate of HSIC, times the rows."""
    p_value: float
    excess: float
    """The statistic in standard deviations above its null mean. It ranks where p is 0."""
    strength: float
    """From 0 to 1: the root of the kernels' alignment, which is close to |r| for normal data."""


def hsic(first: Embedding, second: Embedding) -> Dependence:
    """The null law is a weighted sum of chi-squares. One chi-square is matched to three moments."""
    rows = first.features.shape[1]
    cross = first.features @ second.features.T
    statistic = float(np.vdot(cross, cross)) / rows
    mean, squares, cubes = (first.traces * second.traces).tolist()
    if cubes < NOTHING:
        return Dependence(0.0, 1.0, 0.0, 0.0)
    excess, freedom = (statistic - mean) / (2 * squares) ** 0.5, squares**3 / cubes**2
    p_value = float(chdtrc(freedom, max(freedom + excess * (2 * freedom) ** 0.5, 0)))
    return Dependence(statistic, p_value, excess, min(statistic / rows / squares**0.5, 1) ** 0.5)
