"""The trials of an arrow: it must hold in regimes on its tail, and break in hard ones on its head.

The other rows cannot tell a cause from a sign of a hidden one, but they are far more numerous, so
a small flaw in the model's form can outvote the rows that can.
"""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.scatter import Scatter, between
from kdc.discovery.bridge.gram.sums import Rows
from kdc.discovery.bridge.score.contest import Contest
from kdc.discovery.bridge.score.design import CAUSAL, HIDDEN


def upheld(contest: Contest, parent: int, regimes: list[int], drift: float) -> float:
    """The nats by which those regimes' rows fit better with the parent's effect than without."""
    design, best = contest.design, contest.best
    taken, own = best.columns(), contest.columns(design.find(CAUSAL, parent))
    slopes, bounds = best.matrix[design.starts[-1] :], design.bounds
    return sum(
        _upheld(
            design.matrix, design.weights, bounds, design.scatter, drift, slopes, taken, own, regime
        )
        for regime in regimes
    )


def persistence(contest: Contest, other: int, regimes: Sequence[int]) -> float:
    """The z-score with which an input still predicts the variable in regimes that target that.

    Where they set it at random, only an effect of the variable can.
    """
    design = contest.design
    taken = contest.columns(design.find(CAUSAL + HIDDEN, other))
    slopes, bounds = contest.best.matrix[design.starts[-1]], design.bounds
    scores = [
        _persistence(
            design.matrix, design.starts[-1], taken, slopes, bounds[each], bounds[each + 1]
        )
        for each in regimes
    ]
    return sum(scores) / sqrt(len(scores))


@compiled
def _persistence(
    terms: Rows, response: int, taken: Ints, slopes: Floats, start: int, stop: int
) -> float:
    effect, values, mean = np.zeros(stop - start), terms[response, start:stop], 0.0
    for column in taken:
        for row in range(len(effect)):
            effect[row] += slopes[column] * terms[column, start + row]
    for row in range(len(effect)):
        mean += values[row] / len(effect)
    centre, cross, square = effect.sum() / len(effect), 0.0, 1e-9
    for row in range(len(effect)):
        product = (effect[row] - centre) * (values[row] - mean)
        cross, square = cross + product, square + product * product
    return float(cross / np.sqrt(square))


@compiled
def _upheld(
    terms: Rows,
    weights: Rows,
    bounds: Ints,
    scatter: Scatter,
    drift: float,
    slopes: Floats,
    taken: Ints,
    own: Ints,
    regime: int,
) -> float:
    start, stop, nats = bounds[regime], bounds[regime + 1], 0.0
    worth, centred = between(scatter, drift)
    for response in range(len(slopes)):
        # The residual and the parent's effect: about the regime's mean, and that mean.
        parts, means = np.zeros((2, stop - start)), np.zeros(2)
        outcome = len(terms) - len(slopes) + response
        for place in range(-1, len(taken) + len(own)):
            part = int(place >= len(taken))
            column = outcome if place < 0 else own[place - len(taken)] if part else taken[place]
            slope = 1.0 if place < 0 else slopes[response, column] * (2 * part - 1)
            values, mean = terms[column, start:stop], scatter.means[regime, column]
            means[part] += slope * centred[regime, column]
            for row in range(len(values)):
                parts[part, row] += slope * (values[row] - mean)
        kept, dropped = worth[regime] * means[0] ** 2, worth[regime] * (means[0] + means[1]) ** 2
        for row in range(stop - start):
            kept += weights[start + row] * parts[0, row] ** 2
            dropped += weights[start + row] * (parts[0, row] + parts[1, row]) ** 2
        nats += scatter.counts[regime] * np.log((dropped + 1e-9) / (kept + 1e-9)) / 2
    return nats
