"""Evidence on the causal order from interventions alone. Matrices are `[earlier, later]`, in nats.

A regression's preference for one direction grows with all the rows, even where it comes from a
flaw in its form. That a regime moves a variable assumes no form, so such evidence is scaled up to
the same number of rows.
"""

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.changes import Changes
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.sums import Rows
from kdc.discovery.bridge.survey import FALSE_MOVES, Survey

NOTICEABLE = 4.6  # nats: a change that chance gives to one named variable in 100
CAUTION = 0.5  # the share of a straight line's shift that a curve would still give


def influence(sample: Sample, survey: Survey, sources: Bools) -> Floats:
    """Intervening on the one moves the other.

    Where a regime has several targets, one is cleared by any other regime that targets it and
    leaves the variable still. The evidence counts only when a single target remains.
    """
    moved = np.where(sources, 0.0, survey.moved(survey.marginal)) * _scale(sample)[:, None]
    evidence = np.maximum(moved, 0)
    weights: Floats = _alone(sources).T @ evidence
    for regime in np.flatnonzero(sources.sum(axis=1) > 1):
        targets = np.flatnonzero(sources[regime])
        suspected = np.array([(moved[sources[:, each]] >= 0).all(axis=0) for each in targets])
        weights[targets] += evidence[regime] * suspected * (suspected.sum(axis=0) == 1)
    return weights


def stillness(sample: Sample, survey: Survey, hit: Bools) -> Floats:
    """The one stays where it was when the other is shifted, though the two are correlated."""
    firsts = sample.coarse.starts[:-1]
    gram = sample.coarse.scatter.within.take(firsts, 0).take(firsts, 1)
    spreads = np.sqrt(np.abs(gram.diagonal())) + 1
    slopes = survey.related * gram / spreads / spreads[:, None]
    shifts, variances = survey.marginal.shifts[0], survey.marginal.variances[0] + survey.batch[0]
    still = (survey.marginal.evidence(survey.batch) < NOTICEABLE) & ~hit
    alone = _alone(hit)
    expected = CAUTION * (alone * shifts) @ slopes
    ratios = np.maximum(expected * (expected / 2 - shifts) / variances, 0)
    return np.asarray((ratios * still).T @ alone)


def backflow(
    sample: Sample, survey: Survey, noise: Rows, changes: Changes, cut: Bools, hit: Bools
) -> Floats:
    """Intervening on the one moves the other's noise term, or that term follows it when it is set
    at random. The other's fitted mechanism then lacks it, perhaps because it was put later."""
    alone = _alone(hit)
    near = alone @ survey.related > 0
    regimes, others = np.nonzero(near & cut.any(axis=1, keepdims=True))
    targets = alone.argmax(axis=1)[regimes]
    rows, first, cross, second = pair_sums(sample, targets, noise, others, regimes)
    found = changes.evidence(survey.batch)
    found[regimes, others] += np.maximum(rows * cross**2 / (first * second + 1e-9) / 2 - 1, 0)
    threshold = np.log(max(survey.related.sum(), 1) / FALSE_MOVES)
    return np.asarray(alone.T @ (near * np.maximum(found - threshold, 0) * _scale(sample)[:, None]))


def pair_sums(sample: Sample, variables: Ints, values: Rows, others: Ints, regimes: Ints) -> Floats:
    """For each variable and row of `values`, in one regime: the count of rows, and the centred
    sums of the first's square, their product, and the second's square."""
    coarse = sample.coarse
    spans = np.array([sample.bounds[regimes], sample.bounds[regimes + 1]])
    return _pair_sums(coarse.terms, coarse.starts[variables], values, others.copy(), spans)


@compiled
def _pair_sums(left: Rows, firsts: Ints, right: Rows, seconds: Ints, spans: Ints) -> Floats:
    sums = np.empty((4, len(firsts)))
    for pair in range(len(firsts)):
        start, stop = spans[0, pair], spans[1, pair]
        xs, ys = left[firsts[pair], start:stop], right[seconds[pair], start:stop]
        count = x_total = y_total = xx = xy = yy = 0.0
        for row in range(len(xs)):
            present = ys[row] == ys[row]
            x, y = float(xs[row]) if present else 0.0, float(ys[row]) if present else 0.0
            count += 1.0 if present else 0.0
            x_total, y_total = x_total + x, y_total + y
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
        x_mean, y_mean = x_total / max(count, 1), y_total / max(count, 1)
        sums[0, pair], sums[1, pair] = count, max(xx - x_total * x_mean, 0.0)
        sums[2, pair], sums[3, pair] = xy - x_total * y_mean, max(yy - y_total * y_mean, 0.0)
    return sums


def _alone(hit: Bools) -> Floats:
    """`[regime, variable]`: 1 for a regime's only target."""
    return np.asarray(hit & (hit.sum(axis=1, keepdims=True) == 1), dtype=np.float64)


def _scale(sample: Sample) -> Floats:
    return np.asarray(len(sample.regime) / np.maximum(sample.counts, 1))
