"""A kernel test of conditional independence on few features, in the manner of Strobl's RCoT."""

from functools import cache

import numpy as np

from kdc.core.arrays import Floats
from kdc.discovery.hsic import kernel_features
from kdc.discovery.independence.products import (
    UNORDERED,
    Mixed,
    Projection,
    whitened,
)
from kdc.discovery.independence.rows import Rows

TESTED_RANK = 8  # features of a tested variable's kernel
TESTED_WIDTH = 1.0  # in standard deviations
WAVES = 16  # random Fourier features in a block
BLOCKS_PER_GIVEN = 1.5
WAVE_WIDTH = 1.0  # for each root of the number of given variables


class Kernel(Mixed):
    """Finds dependence of any shape. Random Fourier features let the given variables interact."""

    name = "kernel"

    def __init__(self, rows: Rows, seed: int) -> None:
        super().__init__(rows)
        self._seed = seed
        self._features = cache(self._fit_features)
        self._waves = cache(self._draw_waves)

    def _fit_features(self, variable: int) -> Floats:
        values = np.nan_to_num(self.rows.values[variable, :, None])
        return kernel_features(values, TESTED_RANK, TESTED_WIDTH)

    def _left(self, variable: int, projection: Projection) -> Floats:
        if self.rows.kinds[variable] in UNORDERED:
            return super()._left(variable, projection)
        features = np.concatenate([self.lines(variable), self._features(variable)])
        left = projection.residuals(features[:, projection.rows])
        return left[1:] if len(whitened(left[:1])) else left[:0]

    def curves(self, given: tuple[int, ...], rows: int) -> list[Floats]:
        splines = super().curves(given, rows)
        if len(given) < 2:
            return splines
        points = np.concatenate([self.lines(variable) for variable in given], dtype=np.float32)
        frequencies, phases = self._waves(len(points), int(BLOCKS_PER_GIVEN * len(given)))
        waves = np.cos(frequencies @ points + phases)
        return [*splines[:1], *np.split(waves, len(waves) // WAVES), *splines[1:]]

    def _draw_waves(self, axes: int, blocks: int) -> tuple[Floats, Floats]:
        generator = np.random.default_rng(self._seed)
        frequencies = generator.normal(size=(blocks * WAVES, axes)) / (WAVE_WIDTH * np.sqrt(axes))
        phases = generator.uniform(0, 2 * np.pi, (blocks * WAVES, 1))
        return frequencies.astype(np.float32), phases.astype(np.float32)
