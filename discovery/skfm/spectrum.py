"""The spectral step: how many hidden causes a district needs, what they touch, and their values.

With r normal latents that enter linearly, the information of the disturbances is a diagonal matrix
less one of rank r. Scaled by that diagonal, the eigenvalues of the second lie between 0 and 1: each
is the share of a latent's variance that its children reveal. The rank grows for as long as the
next eigenvalue stands above those of resamples that are given the present rank.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import networkx as nx
import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.skfm.curvature import Information, information

FAINTEST = 0.1  # an eigenvalue that the error in the fitted mechanisms could give on its own
LEAST_NOISE = 0.02  # the share of a disturbance's variance that is always its own
CLEAR_LOADING = 0.3  # as a correlation
LEAST_ROWS = 10  # for each member of a district
SWEEPS = 60


@dataclass(frozen=True, eq=False)
class District:
    """Variables that are joined by hidden causes. Arrays follow the order of `members`."""

    members: list[int]
    curvature: Floats
    """With 0 on the diagonal. NaN where too few rows have all the members."""
    eigenvalues: list[float]
    """The one after each rank that was tried, from rank 0."""
    thresholds: list[float]
    """What each had to exceed."""
    loadings: Floats
    """`[member, latent]`, with a column for each eigenvalue above its threshold."""
    children: list[list[int]]
    """For each latent. A district has at least one, even where its curvature vanishes."""
    scores: Floats
    """`[row, latent]`: the posterior means, on the scale of a standard normal."""


def districts(
    disturbances: Floats,
    confounded: Bools,
    arrows: Bools,
    level: float,
    generator: np.random.Generator,
) -> list[District]:
    """`disturbances[row, variable]` are NaN where a regime targets the variable."""
    adjacent = arrows | arrows.T
    groups = map(sorted, nx.connected_components(nx.from_numpy_array(confounded)))
    return [
        _district(group, disturbances[:, group], confounded[own], adjacent[own], level, generator)
        for group in sorted(groups)
        if len(group) > 1
        for own in [np.ix_(group, group)]
    ]


def _district(
    members: list[int],
    values: Floats,
    linked: Bools,
    adjacent: Bools,
    level: float,
    generator: np.random.Generator,
) -> District:
    complete, count = values[~np.isnan(values).any(axis=1)], len(members)
    unscored = np.full((len(values), 1), np.nan)
    if len(complete) < LEAST_ROWS * count:
        unknown = np.full((count, count), np.nan)
        return District(members, unknown, [], [], unknown[:, :0], [members], unscored)
    measured = information(complete, generator)
    factors, eigenvalues, thresholds = _least_rank(measured, adjacent, level)
    loadings = _simplest(factors.loadings / np.sqrt(factors.variances)[:, None])
    children = [np.compress(each, members).tolist() for each in _children(loadings, linked).T]
    factors = factors._replace(loadings=loadings * np.sqrt(factors.variances)[:, None])
    curvature = np.diag(measured.estimate.diagonal()) - measured.estimate
    scores = factors.scores(values - complete.mean(axis=0)) if children else unscored
    return District(
        members, curvature, eigenvalues, thresholds, factors.loadings, children or [members], scores
    )


class _Factors(NamedTuple):
    """The inverse of an information matrix, as a diagonal plus the loadings' outer square."""

    loadings: Floats
    noises: Floats
    leftover: Floats
    """The largest eigenvalue that the loadings leave out."""

    @classmethod
    def fit(
        cls, covariance: Floats, rank: int, start: Floats, free: Bools, sweeps: int = SWEEPS
    ) -> Self:
        """Maximum likelihood, by turns in the loadings and the diagonal. It takes stacks.

        The entries that are `free` need not fit: they follow the loadings.
        """
        variances, noises = covariance.diagonal(0, -2, -1), start
        for _ in range(sweeps if rank else 2):
            unit = np.sqrt(noises)[..., None]
            values, vectors = np.linalg.eigh(covariance / unit / unit.mT)
            values, vectors = values[..., ::-1], vectors[..., ::-1]
            sizes = np.sqrt(np.maximum(values[..., None, :rank] - 1, 0))
            loadings = unit * vectors[..., :rank] * sizes
            noises = np.maximum(variances - (loadings**2).sum(axis=-1), LEAST_NOISE * variances)
            if rank:
                covariance = np.where(free, loadings @ loadings.mT, covariance)
        return cls(loadings, noises, 1 - 1 / np.maximum(values[..., rank], 1))

    @property
    def variances(self) -> Floats:
        return np.asarray(self.noises + (self.loadings**2).sum(axis=1))

    def scores(self, values: Floats) -> Floats:
        """Each row uses the members that it has, and gets NaN if it has none."""
        weights, seen = self.loadings / self.noises[:, None], ~np.isnan(values)
        precision = np.einsum("ri,ia,ib->rab", seen, weights, self.loadings)
        pulls = np.nan_to_num(values) @ weights
        means = np.linalg.solve(precision + np.eye(weights.shape[1]), pulls[..., None])[..., 0]
        return np.where(seen.any(axis=1, keepdims=True), means, np.nan)


def _least_rank(
    measured: Information, adjacent: Bools, level: float
) -> tuple[_Factors, list[float], list[float]]:
    """An error in an arrow's slope passes for a loading, except in that pair's entry."""
    covariance = np.asarray(np.linalg.inv(measured.estimate), dtype=np.float64)
    resamples = np.linalg.inv(measured.resamples)
    errors, eigenvalues, thresholds = resamples - resamples.mean(axis=0), [], []
    for rank in range(len(covariance)):
        factors = _Factors.fit(covariance, rank, 1 / measured.estimate.diagonal(), adjacent)
        fitted = factors.loadings @ factors.loadings.T + np.diag(factors.noises)
        null = _Factors.fit(fitted + errors, rank, factors.noises, adjacent, SWEEPS // 4).leftover
        eigenvalues.append(float(factors.leftover))
        thresholds.append(max(float(np.quantile(null, 1 - level)), FAINTEST))
        if eigenvalues[-1] <= thresholds[-1]:
            break
    return factors, eigenvalues, thresholds


def _simplest(loadings: Floats) -> Floats:
    """The quartimax rotation, which gives each variable few latents. Largest loadings are > 0."""
    rotated = loadings
    for _ in range(SWEEPS if loadings.shape[1] > 1 else 0):
        left, _, right = np.linalg.svd(loadings.T @ rotated**3)
        rotated = loadings @ left @ right
    signs = np.sign(np.take_along_axis(rotated, np.abs(rotated).argmax(axis=0)[None], axis=0))
    return np.asarray(rotated * signs)


def _children(loadings: Floats, linked: Bools) -> Bools:
    """`[member, latent]`: clear loadings, and each linked pair under its likeliest latent."""
    sizes = np.abs(loadings)
    chosen = sizes >= np.minimum(CLEAR_LOADING, np.sort(sizes, axis=0)[-2])
    for pair in np.argwhere(np.triu(linked)) if loadings.size else ():
        if not chosen[pair].all(axis=0).any():
            chosen[pair, sizes[pair].prod(axis=0).argmax()] = True
    return np.asarray(chosen)
