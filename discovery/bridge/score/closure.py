"""Frobenius residuals: does a regime leave a variable's law, given its predecessors, as it was?

The regression of the variable on its predecessors pools the regimes. Each test function (the
regime's indicator, alone and times a target) is made orthogonal to that regression's terms before
it meets the residual, so a regime that moves the inputs to where the fit is poor raises no alarm.
A partner's noise term absorbs what regimes on it do, so that they cannot disturb the other tests;
to test those regimes it is taken out. R is estimated for normal conditionals, as
(1 - s0 / se)^2 + E[(me - m0)^2] / se^2.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.scatter import Scatter, between
from kdc.discovery.bridge.gram.stepwise import Selection
from kdc.discovery.bridge.gram.sums import Rows, add_terms, inner, regime_sums
from kdc.discovery.bridge.score.contest import Contest
from kdc.discovery.bridge.score.design import HIDDEN, Role
from kdc.discovery.bridge.score.spread import OUTLIER, relative_sizes

SPREAD_MISFIT = 0.5  # the error allowed for a change in spread that the inputs predict, as a share
ABSORBED = 0.01  # a test function with less than this share left by the regression tests nothing
BENT = 0.25  # the variance that drift adds to a slope, over what it adds to a level
FEWEST_ROWS = 3
VALUE, VARIANCE, SQUARE, TESTS = range(4)


class Closure(NamedTuple):
    """For one variable, in each regime. Where the regime targets it, p is 1."""

    values: Floats
    errors: Floats
    p_values: Floats


class _Regression(NamedTuple):
    terms: Rows
    weights: Rows
    bounds: Ints
    scatter: Scatter
    swept: Floats
    taken: Ints
    response: int


def closure(
    contest: Contest, regimes: Sequence[list[int]], drift: float, spread: Rows | None, batch: float
) -> Closure:
    """`regimes` are those on each variable. `spread` is the fitted relative size of the noise, or
    None for a discrete variable, and `batch` the variance that batches add to its logarithm."""
    design = contest.design
    arrows = [
        (design.blocks[each].inputs[0], design.starts[each]) for each in design.find((Role.ARROW,))
    ]
    tilts = np.array(
        [(regime, at) for tail, at in arrows for regime in regimes[tail]], dtype=np.int64
    )

    def tested(fit: Selection) -> Floats:
        tally, bounds = np.zeros((4, len(design.sample.spans))), design.bounds
        whole = _Regression(
            design.matrix,
            design.weights,
            bounds,
            design.scatter,
            fit.matrix,
            fit.columns(),
            design.starts[-1],
        )
        residual = _test_levels(tally, whole, design.used, drift, tilts.reshape(-1, 2))
        if spread is not None:
            _test_spreads(
                tally, relative_sizes(residual, design.used), spread, design.used, bounds, batch
            )
        return tally

    tally = tested(contest.best)
    for partner in contest.inputs(HIDDEN):
        if own := regimes[partner]:
            tally[:, own] = tested(contest.rival(design.find(HIDDEN, partner)))[:, own]
    p_values = chdtrc(np.maximum(tally[TESTS], 1), tally[SQUARE])
    return Closure(np.maximum(tally[VALUE], 0), np.sqrt(tally[VARIANCE]), p_values)


@compiled
def _record(tally: Floats, regime: int, square: float, worth: float) -> None:
    """One test: its chi-squared statistic, and the rows that it is worth."""
    tally[VALUE, regime] += (square - 1) / worth
    tally[VARIANCE, regime] += max(4 * square - 2, 2) / worth**2
    tally[SQUARE, regime] += square
    tally[TESTS, regime] += 1


@compiled
def _test_levels(tally: Floats, fit: _Regression, used: Rows, drift: float, tilts: Ints) -> Rows:
    """Test each regime's mean, and its slopes on its targets. Give the residual within regimes."""
    taken, scatter, bounds = fit.taken, fit.scatter, fit.bounds
    slopes, overlap = np.empty(len(taken)), np.empty(len(taken))
    for place in range(len(taken)):
        slopes[place] = -fit.swept[fit.response, taken[place]]
    residual: Rows = fit.terms[fit.response].copy()
    rows = regime_sums(used, used, bounds)
    add_terms(residual, fit.terms, taken, slopes)
    offsets = regime_sums(residual, fit.weights, bounds)
    weights, means = between(scatter, drift)
    whole, noise = weights.sum(), fit.swept[fit.response, fit.response] / rows.sum()
    variances = np.full(len(rows), np.inf)
    for regime in range(len(rows)):
        span = slice(bounds[regime], bounds[regime + 1])
        own, offset = residual[span], np.float32(offsets[regime] / (scatter.counts[regime] or 1.0))
        for row in range(len(own)):
            own[row] -= offset
        shift = means[regime, fit.response]
        for place in range(len(taken)):
            overlap[place] = means[regime, taken[place]]
            shift += slopes[place] * overlap[place]
        left = 1 - weights[regime] * (_leverage(fit, overlap) + 1 / whole)
        if rows[regime] >= FEWEST_ROWS and left > ABSORBED:
            variances[regime] = max(inner(own, own, fit.weights[span]) / rows[regime], noise, 1e-9)
            square = weights[regime] * shift**2 / variances[regime] / left
            _record(
                tally,
                regime,
                square,
                rows[regime] * left * weights[regime] / scatter.counts[regime],
            )
    for number in range(len(tilts)):
        regime, column = tilts[number, 0], tilts[number, 1]
        span = slice(bounds[regime], bounds[regime + 1])
        tilt, factors = fit.terms[column, span], fit.weights[span]
        total = scatter.counts[regime] * scatter.means[regime, column]
        for place in range(len(taken)):
            overlap[place] = inner(tilt, fit.terms[taken[place], span], factors)
            overlap[place] -= total * scatter.means[regime, taken[place]]
        size = inner(tilt, tilt, factors) - total * scatter.means[regime, column]
        left = size - _leverage(fit, overlap)
        if variances[regime] < np.inf and left > ABSORBED * max(size, 1):
            square = inner(tilt, residual[span], factors) ** 2 / left / variances[regime]
            # An offset in a reading also moves it along its curve, to another slope.
            share = 1 / (1 + drift * left * BENT)
            _record(tally, regime, square * share, rows[regime] * share * left / size)
    return residual


@compiled
def _leverage(fit: _Regression, overlap: Floats) -> float:
    total = 0.0
    for first in range(len(overlap)):
        for second in range(len(overlap)):
            inverse = -fit.swept[fit.taken[first], fit.taken[second]]
            total += overlap[first] * inverse * overlap[second]
    return total


@compiled
def _test_spreads(
    tally: Floats, sizes: Rows, spread: Rows, used: Rows, bounds: Ints, batch: float
) -> None:
    """Test the size of the residual in each regime against that in all the others."""
    for row in range(len(sizes)):
        sizes[row] = min(sizes[row], OUTLIER + OUTLIER) / spread[row]
    sums, rows = regime_sums(sizes, used, bounds), regime_sums(used, used, bounds)
    total, count = sums.sum(), rows.sum()
    fitted = regime_sums(spread, used, bounds)
    unevenness = inner(sizes, sizes, used) * count / total**2 - 1
    for regime in range(len(rows)):
        rest = count - rows[regime]
        ratio = (total - sums[regime]) / rest / (sums[regime] / rows[regime])
        variance = unevenness * (1 / rows[regime] + 1 / rest) + batch
        variance += (SPREAD_MISFIT * np.log(fitted[regime] / rows[regime])) ** 2
        if tally[TESTS, regime] and 0 < ratio < np.inf and ratio != 1 and variance > 0:
            square = np.log(ratio) ** 2 / variance
            _record(tally, regime, square, square / (1 - ratio) ** 2)
