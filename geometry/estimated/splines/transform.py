"""The monotone map from a response to its chart coordinate, and its derivatives.

    Z = shape((warp(y) - location) / scale)

`shape` and `warp` are bends: increasing, piecewise quadratic, linear in the tails, and the identity
when their parameters are 0. Their log slopes at the knots are sums of cosine modes.
"""

from typing import NamedTuple

import numpy as np

from kdc.core.arrays import Floats
from kdc.geometry.estimated.splines.regression import Local, Loss

KNOTS = np.array([-4, -2.8, -2, -1.4, -0.9, -0.45, 0, 0.45, 0.9, 1.4, 2, 2.8, 4])
MODES = np.cos(np.pi * np.outer(np.arange(1, len(KNOTS)), np.arange(0.5, len(KNOTS))) / len(KNOTS))

LOCATION = range(1)
SCALE = range(1, 2)
TAILS = range(2, 4)
"""The first two modes of the shape: its skew, and the weight of its tails."""
BODY = range(4, 7)
DETAIL = range(7, 2 + len(MODES))
WARP = range(DETAIL.stop, DETAIL.stop + 6)


class Transformed(NamedTuple):
    """Z and log dZ/dy at each row, and their derivatives by `[channel, row]`."""

    z: Floats
    log_slope: Floats
    z_by_channel: Floats
    log_slope_by_channel: Floats


def _ramps(values: Floats) -> tuple[Floats, Floats]:
    """Functions that rise from 0 to 1 between neighbouring knots, and their integrals."""
    gaps = np.diff(KNOTS)[:, None]
    run = np.maximum(values - KNOTS[:-1, None], 0)
    ramps = np.minimum(run / gaps, 1)
    return ramps, ramps * (run - ramps * (gaps / 2))


def _bend(values: Floats, modes: Floats) -> tuple[Transformed, Floats]:
    """Also the derivative of the log slope by the value."""
    cosines = MODES[: len(modes)]
    slopes = np.exp(cosines.T @ modes)
    ramps, areas = _ramps(values)
    areas -= _ramps(np.zeros(1))[1]
    heights = slopes * -np.diff(ramps, axis=0, prepend=1, append=0)
    lengths = slopes * -np.diff(areas, axis=0, prepend=values[None], append=0)
    slope = heights.sum(axis=0)
    right = np.clip(np.searchsorted(KNOTS, values), 1, len(KNOTS) - 1)
    rows, inside = np.arange(len(values)), np.abs(values) < KNOTS[-1]
    turn = inside * (slopes[right, rows] - slopes[right - 1, rows]) / np.diff(KNOTS)[right - 1]
    bent = Transformed(
        lengths.sum(axis=0), np.log(slope), cosines @ lengths, cosines @ heights / slope
    )
    return bent, turn / slope


def _then_bend(inner: Transformed, modes: Floats, channels: slice) -> Transformed:
    """The chain rule. The modes are the given channels, on which `inner` does not depend."""
    outer, turn = _bend(inner.z, modes)
    z_by = inner.z_by_channel * np.exp(outer.log_slope)
    log_slope_by = inner.log_slope_by_channel + inner.z_by_channel * turn
    z_by[channels], log_slope_by[channels] = outer.z_by_channel, outer.log_slope_by_channel
    return Transformed(outer.z, inner.log_slope + outer.log_slope, z_by, log_slope_by)


def transform(response: Floats, predictors: Floats) -> Transformed:
    """Channels that `predictors` does not reach are 0, and cost nothing."""
    state = Transformed(response, np.zeros_like(response), *np.zeros((2, *predictors.shape)))
    shape, warp = slice(TAILS.start, DETAIL.stop), slice(WARP.start, WARP.stop)
    if len(predictors) > WARP.start:
        state = _then_bend(state, predictors[warp], warp)
    location, log_scale = predictors[:2]
    precision = np.exp(-log_scale)
    standard = (state.z - location) * precision
    z_by, log_slope_by = state.z_by_channel * precision, state.log_slope_by_channel
    z_by[LOCATION], z_by[SCALE], log_slope_by[SCALE] = -precision, -standard, -1
    state = Transformed(standard, state.log_slope - log_scale, z_by, log_slope_by)
    return _then_bend(state, predictors[shape], shape) if len(predictors) > TAILS.start else state


def likelihood(response: Floats) -> Loss:
    """By Stein's identity, the information is the outer square of dZ plus that of d log slope."""

    def loss(predictors: Floats) -> Local:
        z, log_slope, z_by, log_slope_by = transform(response, predictors)
        value = float(z @ z / 2 - log_slope.sum())
        return Local(value, log_slope_by - z * z_by, (z_by, log_slope_by))

    return loss
