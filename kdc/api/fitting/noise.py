"""The shape of a variable's own noise, and how its spread depends on the parents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial

import numpy as np
from scipy import stats

from kdc.api.fitting.equations import Equation
from kdc.api.fitting.regression import VARIANCE, chosen, fit
from kdc.api.fitting.terms import plus, rounded, weighted_sum
from kdc.core.arrays import Floats
from kdc.core.model.expressions import Expression, Number, call, draw

LEVELS = np.linspace(0.01, 0.99, 99)
FREEDOM = 4  # the heaviest tails with which a variance can still be estimated
GAMMA_SHAPES = (1, 4, 9, 25)  # squares, so that the standardised draw has short numbers

Scaled = Callable[[float], Expression]
"""Gives a multiple of the standard deviation."""
Shape = Callable[[Expression, Scaled], Expression]
"""Gives a draw with this mean and standard deviation."""


def normal(mean: Expression, scaled: Scaled) -> Expression:
    return draw("Normal", mean, scaled(1))


def _skewed(shape: int, sign: int, mean: Expression, scaled: Scaled) -> Expression:
    return plus(mean, scaled(sign * shape**-0.5) * (draw("Gamma", shape, 1) - shape))


@cache
def _shapes() -> list[tuple[Shape, Floats]]:
    """Each with its quantiles at a standard deviation of 1. The first is the default."""
    student = ((FREEDOM - 2) / FREEDOM) ** 0.5
    return [
        (normal, stats.norm.ppf(LEVELS)),
        (lambda m, s: draw("Laplace", m, s(0.5**0.5)), stats.laplace.ppf(LEVELS) * 0.5**0.5),
        (
            lambda m, s: draw("StudentT", FREEDOM, m, s(student)),
            stats.t.ppf(LEVELS, FREEDOM) * student,
        ),
        (lambda m, s: plus(m, s(3**0.5) * draw("Uniform", -1, 1)), (2 * LEVELS - 1) * 3**0.5),
        *(
            (partial(_skewed, k, sign), sign * (stats.gamma.ppf(LEVELS[::sign], k) - k) / k**0.5)
            for k in GAMMA_SHAPES
            for sign in (1, -1)
        ),
    ]


@dataclass(frozen=True)
class Noise:
    """`swell` multiplies the standard deviation, and times `level` has a mean square of 1."""

    shape: Shape = normal
    swell: Expression | None = None
    level: float = 1.0

    def around(self, mean: Expression, deviation: float) -> Expression:
        def scaled(factor: float) -> Expression:
            if self.swell:
                return rounded(factor * deviation * self.level) * self.swell
            return rounded(factor * deviation)

        return self.shape(mean, scaled)


def noise_of(equation: Equation, candidates: Sequence[Expression], logged: bool) -> Noise:
    """Where latents blur the residual, it says too little about the noise, which stays normal."""
    rows = equation.sample()
    residual = equation.residual[rows] / np.sqrt(equation.variance)
    if equation.latents or residual.std() < 0.5:  # or there is no noise at all
        return Noise()
    if logged:  # the exponential would blow up a heavy tail, or a swell
        return Noise(_nearest(residual, light=True))
    inputs, squares = equation.inputs(candidates, rows), residual**2
    picks = chosen(VARIANCE, squares, inputs[:, :0], inputs)
    if not picks:
        return Noise(_nearest(residual))
    line = fit(VARIANCE, squares, inputs[:, picks])
    parts = [
        (rounded(slope / 2), candidates[at]) for slope, at in zip(line.slopes, picks, strict=True)
    ]
    swell = call("exp", weighted_sum(Number(Fraction(0)), parts))
    swells = np.exp(inputs[:, picks] @ line.slopes / 2)
    evened = residual / swells
    return Noise(_nearest(evened / evened.std()), swell, float(np.mean(swells**2) ** -0.5))


def _nearest(standard: Floats, light: bool = False) -> Shape:
    """By quantiles. Another shape must beat the normal by more than chance would let it."""
    seen = np.quantile(standard, LEVELS)
    gaps = np.array([np.abs(seen - quantiles).mean() for _, quantiles in _shapes()])
    gaps[0] -= max(0.01, 1 / np.sqrt(len(standard)))
    if light:
        gaps[[quantiles[-1] > _shapes()[0][1][-1] for _, quantiles in _shapes()]] = np.inf
    return _shapes()[int(gaps.argmin())][0]
