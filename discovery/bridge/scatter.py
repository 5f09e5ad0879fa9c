"""Sufficient statistics of rows that come in regimes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.basis import Rows

CHUNK = 8192  # rows summed in single precision before they join a total in double


@dataclass(frozen=True, eq=False)
class Scatter:
    """The Gram matrix about each regime's own mean, and `means[regime, column]`."""

    within: Floats
    means: Floats
    counts: Floats

    @classmethod
    def of(cls, design: Rows, bounds: Ints, roots: Rows) -> Self:
        """Each row of the design has been multiplied by `roots`, the square root of its weight."""
        counts = regime_sums(roots[None], bounds, roots)[:, 0]
        gram = np.zeros((len(design), len(design)))
        for start in range(0, design.shape[1], CHUNK):
            chunk = design[:, start : start + CHUNK]
            gram += chunk @ chunk.T
        sums = regime_sums(design, bounds, roots)
        means = sums / np.where(counts > 0, counts, 1)[:, None]
        gram -= sums.T @ means
        return cls(gram, means, counts)

    def between(self, drift: float) -> tuple[Floats, Floats]:
        """The weight of each regime's mean, and the means about their weighted centre.

        `drift` is the variance of an offset that each regime adds to the response, over that of
        the noise. However many rows a regime has, its mean is then worth at most 1 / drift of them.
        """
        weights = self.counts / (1 + drift * self.counts)
        return weights, self.means - weights @ self.means / (weights.sum() or 1.0)

    def gram(self, drift: float) -> Floats:
        """The Gram matrix for generalised least squares, with the intercept taken out."""
        weights, centred = self.between(drift)
        return np.asarray(self.within + (centred.T * weights) @ centred)


@compiled
def regime_sums(design: Rows, bounds: Ints, weights: Rows) -> Floats:
    """`[regime, column]`, where a regime has the rows `bounds[regime]:bounds[regime + 1]`."""
    sums = np.empty((len(bounds) - 1, len(design)))
    for column in range(len(design)):
        for regime in range(len(bounds) - 1):
            span = slice(bounds[regime], bounds[regime + 1])
            values, factors, total = design[column, span], weights[span], 0.0
            for row in range(len(values)):
                total += values[row] * factors[row]
            sums[regime, column] = total
    return sums
