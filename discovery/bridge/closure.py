"""Frobenius residuals: does a regime leave a variable's law, given its predecessors, as it was?

The regression of the variable on its predecessors pools the regimes. Each test function (the
regime's indicator, alone and times a target) is made orthogonal to that regression's terms before
it meets the residual, so a regime that moves the inputs to where the fit is poor raises no alarm.
R is estimated for normal conditionals, as (1 - s0 / se)^2 + E[(me - m0)^2] / se^2.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Bools, Floats
from kdc.discovery.bridge.contest import Contest
from kdc.discovery.bridge.design import HIDDEN, Role
from kdc.discovery.bridge.scatter import regime_sums
from kdc.discovery.bridge.weights import OUTLIER, spread_by_inputs

SPREAD_MISFIT = 0.05  # the relative error allowed for a fitted spread, where the inputs have moved
ABSORBED = 0.01  # a test function with less than this share left by the regression tests nothing


@dataclass(frozen=True, eq=False)
class Closure:
    """For one variable, in each regime. Where the regime targets it, p is 1."""

    values: Floats
    errors: Floats
    p_values: Floats


def closure(contest: Contest, variable: int, hit: Bools, batch: Floats) -> Closure:
    """`hit[regime, variable]` are all the targets, and `batch` is the survey's."""
    design, sample = contest.design, contest.design.sample
    seen = contest.best.without(design.find(HIDDEN)) if contest.chosen(HIDDEN) else contest.best
    taken, edge = seen.columns(), design.starts[-1]
    slopes, inverse = seen.matrix[edge, taken], -seen.matrix[taken][:, taken]
    terms, used = design.matrix[taken], (design.roots > 0).astype(np.float32)
    weights, means = design.scatter.between(contest.drift)

    shifts = means[:, edge] - means[:, taken] @ slopes
    offsets = design.scatter.means[:, edge] - design.scatter.means[:, taken] @ slopes
    residual = design.matrix[edge] - slopes.astype(np.float32) @ terms
    residual -= sample.by_row(offsets.astype(np.float32)) * design.roots
    rows, variances = regime_sums(np.array([used, residual**2]), sample.bounds, used).T
    variances = np.maximum(variances / rows.clip(1), seen.noise()[0])
    leverage = ((means[:, taken] @ inverse) * means[:, taken]).sum(1) + 1 / (weights.sum() or 1)
    left = 1 - weights * leverage

    # Each test has a chi-squared statistic, and the rows that it is worth.
    squares, worth = np.zeros((2, 3, len(hit)))
    testable = (left > ABSORBED) & (rows > 2)
    squares[0, testable] = (weights * shifts**2 / variances)[testable] / left[testable]
    worth[0, testable] = (rows * left / (1 + contest.drift * design.scatter.counts))[testable]

    for block in design.find((Role.ARROW,)):
        for regime in np.flatnonzero(hit[:, design.blocks[block].inputs[0]] & testable):
            span, column = sample.spans[regime], design.starts[block]
            mean = np.float32(design.scatter.means[regime, column])
            tilt = design.matrix[column, span] - mean * design.roots[span]
            overlap, whole = terms[:, span] @ tilt, tilt @ tilt
            own = whole - overlap @ inverse @ overlap
            if own > ABSORBED * max(whole, 1):
                square = (tilt @ residual[span]) ** 2 / own / variances[regime]
                squares[1, regime], worth[1, regime] = square, rows[regime] * own / whole

    if sample.continuous[variable]:
        sizes = np.abs(residual) / np.maximum(design.roots, np.float32(1e-6))
        sizes = (sizes * np.float32(design.rows / (sizes.sum() or 1))).clip(max=2 * OUTLIER)
        spread = spread_by_inputs(contest, sizes)
        sizes /= spread
        own, square = regime_sums(np.array([sizes, sizes**2]), sample.bounds, used).T
        rest = (design.rows - rows).clip(1)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = ((own.sum() - own) / rest) / (own / rows)
            variance = (square.sum() * design.rows / own.sum() ** 2 - 1) * (1 / rows + 1 / rest)
            variance += batch[1] + SPREAD_MISFIT**2 * (np.ptp(spread) > 0)
            known = testable & (ratio > 0) & np.isfinite(ratio) & (variance > 0)
            squares[2, known] = (np.log(ratio) ** 2 / variance)[known]
            worth[2, known] = (np.log(ratio) ** 2 / variance / (1 - ratio) ** 2)[known]
        worth[2] = np.nan_to_num(worth[2])

    live = worth > 0
    per_square = np.divide(1, worth, out=np.zeros_like(worth), where=live)
    values = ((squares - 1) * per_square).sum(axis=0).clip(0)
    errors = np.sqrt((np.maximum(4 * squares - 2, 2) * per_square**2).sum(axis=0))
    return Closure(values, errors, chdtrc(live.sum(axis=0).clip(1), squares.sum(axis=0)))
