"""The scale on which a column is modelled."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kdc.core.arrays import Floats

SKEWED = 1.0  # the skewness above which the logarithm of a positive column is tried


@dataclass(frozen=True)
class Axis:
    """An increasing map of a column to mean 0 and variance 1: affine, or affine in the logarithm.

    Charts and residuals do not depend on it. It only makes them easier to fit.
    """

    centre: float
    spread: float
    knee: float | None = None
    """If set, x goes through arsinh(x / knee), which is a logarithm that is defined at zero."""

    @classmethod
    def affine(cls, values: Floats) -> Self:
        return cls(float(values.mean()), float(values.std()) or 1.0)

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """Logarithmic if the values are not negative, and that takes away most of a strong skew."""
        plain = cls.affine(values)
        skew = plain._skewness(values)
        if skew < SKEWED or values.min() < 0:
            return plain
        knee = float(values[values > 0].min())
        logs = np.arcsinh(values / knee)
        logarithmic = cls(float(logs.mean()), float(logs.std()), knee)
        return logarithmic if abs(logarithmic._skewness(values)) < skew / 2 else plain

    def _skewness(self, values: Floats) -> float:
        standard = self(values)
        return float(np.mean(standard * standard * standard))

    def __call__(self, values: Floats) -> Floats:
        bent = values if self.knee is None else np.arcsinh(values / self.knee)
        return (bent - self.centre) / self.spread

    def log_slope(self, values: Floats) -> Floats:
        run = np.ones_like(values) if self.knee is None else np.hypot(values, self.knee)
        return -np.log(run * self.spread)

    def inverse(self, standard: Floats) -> Floats:
        bent = self.centre + self.spread * standard
        return bent if self.knee is None else self.knee * np.sinh(bent)
