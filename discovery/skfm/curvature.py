"""The curvature of a density, from its samples, by score matching.

Integration by parts gives E[d^2 log q] = -E[s s'], where s is the score, the gradient of log q. It
also gives the projection of s on any features without knowing q. Lines alone are exact for a
normal law; bends and products follow the others.

>>> generator = np.random.default_rng(0)
>>> fork = generator.normal(size=(40_000, 1)) + generator.normal(size=(40_000, 2))
>>> round(float(-information(fork, generator).estimate[0, 1]), 2)
0.33
"""

from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Floats

BLOCKS = 128  # of rows, which are resampled whole
RESAMPLES = 300
ROWS_PER_FEATURE = 40
MOST_PAIRED = 8  # variables: more have too many products
RIDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Information:
    """E[s s']. Off the diagonal it is minus the curvature."""

    estimate: Floats
    resamples: Floats
    """`[resample, i, j]`."""


def information(values: Floats, generator: np.random.Generator) -> Information:
    """From `values[row, variable]`."""
    spread = values.std(axis=0)
    standard = generator.permutation((values - values.mean(axis=0)) / spread)
    blocks = np.array_split(standard, min(BLOCKS, len(values)))
    sums = zip(*(_sums(block, len(values) // ROWS_PER_FEATURE) for block in blocks), strict=True)
    counts = generator.multinomial(len(blocks), np.full(len(blocks), 1 / len(blocks)), RESAMPLES)
    weights = np.vstack([np.ones(len(blocks)), counts]) / len(values)
    squares, slopes = (np.tensordot(weights, np.array(each), 1) for each in sums)
    squares += RIDGE * np.eye(squares.shape[1])
    found = slopes.mT @ np.linalg.solve(squares, slopes) / np.outer(spread, spread)
    return Information(found[0], found[1:])


def _sums(points: Floats, room: int) -> tuple[Floats, Floats]:
    """Over these rows: the outer square of the features, and their gradients."""
    count, bowl, step = points.shape[1], np.hypot(1, points), np.tanh(points)
    features = [np.ones((len(points), 1)), points]
    slopes = [np.zeros((1, count)), len(points) * np.eye(count)]
    if room >= 3 * count:
        features += [bowl, step]
        slopes += [np.diag((points / bowl).sum(axis=0)), np.diag((1 - step**2).sum(axis=0))]
    first, second = np.triu_indices(count, 1)
    if room >= 3 * count + len(first) and count <= MOST_PAIRED:
        crossed, axes = (1 - step**2).T @ step, np.eye(count)
        features.append(step[:, first] * step[:, second])
        slopes.append(
            crossed[first, second, None] * axes[first] + crossed[second, first, None] * axes[second]
        )
    joined = np.hstack(features)
    return joined.T @ joined, np.vstack(slopes)
