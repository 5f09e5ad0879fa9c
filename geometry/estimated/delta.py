"""The residual of two fitted charts, less its bias and with its standard error.

R is a mean square, so the noise in the fit adds to it. The sandwich covariance of the coefficients
says how much, and the delta method carries it to R, with the noise of the mean itself. A term too
weak to be selected can still move R to first order, so one Newton step along spare terms follows.
"""

from typing import NamedTuple

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.geometry.estimated.coordinates import Coordinates, bracket_parts
from kdc.geometry.estimated.splines.regression import RIDGE, information

ROWS_PER_DIFFERENCE = 12
MOST_LEVERAGE = 0.9
LONGEST_STEP = 2.5  # standard errors. A longer step shows misfit, and goes into the error.
FRINGE = 0.15  # a share of R that lies so near the control's rows that the spare terms cover it
DOUBT = 0.7  # the relative error of the rest of what rests on extrapolation
STRAY = 10.0  # times the 99th percentile of the rows' parts in R. A chi-square never gets there.
HIDDEN_GAIN = 10  # the score statistic that a coefficient could have had and still been left out


class Tangent(NamedTuple):
    """A fitted chart at some rows, with its derivatives by `[coefficient, row]`."""

    at: Coordinates
    z_by: Floats
    log_slope_by: Floats

    def take(self, rows: Bools) -> "Tangent":
        at = Coordinates(self.at.z[rows], self.at.log_slope[rows])
        return Tangent(at, self.z_by[:, rows], self.log_slope_by[:, rows])

    @property
    def scores(self) -> Floats:
        return self.log_slope_by - self.at.z * self.z_by


class Measurement(NamedTuple):
    value: float
    stderr: float


def room_for_differences(group: Bools) -> int:
    """How many coefficients of a difference the smaller regime can carry without selection."""
    return max(int(min(group.sum(), (~group).sum())) // ROWS_PER_DIFFERENCE, 2)


def _credible(control: Coordinates, regime: Coordinates) -> Bools:
    """False at a stray row, where a chart has left its data and would decide the mean alone."""
    squares = (bracket_parts(control, regime) ** 2).sum(axis=0)
    return np.asarray(squares <= STRAY * max(np.quantile(squares, 0.99), 1))


def measure(
    own: Tangent,
    control: Tangent,
    group: Bools,
    unsupported: Bools,
    fitted: int,
    prior: Floats | float = RIDGE,
) -> Measurement:
    """`own` is each row's own chart, and `control` is Z_0 at the regime's rows.

    The first `fitted` coefficients maximise the likelihood. The others were left at 0.
    `unsupported` are the regime's rows at which Z_0 is an extrapolation.
    """
    credible = _credible(control.at, own.take(group).at)
    control, group = control.take(credible), group.copy()
    group[group] = credible
    regime, count = own.take(group), group.sum()
    parts = bracket_parts(control.at, regime.at)
    squares = (parts * parts).sum(axis=0)
    stretch_by = (parts[0] + 1) * (regime.log_slope_by - control.log_slope_by)
    shift_by = control.at.z * stretch_by + (parts[0] + 1) * control.z_by - regime.z_by

    gradient = 2 * (stretch_by @ parts[0] + shift_by @ parts[1]) / count
    stretch_by, shift_by = stretch_by[:fitted], shift_by[:fitted]
    curvature = (stretch_by @ stretch_by.T + shift_by @ shift_by.T) / count

    precision = information([own.z_by, own.log_slope_by], prior)
    spare = np.arange(fitted, len(precision))
    precision[spare, spare] += len(group) / HIDDEN_GAIN
    inverse, scores = np.linalg.inv(precision[:fitted, :fitted]), own.scores
    leverage = np.einsum("ij,ij->j", inverse @ own.z_by[:fitted], own.z_by[:fitted])
    inflation = 1 / np.sqrt(1 - np.minimum(leverage, MOST_LEVERAGE))
    influence = inverse @ scores[:fitted] * inflation
    noise = curvature @ (influence @ influence.T)

    direction = np.linalg.solve(precision, gradient)
    step = direction[fitted:] @ scores[fitted:].sum(axis=1)
    linear = direction @ scores * inflation
    linear[group] += (squares - squares.mean()) / count
    variance = linear @ linear + 2 * np.sum(noise * noise.T)
    taken = np.clip(step, *LONGEST_STEP * np.sqrt(variance) * np.array([-1, 1]))
    value = squares.mean() - np.trace(noise) + taken
    # Then what the delta method cannot see: a step that shows misfit, and parts taken on trust.
    variance += step**2 - taken**2 + min(value, 0) ** 2
    on_trust = max(squares @ unsupported[credible] / count - FRINGE * squares.mean(), 0)
    variance += (DOUBT * on_trust) ** 2 + (DOUBT * np.trace(noise)) ** 2 * (not credible.all())
    return Measurement(max(float(value), 0.0), float(np.sqrt(variance)))
