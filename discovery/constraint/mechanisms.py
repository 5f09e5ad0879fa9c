"""How a mechanism moves across domains, and whether two mechanisms move together."""

from functools import cache

import numpy as np

from kdc.core.arrays import Floats
from kdc.discovery.hsic import Dependence, Embedding, hsic, kernel_features
from kdc.discovery.independence.products import DETERMINED, Mixed

Module = tuple[int, tuple[int, ...]]
"""A variable and its parents."""

WIDTH = 2.0  # of the kernel between domains, in root mean square distances from their centre
RANK = 24


class Mechanisms:
    """The regression's regimes are the domains."""

    def __init__(self, regression: Mixed) -> None:
        self._regression = regression
        self.profile = cache(self._profile)

    def dependence(self, first: Module, second: Module) -> Dependence | None:
        """None if fewer than three domains have the rows to fit both."""
        profiles = [self.profile(*module) for module in (first, second)]
        fitted = ~np.isnan(np.hstack(profiles)).any(axis=1)
        if fitted.sum() < 3:
            return None
        return hsic(*(Embedding.of(_features(profile[fitted])) for profile in profiles))

    def drivers(self, module: Module) -> tuple[Floats, Floats]:
        """Kernel principal components `[component, domain]`, and their shares of the variance."""
        profile = self.profile(*module)
        fitted = ~np.isnan(profile).any(axis=1)
        _, sizes, axes = np.linalg.svd(_features(profile[fitted]), full_matrices=False)
        components = np.full((len(axes), len(profile)), np.nan)
        components[:, fitted] = axes * sizes[:, None] * np.where(axes[:, :1] > 0, -1, 1)
        return components, sizes**2 / (sizes @ sizes)

    def _profile(self, variable: int, parents: tuple[int, ...]) -> Floats:
        """`[domain, parameter]`: the level, slopes and spread, scaled to the same standard error.

        Curves are common to all domains. Otherwise a cause that moves along a fixed curve would
        pass for a mechanism that changes.
        """
        regression = self._regression
        rows = regression.rows.complete((variable, *parents))
        response = regression.lines(variable)[:, rows]
        lines = np.concatenate(
            [np.ones((1, len(regression.rows))), *map(regression.lines, parents)]
        )[:, rows]
        curves = np.concatenate(
            [np.empty((0, len(regression.rows))), *regression.curves(parents, 0)[:1]]
        )[:, rows]
        both = np.concatenate([lines, curves, response])
        strata = regression.rows.strata(rows)
        grams = np.array([both[:, each] @ both[:, each].T for each in strata])
        k, c = len(lines), len(curves)
        sizes = grams[:, 0, 0]
        slopes = np.linalg.solve(grams[:, :k, :k] + 1e-6 * np.eye(k), grams[:, :k, k:])
        left = grams[:, k:, k:] - grams[:, k:, :k] @ slopes
        pooled = left.sum(axis=0)
        bend = np.linalg.solve(pooled[:c, :c] + 1e-6 * np.eye(c), pooled[:c, c:])
        contrast = np.concatenate([-bend, np.eye(len(response))])
        freedom = np.where(sizes > k + 2, sizes - k, np.nan)
        noise = np.einsum("ar,gab,br->gr", contrast, left, contrast) / freedom[:, None] + DETERMINED
        fit = slopes @ contrast / np.sqrt(np.nanmean(noise, axis=0))
        return np.hstack([fit.reshape(len(strata), -1), np.log(noise) / np.sqrt(2)])


def _features(profile: Floats) -> Floats:
    centred = profile - profile.mean(axis=0)
    reach = np.sqrt(np.square(centred).sum(axis=1).mean()) or 1.0
    features = kernel_features(centred / reach, min(RANK, len(profile)), WIDTH)
    return np.asarray(features - features.mean(axis=1, keepdims=True))
