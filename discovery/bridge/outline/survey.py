"""A first look, before any order: what is related to what, and what each regime moves."""

from dataclasses import dataclass, replace

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.bridge.gram.blankets import blanket
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.gram.scatter import WITHIN_REGIMES
from kdc.discovery.bridge.outline.changes import (
    FEWEST_COMPARISONS,
    Changes,
    batch_drift,
    excess_variance,
)
from kdc.discovery.problem import Budget

EFFECT = 1.5  # standard deviations: a greater shift is no measure of what batches do
STILL = 5.0  # a chi-squared statistic that one batch in 40 passes
FAR = 3.0  # standard deviations
FALSE_MOVES = 0.01  # the chance that any variable is said to move in a regime that leaves it alone


@dataclass(frozen=True, eq=False)
class Survey:
    related: Bools
    """Whether either variable is in the other's Markov blanket."""
    marginal: Changes
    """Of each variable."""
    conditional: Changes
    """Of each variable given its blanket. This is the support of the log density ratio."""
    batch: Floats
    """The variance, in level and in spread, of the differences that batches make."""
    drifts: Floats
    """For each variable, the variance of a regime's offset over that of its noise."""
    score: float
    """How well the blankets fit, within regimes."""

    @property
    def beyond(self) -> Bools:
        """`[regime, variable]`: most of the regime's rows lie outside the usual range."""
        return np.asarray(np.abs(self.marginal.shifts[0]) > FAR)

    def moved(self, changes: Changes) -> Floats:
        """`[regime, variable]`: the evidence for a change, less what chance reaches anywhere."""
        evidence = changes.evidence(self.batch)
        return np.asarray(evidence - np.log(evidence.size / FALSE_MOVES))


def survey(sample: Sample, declared: Bools, budget: Budget) -> Survey:
    everyone = np.ones(len(sample), dtype=np.bool_)
    related = np.zeros((len(sample), len(sample)), dtype=np.bool_)
    fits = []
    for variable, hit in enumerate(declared.T):
        budget.spent("Finding Markov blankets", variable / len(sample))
        fits.append(blanket(sample, variable, everyone, hit, WITHIN_REGIMES))
        related[variable, fits[-1].inputs] = True
    marginal = Changes.of(map(sample.level, range(len(sample))), sample.bounds, sample.control)
    conditional = Changes.of((fit.residual(sample) for fit in fits), sample.bounds, sample.control)
    compared = ~declared
    if sample.control is not None:
        compared[sample.control] = False
    batch = batch_drift(marginal, conditional, compared & (np.abs(marginal.shifts[0]) < EFFECT))
    related |= related.T
    # A regime that targets nothing in a variable's blanket has no cause to move its residual.
    remote = compared & declared.any(axis=1, keepdims=True) & ~(declared @ related)
    own = excess_variance(
        conditional.shifts[0].T, np.where(remote, conditional.variances[0], np.inf).T
    )
    # A variable with few such regimes may be the source of any offsets that its blanket shows.
    borrowed = (related * own).max(axis=1)
    own = np.where(remote.sum(axis=0) < FEWEST_COMPARISONS, borrowed, own)
    drifts = np.maximum(own, max(batch[0], np.median(own))) if own.any() or batch[0] else own
    return Survey(related, marginal, conditional, batch, drifts, sum(fit.score for fit in fits))


def without_batches(
    sample: Sample, first: Survey, declared: Bools, budget: Budget
) -> tuple[Sample, Survey]:
    """Take out the shifts that are no larger than batches make, if the blankets then fit better.

    They do if batches shift the readings, and not if they shift the quantities that act. The first
    survey's changes and drifts stand, since the offsets of the variables that move remain.
    """
    shifts, variances = first.marginal.shifts[0], first.marginal.variances[0]
    still = (shifts**2 < STILL * (variances + first.batch[0])) & ~declared & sample.continuous
    centred = sample.centred(still)
    second = survey(centred, declared, budget)
    if second.score <= first.score:
        return sample, first
    return centred, replace(first, related=second.related)
