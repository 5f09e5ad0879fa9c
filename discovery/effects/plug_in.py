"""Any identifying formula, evaluated on the counts of discrete variables."""

from collections.abc import Sequence
from math import prod

import numpy as np

from kdc.core.arrays import Floats
from kdc.core.graph.identification.evaluation import evaluate
from kdc.core.graph.identification.formula import Formula
from kdc.discovery.effects.interval import Interval
from kdc.discovery.effects.sample import Contrast, Sample, Unsuitable

ROWS_PER_CELL = 10
DRAWS = 400  # of the Bayesian bootstrap
EMPTY_CELL = 0.05  # the count that stands in for none, so that every conditional is defined


def by_formula(
    sample: Sample,
    contrast: Contrast,
    level: float,
    formula: Formula,
    names: Sequence[str],
    seed: int,
) -> Interval:
    """`names` are those of the covariates, the treatment and the outcome."""
    columns = [*sample.covariates.values.T, sample.treatment, sample.outcome]
    states, codes = zip(*(np.unique(each, return_inverse=True) for each in columns), strict=True)
    shape = tuple(map(len, states))
    if contrast is None or prod(shape) * ROWS_PER_CELL > len(sample.outcome):
        raise Unsuitable("it can be evaluated only on variables with few values")
    if not np.isin(contrast, states[-2]).all():
        raise Unsuitable("one of the treatment's two values has no rows")
    before, after = np.searchsorted(states[-2], contrast)
    counts = np.full(shape, EMPTY_CELL)
    np.add.at(counts, codes, 1)

    def effect(weights: Floats) -> float:
        """Where the formula holds for any value of a covariate, those values are averaged."""
        joint = weights / weights.sum()
        means = evaluate(formula, names, joint) @ states[-1]
        means = np.broadcast_to(means, shape[:-1])
        return float(((means[..., after] - means[..., before]) * joint.sum(axis=(-2, -1))).sum())

    rng = np.random.default_rng(seed)
    draws = [effect(rng.gamma(counts)) for _ in range(DRAWS)]
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2]).tolist()
    return Interval(effect(counts), float(np.std(draws)), low, high)
