"""How far each regime moves each quantity, in level and in spread."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self
from warnings import catch_warnings

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.sums import ZERO, Rows

NORMAL_MEDIAN_SQUARE = 0.455  # the median of a squared standard normal
FEWEST_COMPARISONS = 4  # a median of fewer cannot tell drift from the work of interventions
FEWEST_FOR_BATCHES = 12  # the same, where most comparisons may be of a target's effects
NARROWEST = 1e-2  # a spread below this share of the reference counts as this share


@dataclass(frozen=True, eq=False)
class Changes:
    """`shifts[0]` is in reference standard deviations and `shifts[1]` is a log ratio of spreads.

    Both they and their sampling `variances` are indexed `[channel, regime, quantity]`.
    """

    shifts: Floats
    variances: Floats

    @classmethod
    def of(cls, values: Iterable[Rows], bounds: Ints, control: int | None) -> Self:
        """Against the control, or against the median regime if there is none. NaN is missing."""
        moments = np.array([_moments(each, bounds) for each in values]).transpose(1, 2, 0).copy()
        if control is not None:
            return cls(*_compare(moments, moments[:, control].copy()))
        with catch_warnings(action="ignore"):  # of a quantity that no regime has
            base = np.nanmedian(moments, axis=1)
        base[0] = moments[0].sum(axis=0) / 2
        return cls(*_compare(moments, base))

    def blurred(self, drifts: Floats) -> Self:
        """With this much more variance in the level of each quantity."""
        return replace(self, variances=self.variances + np.array([drifts, 0 * drifts])[:, None])

    def evidence(self, drift: Floats) -> Floats:
        """`[regime, quantity]`: half a chi-squared on two degrees of freedom, where nothing moved.

        `drift` is the variance, in each channel, of a difference that is due to batches alone.
        """
        level, spread = self.shifts**2 / (self.variances + drift[:, None, None])
        return np.asarray((level + spread) / 2)

    def size(self) -> Floats:
        """`[regime, quantity]`: about the divergence of the regime from the reference, in nats."""
        return np.asarray(self.shifts[0] ** 2 / 2 + self.shifts[1] ** 2)


def batch_drift(marginal: Changes, conditional: Changes, compared: Bools) -> Floats:
    """The variance of the differences between regimes that no intervention explains.

    An intervention upstream moves a variable but not its residual; a hidden cause moves the
    residual but not the variable. A batch moves both, so the lesser of the two measures it.
    """
    lesser = np.abs(marginal.shifts) < np.abs(conditional.shifts)
    shifts = np.where(lesser, marginal.shifts, conditional.shifts)[:, compared]
    variances = np.where(lesser, marginal.variances, conditional.variances)[:, compared]
    return (
        excess_variance(shifts, variances) if compared.sum() >= FEWEST_FOR_BATCHES else np.zeros(2)
    )


def excess_variance(deviations: Floats, variances: Floats) -> Floats:
    """The variance that most deviations in each row have beyond their own, where that is plain."""
    squares, known = deviations**2, np.isfinite(variances)
    count = known.sum(axis=1)
    # A third of the deviations pass one standard error by chance; ask for three sigmas more.
    many = (squares > variances).sum(axis=1) > 0.32 * count + 1.4 * np.sqrt(count)
    far = (squares > 9 * variances).sum(axis=1) > count / 2
    excess = np.zeros(len(deviations))
    for row in np.flatnonzero((many | far) & (count >= FEWEST_COMPARISONS)):
        beyond = squares[row] / NORMAL_MEDIAN_SQUARE - variances[row]
        excess[row] = max(np.median(beyond[known[row]]), 0.0)
    return excess


@compiled
def _compare(moments: Floats, base: Floats) -> tuple[Floats, Floats]:
    """The shifts from the `base` moments, and their variances. An unknown one is infinite."""
    _, regimes, quantities = moments.shape
    shifts, errors = np.zeros((2, regimes, quantities)), np.full((2, regimes, quantities), np.inf)
    for at in range(quantities):
        rows = squares = 0.0
        for regime in range(regimes):
            if moments[0, regime, at]:
                rows += moments[0, regime, at]
                squares += moments[0, regime, at] * moments[2, regime, at]
        unit = np.fmax(base[2, at], NARROWEST * squares / rows) + NARROWEST**4
        # The mean absolute deviation has relative variance pi / 2 - 1 in normal rows.
        usual = np.fmax(base[2, at] / base[3, at] ** 2, np.pi / 2)
        for regime in range(regimes):
            count, mean = moments[0, regime, at], moments[1, regime, at]
            variance, spread = moments[2, regime, at], moments[3, regime, at]
            level = (mean - base[1, at]) / np.sqrt(unit)
            error = max(variance / unit, 1) / count + 1 / base[0, at]
            if np.isfinite(level + error):
                shifts[0, regime, at], errors[0, regime, at] = level, error
            ratio = np.minimum(np.maximum(spread / base[3, at], NARROWEST), 1 / NARROWEST)
            error = (np.fmax(variance / spread**2, usual) - 1) * (1 / (count - 1) + 1 / base[0, at])
            if np.isfinite(ratio + error):
                shifts[1, regime, at], errors[1, regime, at] = np.log(ratio), error
    return shifts, errors


@compiled
def _moments(values: Rows, bounds: Ints) -> Floats:
    """The count, mean, variance and mean absolute deviation of one quantity in each regime."""
    moments = np.empty((4, len(bounds) - 1))
    for regime in range(len(bounds) - 1):
        rows = values[bounds[regime] : bounds[regime + 1]]
        count = total = square = absolute = ZERO
        for row in range(len(rows)):
            present = rows[row] == rows[row]
            count += np.float32(present)
            total += rows[row] if present else ZERO
        mean = total / count
        for row in range(len(rows)):
            deviation = rows[row] - mean if rows[row] == rows[row] else ZERO
            square += deviation * deviation
            absolute += abs(deviation)
        moments[0, regime], moments[1, regime] = count, mean
        moments[2, regime], moments[3, regime] = square / count, absolute / count
    return moments
