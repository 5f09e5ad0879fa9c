"""The scale on which a column is modelled."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.special import ndtr, ndtri

from kdc.core.arrays import Floats

SKEWED = 1.0  # the skewness above which the logarithm of a positive column is tried
TAIL_ROWS = 3  # beyond each outer knot of a normal axis
KNOT_GAP = 0.25  # in normal scores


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


@dataclass(frozen=True, eq=False)
class NormalAxis:
    """A smooth increasing map of a column to about its normal scores, with straight tails.

    It undoes what an instrument does to all rows alike, such as saturating.

    >>> z = np.random.default_rng(0).normal(size=5000)
    >>> bool(np.median(np.abs(NormalAxis.fit(np.tanh(z))(np.tanh(z)) - z)) < 0.03)
    True
    """

    curve: CubicHermiteSpline

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """Each knot's slope is the harmonic mean of its chords, which keeps the curve rising."""
        reach = -ndtri(TAIL_ROWS / len(values))
        scores = np.linspace(-reach, reach, int(2 * reach / KNOT_GAP))
        knots, first = np.unique(np.quantile(values, ndtr(scores)), return_index=True)
        runs = np.pad(np.diff(knots) / np.diff(scores[first]), 1, mode="edge")
        return cls(CubicHermiteSpline(knots, scores[first], 2 / (runs[:-1] + runs[1:])))

    def __call__(self, values: Floats) -> Floats:
        inside = values.clip(*self.curve.x[[0, -1]])
        return np.asarray(self.curve(inside) + (values - inside) * self.curve(inside, 1))

    def log_slope(self, values: Floats) -> Floats:
        return np.asarray(np.log(self.curve(values.clip(*self.curve.x[[0, -1]]), 1)))
