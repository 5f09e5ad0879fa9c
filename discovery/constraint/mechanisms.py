"""How a mechanism moves across domains, and whether two mechanisms move independently."""

from dataclasses import dataclass
from functools import cache
from itertools import starmap
from math import prod
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betainc, stdtr

from kdc.core.arrays import Bools, Floats
from kdc.discovery.hsic import Embedding, hsic, kernel_features
from kdc.discovery.independence.products import SPARE_ROWS, Mixed
from kdc.discovery.independence.scale import NUMERIC

Module = tuple[int, tuple[int, ...]]
"""A variable and its parents."""
Reading = tuple[Module, Module]
"""The modules of a supposed cause and of its effect."""

WIDTH = 2.0  # of the kernel between domains, in root mean square distances from their centre
RANK = 24
SHRINKAGE = 10  # the number of domains at which correlations between parameters count half
RIDGE = 1e-6  # in rows of standardised data; it keeps a parent that stands still from failing
LEAST_DOMAINS = 3  # one is predicted from the mean and the scatter of the others
LEAST_SAVING = 3.0  # nats: odds of 20 to 1
PEAK, LEAN = 8.206, 3.850  # under a normal law, these give what a parabola leaves a variance of 1


@dataclass(frozen=True, eq=False)
class Mechanism:
    """The parameters of a variable given its parents, in each domain."""

    estimates: Floats
    """`[domain, parameter]`."""
    errors: Floats
    """`[domain, parameter, parameter]`: their sampling covariance."""
    misfit: Floats
    """The nats that each domain's noise takes to state, up to a constant."""
    fitted: Bools
    """The domains that have the rows for it, and in which the variable varies."""

    @classmethod
    def of_number(cls, features: Floats, width: int, domains: list[slice]) -> Self:
        """The level, slopes and log variance of the last of `features[feature, row]`.

        The first `width` features are lines. The others are curves, common to all domains:
        otherwise a cause that moves along a fixed curve would pass for a mechanism that changes.
        """
        inverse, slopes, left, freedom = _regress(features, width, domains)
        pooled = left.sum(axis=0)
        bend = np.linalg.solve(pooled[:-1, :-1] + RIDGE * np.eye(len(pooled) - 1), pooled[:-1, -1])
        contrast = np.append(-bend, 1)
        variance = np.maximum(left @ contrast @ contrast / freedom, RIDGE)
        fitted = (freedom >= SPARE_ROWS) & (variance > RIDGE)

        weights = np.column_stack([-slopes @ contrast, np.tile(contrast, (len(domains), 1))])
        misfit = np.zeros(len(domains))
        if fitted.any():
            noises = [weights[at] @ features[:, domains[at]] for at in np.flatnonzero(fitted)]
            misfit[fitted] = _nats(noises)
        errors = np.zeros((len(domains), width + 1, width + 1))
        errors[:, :-1, :-1], errors[:, -1, -1] = variance[:, None, None] * inverse, 2 / freedom
        return cls(np.column_stack([slopes @ contrast, np.log(variance)]), errors, misfit, fitted)

    @classmethod
    def of_states(cls, features: Floats, width: int, domains: list[slice]) -> Self:
        """The levels and slopes of the indicators that follow the first `width` features."""
        inverse, slopes, left, freedom = _regress(features, width, domains)
        noise = left.sum(axis=0) / freedom.sum() + RIDGE * np.eye(left.shape[1])
        estimates, errors = slopes.reshape(len(domains), -1), np.kron(inverse, noise)
        return cls(estimates, errors, np.zeros(len(domains)), freedom >= SPARE_ROWS)

    def costs(self, domains: Bools) -> Floats:
        """The nats that each domain's rows take to state, given the other domains' parameters.

        Parameters are taken to be drawn from one normal law, whose correlations are shrunk.
        """
        estimates, errors = self.estimates[domains], self.errors[domains]
        shifts, others = estimates - estimates.mean(axis=0), len(estimates) - 1
        surprises = shifts * (others + 1) / others
        scatter = shifts.T @ shifts - shifts[:, :, None] * surprises[:, None, :]
        kept = np.maximum(np.eye(shifts.shape[1]), others / (others + SHRINKAGE))
        spread = errors + kept * scatter / (others - 1)
        distance = np.vecdot(surprises, np.linalg.solve(spread, surprises[..., None])[..., 0])
        volume = np.linalg.slogdet(spread)[1] - np.linalg.slogdet(errors)[1]
        tails = (others + shifts.shape[1]) * np.log1p(distance / others)
        return np.asarray((tails + volume) / 2 + self.misfit[domains])

    def features(self, domains: Bools) -> Floats:
        """Centred `[feature, domain]`, of a Gaussian kernel between the domains' mechanisms."""
        estimates = self.estimates[domains]
        whitening = np.linalg.cholesky(np.linalg.inv(self.errors[domains]).mean(axis=0))
        shifts = (estimates - estimates.mean(axis=0)) @ whitening
        reach = np.sqrt(np.vdot(shifts, shifts) / len(shifts)) or 1.0
        features = kernel_features(shifts / reach, min(RANK, len(shifts)), WIDTH)
        return np.asarray(features - features.mean(axis=1, keepdims=True))

    def drivers(self) -> tuple[Floats, Floats]:
        """Kernel principal components `[component, domain]`, and their shares of the change."""
        if self.fitted.sum() < 2:
            return np.empty((0, len(self.fitted))), np.empty(0)
        _, sizes, axes = np.linalg.svd(self.features(self.fitted), full_matrices=False)
        components = np.full((len(axes), len(self.fitted)), np.nan)
        components[:, self.fitted] = axes * sizes[:, None] * np.where(axes[:, :1] > 0, -1, 1)
        return components, sizes**2 / (sizes @ sizes or 1)


def _regress(
    features: Floats, width: int, domains: list[slice]
) -> tuple[Floats, Floats, Floats, Floats]:
    """The later features on the first `width`. For each domain: the inverse Gram matrix, the
    slopes, the residuals' sums of products, and their degrees of freedom."""
    grams = np.array([features[:, each] @ features[:, each].T for each in domains])
    inverse = np.linalg.inv(grams[:, :width, :width] + RIDGE * np.eye(width))
    slopes = inverse @ grams[:, :width, width:]
    left = grams[:, width:, width:] - grams[:, width:, :width] @ slopes
    return inverse, slopes, left, np.maximum(grams[:, 0, 0] - width, 1)


def _nats(noises: list[Floats]) -> Floats:
    """What each domain's noise takes to state, if it has its own spread and the shape of all.

    The shape is its peak and its lopsidedness, as in Hyvärinen's approximation of negentropy.
    """
    sizes = np.array([len(noise) for noise in noises])
    spreads = np.array([noise.std() for noise in noises])
    standard = np.concatenate(noises) / np.repeat(spreads, sizes)
    bell = np.exp(-standard * standard / 2)
    features = np.array([PEAK * (bell - np.sqrt(0.5)), LEAN * standard * bell])
    shape = features.mean(axis=1)
    gains = np.add.reduceat(shape @ features - shape @ shape / 2, np.cumsum(sizes) - sizes)
    return np.asarray(sizes * np.log(spreads) - gains)


class Comparison(NamedTuple):
    """Of two readings of an edge, by p-values."""

    shorter: int
    """Which reading states the data in fewer nats."""
    doubt: float
    """That it does so by chance."""
    independence: tuple[float, ...]
    """In each reading, that the two mechanisms change independently."""


UNDECIDED = Comparison(0, 1.0, (1.0, 1.0))


class Mechanisms:
    """The regimes of the regression are the domains: labels, or windows of time in their order."""

    def __init__(self, regression: Mixed, timed: bool) -> None:
        self._rows, self._regression, self._timed = regression.rows, regression, timed
        self.of = cache(self._fit)

    def compare(self, first: Reading, second: Reading) -> Comparison:
        """Stating two mechanisms apart wastes what their changes share, so the causal reading is
        the shorter one. Each domain has a vote, weighed as in a paired t test."""
        readings = [[self.of(*module) for module in reading] for reading in (first, second)]
        domains = np.all([each.fitted for reading in readings for each in reading], axis=0)
        if domains.sum() < LEAST_DOMAINS:
            return UNDECIDED
        costs = [cause.costs(domains) + effect.costs(domains) for cause, effect in readings]
        shorter = int(costs[1].sum() < costs[0].sum())
        # Chances of a few states are bounded, so they seem to change together in either reading.
        numeric = all(self._rows.kinds[variable] in NUMERIC for variable, _ in first)
        doubt = self._doubt(costs[1 - shorter] - costs[shorter]) if numeric else 1.0
        changes = ([each.features(domains) for each in reading] for reading in readings)
        return Comparison(shorter, doubt, tuple(starmap(self._independence, changes)))

    def _fit(self, variable: int, parents: tuple[int, ...]) -> Mechanism:
        regression, numeric = self._regression, self._rows.kinds[variable] in NUMERIC
        lines = [np.ones((1, len(self._rows))), *map(regression.lines, parents)]
        curves = regression.splines(parents, 1) if numeric else []
        rows = self._rows.complete((variable, *parents))
        features = np.concatenate([*lines, *curves, regression.lines(variable)])[:, rows]
        fit = Mechanism.of_number if numeric else Mechanism.of_states
        return fit(features, sum(map(len, lines)), self._rows.strata(rows))

    def _doubt(self, savings: Floats) -> float:
        if savings.sum() < LEAST_SAVING:
            return 1.0
        votes = max(self._distinct(savings) - 1, 2)  # each also sways the costs of the others
        return float(stdtr(votes - 1, -savings.mean() / savings.std(ddof=1) * np.sqrt(votes)))

    def _independence(self, first: Floats, second: Floats) -> float:
        """By HSIC; and by the main courses' correlation, which sees more in a few domains."""
        courses = [np.linalg.svd(each, full_matrices=False)[2][0] for each in (first, second)]
        distinct = max(self._distinct(*courses), LEAST_DOMAINS)
        discounted = first * np.sqrt(distinct / first.shape[1])
        kernel = hsic(Embedding(discounted, Embedding.of(first).traces), Embedding.of(second))
        linear = betainc(distinct / 2 - 1, 0.5, max(1 - (courses[0] @ courses[1]) ** 2, 0))
        return min(2 * kernel.p_value, 2 * float(linear), 1.0)

    def _distinct(self, *courses: Floats) -> float:
        """How many separate domains the product of these is worth. Windows echo each other."""
        centred = [course - course.mean() for course in courses]
        echo = self._timed * prod(max(each[1:] @ each[:-1] / (each @ each), 0) for each in centred)
        return float(len(courses[0]) * (1 - echo) / (1 + echo))
