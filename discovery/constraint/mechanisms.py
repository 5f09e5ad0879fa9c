"""How a mechanism moves across domains, and whether two mechanisms move together."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.hsic import Embedding, hsic, kernel_features
from kdc.discovery.independence.products import SPARE_ROWS, Mixed

WIDTH = 2.0  # of the kernel between domains, in root mean square distances from their centre
RANK = 24
SHRINKAGE = 10
RIDGE = 1e-6  # in rows of standardised data; it keeps a parent that stands still from failing


@dataclass(frozen=True, eq=False)
class Mechanism:
    """A variable's level, slopes and log variance given its parents, in each domain."""

    estimates: Floats
    """`[domain, parameter]`."""
    errors: Floats
    """`[domain, parameter, parameter]`: their sampling covariance."""
    fitted: Bools
    """The domains that have the rows for it, and in which the variable varies."""
    misfit: Floats

    @classmethod
    def fit(cls, regression: Mixed, variable: int, parents: tuple[int, ...]) -> Self:
        """The regression's regimes are the domains.

        Curves are common to all domains. Otherwise a cause that moves along a fixed curve would
        pass for a mechanism that changes.
        """
        table = regression.rows
        lines = [np.ones((1, len(table))), *map(regression.lines, parents)]
        response = regression.lines(variable)[:1]
        rows, width = table.complete((variable, *parents)), sum(map(len, lines))
        features = np.concatenate([*lines, *regression.splines(parents, 1), response])[:, rows]
        grams = np.array([features[:, each] @ features[:, each].T for each in table.strata(rows)])

        inverse = np.linalg.inv(grams[:, :width, :width] + RIDGE * np.eye(width))
        slopes = inverse @ grams[:, :width, width:]
        left = grams[:, width:, width:] - grams[:, width:, :width] @ slopes
        pooled = left.sum(axis=0)
        bend = np.linalg.solve(pooled[:-1, :-1] + RIDGE * np.eye(len(pooled) - 1), pooled[:-1, -1])
        contrast, freedom = np.append(-bend, 1), np.maximum(grams[:, 0, 0] - width, 1)
        noise = np.maximum(left @ contrast @ contrast / freedom, RIDGE)

        errors = np.pad(noise[:, None, None] * inverse, ((0, 0), (0, 1), (0, 1)))
        errors[:, -1, -1] = 2 / freedom
        estimates = np.column_stack([slopes @ contrast, np.log(noise)])
        return cls(estimates, errors, (freedom >= SPARE_ROWS) & (noise > RIDGE), grams[:, 0, 0] * np.log(noise * freedom / grams[:, 0, 0]) / 2)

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
        distance = np.einsum("ij,ij->i", surprises, np.linalg.solve(spread, surprises[..., None])[..., 0])
        volume = np.linalg.slogdet(spread)[1] - np.linalg.slogdet(errors)[1]
        tails = (others + shifts.shape[1]) * np.log1p(distance / others)
        return np.asarray((tails + volume) / 2 + LIK * self.misfit[domains])

    def features(self, domains: Bools) -> Floats:
        """Centred `[feature, domain]`, of a Gaussian kernel between the domains' mechanisms."""
        shifts, _ = self._shifts(domains)
        reach = np.sqrt(np.vdot(shifts, shifts) / len(shifts)) or 1.0
        features = kernel_features(shifts / reach, min(RANK, len(shifts)), WIDTH)
        return np.asarray(features - features.mean(axis=1, keepdims=True))

    def drivers(self) -> tuple[Floats, Floats]:
        """Kernel principal components `[component, domain]`, and their shares of the change."""
        _, sizes, axes = np.linalg.svd(self.features(self.fitted), full_matrices=False)
        components = np.full((len(axes), len(self.fitted)), np.nan)
        components[:, self.fitted] = axes * sizes[:, None] * np.where(axes[:, :1] > 0, -1, 1)
        return components, sizes**2 / (sizes @ sizes)

    def _shifts(self, domains: Bools) -> tuple[Floats, Floats]:
        """Departures from the mean in standard errors, and the matrix that puts them so."""
        estimates = self.estimates[domains]
        whitening = np.linalg.cholesky(np.linalg.inv(self.errors[domains]).mean(axis=0)).T
        return (estimates - estimates.mean(axis=0)) @ whitening.T, whitening

LIK = 0

def independence(first: Mechanism, second: Mechanism, domains: Bools):
    """The p-value that the two change independently."""
    return hsic(*(Embedding.of(each.features(domains)) for each in (first, second)))
