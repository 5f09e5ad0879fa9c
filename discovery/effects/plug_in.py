"""Any identifying formula, evaluated on the counts of discrete variables.

The formula is linear in the law of the outcome. So a numeric outcome can stand as a share of its
row at its highest value, and the rest at its lowest.
"""

from collections.abc import Sequence
from math import prod

import numpy as np

from kdc.core.arrays import Floats
from kdc.core.graph.identification.evaluation import evaluate
from kdc.core.graph.identification.formula import Formula
from kdc.discovery.effects.interval import Interval
from kdc.discovery.effects.sample import Contrast, Sample, Unsuitable

ROWS_PER_CELL = 20
DRAWS = 400  # of the Bayesian bootstrap
EMPTY_CELL = 0.05  # the count that stands in for none, so that every conditional is defined


def by_formula(
    sample: Sample, contrast: Contrast, level: float, formula: Formula, names: Sequence[str]
) -> Interval:
    """`names` are those of the covariates, the treatment and the outcome."""
    columns = [*sample.covariates.values.T, sample.treatment]
    states, codes = zip(*(np.unique(each, return_inverse=True) for each in columns), strict=True)
    shape, rows = tuple(map(len, states)), len(sample.outcome)
    if contrast is None or prod(shape) * ROWS_PER_CELL > rows:
        raise Unsuitable("all its variables but the outcome must have few values")
    if not np.isin(contrast, states[-1]).all():
        raise Unsuitable("one of the treatment's two values has no rows")
    before, after = np.searchsorted(states[-1], contrast)
    cells, span = np.ravel_multi_index(codes, shape), np.ptp(sample.outcome)
    share = (sample.outcome - sample.outcome.min()) / span

    def effect(weights: Floats, prior: Floats | float) -> float:
        """Where the formula holds for any value of a covariate, those values are averaged."""
        counts = [np.bincount(cells, weights * each, prod(shape)) for each in (1 - share, share)]
        joint = np.transpose(counts).reshape(*shape, 2) + prior
        joint /= joint.sum()
        means = np.broadcast_to(evaluate(formula, names, joint)[..., 1], shape)
        change = means[..., after] - means[..., before]
        return float(span * (change * joint.sum(axis=(-2, -1))).sum())

    rng = np.random.default_rng(sample.seed)
    priors = rng.gamma(EMPTY_CELL, size=(DRAWS, *shape, 2))
    draws = [effect(sample.weights * rng.exponential(size=rows), each) for each in priors]
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2]).tolist()
    return Interval(effect(sample.weights, EMPTY_CELL), float(np.std(draws)), low, high)
