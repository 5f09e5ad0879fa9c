"""From held-out charts to a residual with a standard error.

A network's chart is shrunk and noisy in ways that nobody can write down. So both charts are moved
along a few known directions, to where the held-out rows are most likely. That takes out the
networks' error to first order, and leaves a parametric fit to which the delta method applies.
"""

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.geometry.estimated.comparison import Comparison
from kdc.geometry.estimated.coordinates import Coordinates
from kdc.geometry.estimated.delta import Measurement, Tangent, measure, room_for_differences
from kdc.geometry.estimated.splines.basis import CONSTANT
from kdc.geometry.estimated.splines.regression import information

NEWTON_STEPS = 4
LEAST_SLOPE = 0.2  # the share of a chart's slope that recalibration must leave
NOT_NORMAL = 0.05  # a deviation of the log slope that shows a spread or a shape that varies
CURVED_INPUTS = 2


def recalibrated(comparison: Comparison, control: Coordinates, regime: Coordinates) -> Measurement:
    """Both charts are given at all the rows of the comparison."""
    group, directions = comparison.group, _Directions(comparison, control, regime)
    own = Coordinates(
        np.where(group, regime.z, control.z), np.where(group, regime.log_slope, control.log_slope)
    )
    start, fitted = directions.at(own, group), directions.fitted
    coefficients = np.zeros(len(start.z_by))
    for _ in range(NEWTON_STEPS):
        fit = _moved(start, coefficients)
        precision = information([fit.z_by[:fitted], fit.log_slope_by[:fitted]])
        coefficients[:fitted] += np.linalg.solve(precision, fit.scores[:fitted].sum(axis=1))
    as_control = _moved(directions.at(control, np.zeros_like(group)), coefficients)
    return measure(
        _moved(start, coefficients), as_control.take(group), group, comparison.unsupported(), fitted
    )


class _Directions:
    """Those fitted are the networks' own field, a dilation, and shifts along the inputs' lines.

    The spare ones shift along curves and, unless the noise is plainly normal, dilate and skew.
    """

    def __init__(self, comparison: Comparison, control: Coordinates, regime: Coordinates) -> None:
        design, group = comparison.design, comparison.group
        inputs = list(dict.fromkeys([*comparison.suspects, *range(len(comparison.inputs))]))
        room = room_for_differences(group)
        self.lines = design.matrix([CONSTANT, *design.lines(inputs)])[: max(room - 2, 1)]
        leading = [design.inputs[at].confined(~group) for at in inputs[:CURVED_INPUTS]]
        curves = [each[at] for at in range(3) for each in leading if at < len(each.basis.widths)]
        self.curves = np.vstack([self.lines[:1], *curves])[:room]
        self.shaped = control.log_slope.std() > NOT_NORMAL
        self.field = regime.z - control.z
        self.field_slope = np.exp(regime.log_slope) - np.exp(control.log_slope)
        self.fitted = 2 * (2 + len(self.lines))

    def at(self, chart: Coordinates, in_regime: Bools) -> Tangent:
        """Each direction comes twice: for both charts, and for the regime's alone."""
        z, bowl, curves = chart.z, np.hypot(1, chart.z), self.curves
        moves = [
            (self.field[None], self.field_slope[None] / np.exp(chart.log_slope)),
            (z[None], np.ones((1, len(z)))),
            (self.lines, 0 * self.lines),
            (curves[2:], 0 * curves[2:]),
        ]
        if self.shaped:
            moves += [(curves[1:] * z, curves[1:]), (curves * bowl, curves * z / bowl)]
        single = map(np.vstack, zip(*moves, strict=True))
        twice = (np.stack([by, by * in_regime], axis=1).reshape(-1, len(z)) for by in single)
        return Tangent(chart, *twice)


def _moved(start: Tangent, coefficients: Floats) -> Tangent:
    """The chart plus these multiples of the directions."""
    stretch = np.maximum(1 + coefficients @ start.log_slope_by, LEAST_SLOPE)
    at = Coordinates(start.at.z + coefficients @ start.z_by, start.at.log_slope + np.log(stretch))
    return Tangent(at, start.z_by, start.log_slope_by / stretch)
