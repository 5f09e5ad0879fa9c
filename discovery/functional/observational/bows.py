"""Whether two variables that share a hidden cause also have an arrow between them.

The pair mixes three independent sources: each one's own noise, and the hidden cause. The logarithm
of its characteristic function is then a sum of three ridge functions, and differentiating along
each ridge in turn gives 0 everywhere. A source that moves one variable alone fixes a ridge: both
own noises do if there is no arrow, and only the effect's does if there is one. Each case is fitted
by the generalised method of moments, on third derivatives at a few frequencies.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Floats

RADIUS = 0.7  # of the frequencies, for the whitened pair; further out the function is mostly noise
SPOKES = 4  # frequencies on that circle, besides 0
FREEDOM = 2 * SPOKES + 1  # real equations
SLOPES = 40  # tried for each free ridge


class Misfits(NamedTuple):
    """Chi-square statistics, with no arrow and with one either way."""

    hidden_only: float
    forward: float
    backward: float

    @property
    def p_value(self) -> float:
        """Of the claim that the pair is a linear mixture of three sources at all."""
        return float(chdtrc(FREEDOM - 2, min(self.forward, self.backward)))


def bow_misfits(first: Floats, second: Floats) -> Misfits:
    """Of centred variables: with no arrow, with first -> second, and with second -> first."""
    pair = np.array([first, second])
    lower = np.linalg.cholesky(pair @ pair.T / len(first))
    moments, covariance = _third_derivatives(np.linalg.solve(lower, pair))
    own_first, own_second = np.linalg.inv(lower).T  # how each own noise would move the white pair
    angles = np.pi * np.arange(SLOPES) / SLOPES
    free = np.column_stack([np.cos(angles), np.sin(angles)])
    one, other = (free[each] for each in np.triu_indices(SLOPES, 1))

    def least(*sources: Floats) -> float:
        operators = _annihilators(*sources)
        means = operators @ moments
        pairs = (operators[:, :, None] * operators[:, None, :]).reshape(-1, 16)
        spread = (pairs @ covariance).reshape(-1, FREEDOM, FREEDOM)
        solved = np.linalg.solve(spread, means[..., None])[..., 0]
        return float(len(first) * (means * solved).sum(axis=1).min())

    hidden_only = least(own_first, own_second, free)
    forward, backward = (
        min(least(own, one, other), hidden_only) for own in (own_second, own_first)
    )
    return Misfits(hidden_only, forward, backward)


def _annihilators(*sources: Floats) -> Floats:
    """`[case, k]`: the weight of d^3 / ds^(3-k) dt^k in the derivative across all three sources."""
    (a0, a1), (b0, b1), (c0, c1) = ((source[..., 1], -source[..., 0]) for source in sources)
    weights = [
        a0 * b0 * c0,
        a1 * b0 * c0 + a0 * b1 * c0 + a0 * b0 * c1,
        a0 * b1 * c1 + a1 * b0 * c1 + a1 * b1 * c0,
        a1 * b1 * c1,
    ]
    return np.column_stack(weights)


def _third_derivatives(white: Floats) -> tuple[Floats, Floats]:
    """`[k, equation]`, and a row's covariance of them, as `[(k, k'), (equation, equation')]`."""
    angles = np.pi * np.arange(SPOKES) / SPOKES
    frequencies = RADIUS * np.array([[0, *np.cos(angles)], [0, *np.sin(angles)]])
    tilt = np.exp(1j * (frequencies.T @ white))
    tilt /= tilt.mean(axis=1, keepdims=True)

    def mean(values: Floats) -> Floats:
        return np.asarray((tilt * values).mean(axis=1, keepdims=True))

    x, y = (axis - mean(axis) for axis in white)
    xx, xy, yy = x * x, x * y, y * y
    cubes = np.array(
        [
            x * (xx - 3 * mean(xx)),
            y * (xx - mean(xx)) - 2 * x * mean(xy),
            x * (yy - mean(yy)) - 2 * y * mean(xy),
            y * (yy - 3 * mean(yy)),
        ]
    )
    cumulants = (tilt * cubes).mean(axis=2)
    influence = tilt * (cubes - cumulants[..., None])
    rows = np.concatenate([influence.real, influence.imag[:, 1:]], axis=1).reshape(4 * FREEDOM, -1)
    covariance = (rows @ rows.T / rows.shape[1]).reshape(4, FREEDOM, 4, FREEDOM)
    moments = np.concatenate([cumulants.real, cumulants.imag[:, 1:]], axis=1)
    return moments, covariance.transpose(0, 2, 1, 3).reshape(16, -1)
