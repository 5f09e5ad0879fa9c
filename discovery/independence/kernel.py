"""A kernel test of conditional independence on a few Fourier features, after Strobl's RCoT.

The kernel is applied to what the given variables leave of each tested one. That is as valid as
applying it to the variable itself, and the features then hardly depend on the given variables, so
the test keeps its level even where those predict very well.
"""

from functools import cache
from math import isqrt

import numpy as np

from kdc.core.arrays import Floats
from kdc.discovery.independence.products import UNORDERED, Mixed, Projection, whitened
from kdc.discovery.independence.rows import Rows

# The nodes of the Gauss-Hermite rule for the spectrum of a Gaussian kernel.
FREQUENCIES = np.array([[0.742], [2.334]], dtype=np.float32)
# Of both sines and then both cosines. The rule's own weights, 0.91 and 0.09, see little but lines.
AMPLITUDES = np.sqrt([[0.91], [0.15], [1.78], [0.15]])
BLOCK = 8  # random features that join the basis together
WAVES_PER_ROOT_ROW = 1.5  # the basis grows with the rows, so that its misfit stays out of sight
WAVES_PER_GIVEN = 24


class Kernel(Mixed):
    """Finds dependence of any shape. Random Fourier features let the given variables interact."""

    name = "kernel"
    rows_for_level = (0, 100, 2000)

    def __init__(self, rows: Rows, seed: int) -> None:
        super().__init__(rows)
        self._seed = seed
        self._waves = cache(self._draw_waves)

    def _curves(self, given: tuple[int, ...], rows: int) -> list[Floats]:
        splines = super()._curves(given, rows)
        if len(given) < 2:
            return splines
        points = np.concatenate([self.lines(variable) for variable in given])
        first, second = np.triu_indices(len(points), 1)
        count = min(WAVES_PER_GIVEN * len(given), int(WAVES_PER_ROOT_ROW * isqrt(rows)))
        frequencies, phases = self._waves(len(points), count)
        waves = np.cos(frequencies @ points.astype(np.float32) + phases)
        products = [points[first] * points[second]] if len(first) <= count else []
        blocks = [waves[start : start + BLOCK] for start in range(0, count, BLOCK)]
        return [*splines[:1], *products, *splines[1:2], *blocks]

    def _left(self, variable: int, projection: Projection) -> Floats:
        left = projection.standard(self.lines(variable))
        if self.rows.kinds[variable] in UNORDERED or not len(left):
            return left
        if len(projection.given) > 1:
            left = self._bent(variable, left, projection)
        return projection.residuals(_fourier(left)) if len(left) else left

    def _bent(self, variable: int, left: Floats, projection: Projection) -> Floats:
        """Also free of curves in the linear prediction, which an additive basis misses the most."""
        width = 1 + sum(len(self.lines(each)) for each in projection.given)
        line = self.lines(variable)[:, projection.rows]
        index = line - projection.narrowed(width).residuals(line)
        curves = whitened(projection.residuals(_fourier(index / (index.std() or 1))))
        return whitened(left - left @ curves.T / left.shape[1] @ curves)

    def _draw_waves(self, axes: int, count: int) -> tuple[Floats, Floats]:
        generator = np.random.default_rng(self._seed)
        frequencies = generator.normal(size=(count, axes)) / np.sqrt(axes)
        phases = generator.uniform(0, 2 * np.pi, (count, 1))
        return frequencies.astype(np.float32), phases.astype(np.float32)


def _fourier(values: Floats) -> Floats:
    """Features of one standardised variable, whose inner products are its kernel."""
    angles = FREQUENCIES * values.astype(np.float32)
    return np.asarray(AMPLITUDES * np.concatenate([np.sin(angles), np.cos(angles)]))
