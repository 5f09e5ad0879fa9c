"""Evidence on the causal order from interventions alone. Matrices are `[earlier, later]`, in nats.

A regression's preference for one direction grows with all the rows, even where it comes from a
flaw in its form. That a regime moves a variable assumes no form, so such evidence is scaled up to
the same number of rows.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.outline.changes import Changes
from kdc.discovery.bridge.outline.survey import FALSE_MOVES, Survey

NOTICEABLE = 4.6  # nats: a change that chance gives to one named variable in 100
SURVIVING = 2.6  # a z-score that one confounded pair in 200 reaches; it only reopens the order
CAUTION = 0.5  # the share of a straight line's shift that a curve would still give


def influence(sample: Sample, survey: Survey, sources: Bools) -> Floats:
    """Intervening on the one moves the other.

    Where a regime has several targets, one is cleared by any other regime that targets it and
    leaves the variable still. The evidence counts only when a single target remains.
    """
    moved = np.where(sources, 0.0, survey.moved(survey.marginal)) * _scale(sample, survey)[:, None]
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


def backflow(sample: Sample, survey: Survey, changes: Changes, hit: Bools) -> Floats:
    """Intervening on the one moves the other's noise term, whose `changes` these are.

    The other's fitted mechanism then lacks it, perhaps because it was put later.
    """
    alone = _alone(hit)
    threshold = np.log(max(survey.related.sum(), 1) / FALSE_MOVES)
    found = (
        np.maximum(changes.evidence(survey.batch) - threshold, 0) * _scale(sample, survey)[:, None]
    )
    return np.asarray(alone.T @ found * survey.related)


def survival(sample: Sample, scores: Sequence[Mapping[int, float]], cut: Bools) -> Floats:
    """The one is set at random, yet the other predicts it, with a z-score `scores[one][other]`."""
    weights = np.zeros((len(sample), len(sample)))
    rows = sample.counts @ cut
    for variable, own in enumerate(scores):
        for other, score in own.items():
            if rows[variable] and score > SURVIVING:
                weights[variable, other] = score**2 / 2 * sample.size / rows[variable]
    return weights


def _alone(hit: Bools) -> Floats:
    """`[regime, variable]`: 1 for a regime's only target."""
    return np.asarray(hit & (hit.sum(axis=1, keepdims=True) == 1), dtype=np.float64)


def _scale(sample: Sample, survey: Survey) -> Floats:
    """All the rows, over those that each regime's mean is worth."""
    return np.asarray(sample.size * (1 / np.maximum(sample.counts, 1) + survey.batch[0]))
