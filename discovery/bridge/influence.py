"""Evidence on the causal order from interventions alone. Matrices are `[earlier, later]`, in nats.

A regression's preference for one direction grows with all the rows, even where it comes from a
flaw in its form. That a regime moves a variable assumes no form, so such evidence is scaled up to
the same number of rows.
"""

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.bridge.basis import Rows
from kdc.discovery.bridge.changes import Changes
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.survey import FALSE_MOVES, Survey

NOTICEABLE = 4.6  # nats: a change that chance gives to one named variable in 100
CAUTION = (
    0.5  # the share of the shift that a straight line predicts, which a curve would still give
)


def influence(sample: Sample, survey: Survey, sources: Bools) -> Floats:
    """Intervening on the one moves the other.

    Where a regime has several targets, one is cleared by any other regime that targets it and
    leaves the variable still. The evidence counts only when a single target remains.
    """
    moved = np.where(sources, 0.0, survey.moved(survey.marginal)) * _scale(sample)[:, None]
    weights = np.zeros((len(sample), len(sample)))
    for regime in np.flatnonzero(sources.any(axis=1)):
        targets, evidence = np.flatnonzero(sources[regime]), moved[regime].clip(0)
        if len(targets) == 1:
            weights[targets] += evidence
        else:
            suspected = np.array([(moved[sources[:, each]] >= 0).all(axis=0) for each in targets])
            weights[targets] += evidence * suspected * (suspected.sum(axis=0) == 1)
    return weights


def stillness(sample: Sample, survey: Survey, hit: Bools) -> Floats:
    """The one stays where it was when the other is shifted, though the two are correlated."""
    firsts = sample.starts[:-1]
    gram = sample.scatter.within[firsts][:, firsts]
    spreads = np.sqrt(gram.diagonal().clip(0)) + 1
    shifts, variances = survey.marginal.shifts[0], survey.marginal.variances[0] + survey.batch[0]
    still = (survey.marginal.evidence(survey.batch) < NOTICEABLE) & ~hit
    weights = np.zeros_like(gram)
    for regime, target in np.argwhere(hit & (hit.sum(axis=1, keepdims=True) == 1)):
        expected = CAUTION * shifts[regime, target] * gram[target] / spreads / spreads[target]
        ratio = expected * (expected / 2 - shifts[regime]) / variances[regime]
        weights[:, target] += ratio.clip(0) * (still[regime] & survey.related[target])
    return weights


def backflow(
    sample: Sample, survey: Survey, noise: Rows, changes: Changes, cut: Bools, hit: Bools
) -> Floats:
    """Intervening on the one moves the other's noise term, or that term follows it when it is set
    at random. The other's fitted mechanism then lacks it, perhaps because it was put later."""
    evidence = changes.evidence(survey.batch)
    threshold = np.log(max(survey.related.sum(), 1) / FALSE_MOVES)
    weights = np.zeros((len(sample), len(sample)))
    for regime, target in np.argwhere(hit & (hit.sum(axis=1, keepdims=True) == 1)):
        others, span = np.flatnonzero(survey.related[target]), sample.spans[regime]
        found = evidence[regime, others]
        if cut[regime, target]:
            found += _followed(sample.coarse[sample.blocks[target][:3], span], noise[others, span])
        weights[target, others] += (found - threshold).clip(0) * _scale(sample)[regime]
    return weights


def _followed(terms: Rows, noise: Rows) -> Floats:
    """Nats by which the terms predict each noise term, beyond one for each of them."""
    centred = np.nan_to_num(noise)
    centred -= centred.mean(axis=1, keepdims=True)
    terms = (terms - terms.mean(axis=1, keepdims=True)).astype(np.float64)
    cross = terms @ centred.T
    explained = (cross * np.linalg.solve(terms @ terms.T + 1e-3 * np.eye(len(terms)), cross)).sum(0)
    total = np.einsum("ij,ij->i", centred, centred) + np.finfo(np.float32).tiny
    return np.asarray((noise.shape[1] * explained / total / 2 - len(terms)).clip(0))


def _scale(sample: Sample) -> Floats:
    return np.asarray(len(sample.regime) / sample.counts.clip(1))
