"""The effect where the covariates account for all confounding.

Each estimate is the mean of a score: what a regression predicts for the row, plus its error under
a weight. It is right if either the regression or the weights are, and an error in both enters only
as their product.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from kdc.core.arrays import Bools, Floats
from kdc.discovery.effects.assignment import Spread
from kdc.discovery.effects.curve import Curve
from kdc.discovery.effects.interval import Interval, mean_interval
from kdc.discovery.effects.sample import LEAST_GROUP, Contrast, Sample, Unsuitable, with_value

RARE = 0.02  # a row's chance of a treatment, against the average, at which its weight is capped
NOTED_SHARE = 0.02  # of rows with a capped weight, from which the estimate carries a caution
REFUSED_SHARE = 0.25  # and from which it would be mostly extrapolation
UNSEEN_EVENTS = 2  # as in the interval of Agresti and Coull
NEAR = 0.25  # standard deviations of the treatment, within which rows speak for a value
TIED_SHARE = 0.02  # of rows at one value of a numeric treatment, from which they form a group


class Scores(NamedTuple):
    scores: Floats
    weights: Floats
    """The effect on any variable is about the mean of that variable times these."""
    caution: str = ""


def by_adjustment(sample: Sample, contrast: Contrast, level: float) -> Interval:
    scores, weights, caution = adjusted(sample, contrast)
    return mean_interval(scores, level, caution, _unseen(sample.outcome, weights))


def _unseen(outcome: Floats, weights: Floats) -> float:
    """The variance of a few more events on each side, or a group with none would look certain."""
    if len(np.unique(outcome)) > 2:
        return 0.0
    sides = weights[weights < 0], weights[weights > 0]
    one_event = [side @ side / side.sum() / len(weights) for side in sides]
    return float(UNSEEN_EVENTS * np.ptp(outcome) ** 2 * np.square(one_event).sum())


def adjusted(sample: Sample, contrast: Contrast) -> Scores:
    if contrast is None:
        return _slope(sample)
    fewest = min(np.count_nonzero(sample.treatment == value) for value in contrast)
    if fewest >= max(LEAST_GROUP, 0 if sample.discrete else TIED_SHARE * len(sample.treatment)):
        return _groups(sample, *contrast)
    if sample.discrete:
        raise Unsuitable(f"one of the treatment's two values has {fewest} rows")
    sample.free_treatment()
    return step(sample, Curve.of_treatment(sample, sample.covariates), *contrast)


def _groups(sample: Sample, before: float, after: float) -> Scores:
    """Augmented inverse probability weighting."""
    design = sample.treated
    predict = sample.predictor(sample.outcome, design)
    scores, weights = np.zeros((2, design.rows))
    capped = np.zeros(design.rows, dtype=np.bool_)
    for sign, value in ((-1, before), (1, after)):
        group = sample.treatment == value
        chance, least = sample.expected(group, sample.covariates), RARE * group.mean()
        weight = group / np.maximum(_calibrated(chance, group, sample.weights), least)
        weight /= sample.mean(weight)
        mean = predict(with_value(design, -1, value))
        scores += sign * (mean + weight * (sample.outcome - mean))
        weights += sign * weight
        capped |= chance < least
    poor = f"{capped.mean():.0%} of rows have covariates at which one treatment hardly occurs"
    if capped.mean() > REFUSED_SHARE:
        raise Unsuitable(poor)
    caution = f"the estimate leans on extrapolation: {poor}" * bool(capped.mean() > NOTED_SHARE)
    return Scores(sample.weighted(scores), sample.weights * weights, caution)


def _calibrated(chance: Floats, group: Bools, weights: Floats) -> Floats:
    """The share in the group among rows of like chance. A fit that overshoots does no harm then."""
    rank = np.unique(chance, return_inverse=True)[1]
    sizes, members = np.bincount(rank, weights), np.bincount(rank, weights * group)
    return np.asarray(isotonic_regression(members / sizes, weights=sizes).x[rank])


def _slope(sample: Sample) -> Scores:
    """The least-squares slope within each stratum of the covariates, averaged over the strata."""
    design, spread = sample.treated, Spread.fit(sample)
    predict = sample.predictor(sample.outcome, design)
    points = spread.assignment(sample.treatment).values
    heights = np.array([predict(with_value(design, -1, point)) for point in points])
    offsets = points - points.mean(axis=0)
    run = np.maximum((offsets**2).sum(axis=0), np.finfo(float).tiny)
    slope = (offsets * heights).sum(axis=0) / run
    line = heights.mean(axis=0) + slope * (sample.treatment - points.mean(axis=0))
    weights = spread.noise / spread.deviation
    return Scores(
        sample.weighted(slope + weights * (sample.outcome - line)), sample.weights * weights
    )


def step(sample: Sample, curve: Curve, before: float, after: float) -> Scores:
    """The difference between two points of a spline in the treatment."""
    low, high = sample.treatment.min(), sample.treatment.max()
    if not low <= min(before, after) <= max(before, after) <= high:
        raise Unsuitable(f"the treatment runs only from {low:.3g} to {high:.3g}")
    for value in (before, after):
        near = np.abs(sample.treatment - value) <= NEAR * sample.treatment.std()
        if near.sum() < LEAST_GROUP:
            raise Unsuitable(f"the treatment is near {value:g} in {near.sum()} rows")
    difference = curve.features(-1, after) - curve.features(-1, before)
    change = difference @ sample.weights / len(sample.weights)
    fitted = sample.weighted(curve.coefficients @ difference)
    return Scores(fitted + change @ curve.influence, change @ curve.duals)
