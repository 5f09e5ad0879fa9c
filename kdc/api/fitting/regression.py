"""Small generalised linear models, and the choice of their terms."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from kdc.core.arrays import Floats

STEPS = 25
OUTLIER = 16  # variances; a residual further out than this counts no more
MAX_CURVES = 12  # further terms would make a mechanism unreadable
SMALLEST_GAIN = 1e-3  # the share of the noise that a term must explain, however many the rows


class Family(NamedTuple):
    """`working` gives the response and weights of one least-squares step, from the predictor."""

    working: Callable[[Floats, Floats], tuple[Floats, Floats]]
    start: Callable[[Floats], float]
    ridge: float
    """On standardised terms. It keeps a perfect separation, or two equal terms, finite."""


def _logistic(response: Floats, predictor: Floats) -> tuple[Floats, Floats]:
    chance = np.clip(expit(predictor), 1e-6, 1 - 1e-6)
    weight = chance * (1 - chance)
    return predictor + (response - chance) / weight, weight


def _log_variance(squares: Floats, predictor: Floats) -> tuple[Floats, Floats]:
    ratios = np.exp(np.minimum(np.log(squares + 1e-12) - predictor, np.log(OUTLIER)))
    return predictor + ratios - 1, np.ones(len(squares))


MEAN = Family(lambda response, _: (response, np.ones(len(response))), lambda _: 0, ridge=1e-4)
CHANCE = Family(_logistic, lambda _: 0, ridge=0.05)
VARIANCE = Family(_log_variance, lambda squares: np.log(squares.mean()), ridge=1)


class Line(NamedTuple):
    constant: float
    slopes: Floats
    errors: Floats
    """The standard errors of the slopes."""

    def at(self, inputs: Floats) -> Floats:
        return self.constant + inputs @ self.slopes


def fit(family: Family, response: Floats, inputs: Floats, offset: Floats | float = 0) -> Line:
    """`inputs[row, term]`. The `offset` is added to the predictor as it is."""
    centres, spreads = inputs.mean(axis=0), inputs.std(axis=0)
    spreads[spreads == 0] = 1
    design = np.column_stack([np.ones(len(response)), (inputs - centres) / spreads])
    penalty = np.diag([family.ridge * (family is CHANCE)] + [family.ridge] * inputs.shape[1])
    found = np.append(family.start(response), np.zeros(inputs.shape[1]))
    for _ in range(1 if family is MEAN else STEPS):
        working, weights = family.working(response, design @ found + offset)
        inverse = np.linalg.inv((design.T * weights) @ design + penalty)
        before, found = found, inverse @ (design.T @ (weights * (working - offset)))
        if np.abs(found - before).max() < 1e-5:
            break
    dispersion = np.mean(weights * (working - offset - design @ found) ** 2)
    slopes, errors = found[1:] / spreads, np.sqrt(dispersion * np.diag(inverse)[1:]) / spreads
    return Line(float(found[0] - slopes @ centres), slopes, errors)


def chosen(family: Family, response: Floats, inputs: Floats, candidates: Floats) -> list[int]:
    """The candidates that are worth adding to the inputs, greedily, by the extended BIC."""
    rows, count = candidates.shape
    if not count:
        return []
    working, weights = family.working(response, fit(family, response, inputs).at(inputs))
    columns = np.column_stack([inputs, candidates, working])
    columns = (columns - weights @ columns / weights.sum()) * np.sqrt(weights)[:, None]
    columns /= np.linalg.norm(columns, axis=0) + np.finfo(float).tiny
    gram, fixed = columns.T @ columns, inputs.shape[1]
    for at in range(fixed):
        _sweep(gram, at)
    least = max(SMALLEST_GAIN, (np.log(rows) + 2 * np.log(count)) / rows)
    picked: list[int] = []
    while len(picked) < MAX_CURVES and gram[-1, -1] > 1e-12:
        left = np.diag(gram)[fixed:-1]
        gains = np.where(left > 1e-3, gram[-1, fixed:-1] ** 2 / np.maximum(left, 1e-3), 0)
        if gains.max() < least * gram[-1, -1]:
            break
        picked.append(int(gains.argmax()))
        _sweep(gram, fixed + picked[-1])
    return picked


def _sweep(gram: Floats, at: int) -> None:
    """Take out of every column what this one explains."""
    if gram[at, at] > 1e-10:
        gram -= np.outer(gram[at], gram[at]) / gram[at, at]
