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
    ridges, count, room = _ridges(standard), len(spread), len(values) // ROWS_PER_FEATURE
    room -= count + 2 * len(ridges)
    ridges, paired = ridges if room >= 0 else ridges[:0], count <= MOST_PAIRED and room >= count**2
    sums = zip(*(_sums(block, ridges, paired) for block in blocks), strict=True)
    counts = generator.multinomial(len(blocks), np.full(len(blocks), 1 / len(blocks)), RESAMPLES)
    weights = np.vstack([np.ones(len(blocks)), counts]) / len(values)
    squares, slopes = (np.tensordot(weights, np.array(each), 1) for each in sums)
    squares += RIDGE * np.eye(squares.shape[1])
    found = slopes.mT @ np.linalg.solve(squares, slopes) / np.outer(spread, spread)
    return Information(found[0], found[1:])


def _sums(points: Floats, ridges: Floats, paired: bool) -> tuple[Floats, Floats]:
    """Over these rows: the outer square of the features, and their gradients."""
    count, along = points.shape[1], points @ ridges.T
    bowl, step, axes = np.hypot(1, along), np.tanh(along), np.eye(count)
    features = [np.ones((len(points), 1)), points, bowl, step]
    bends = (each.sum(axis=0)[:, None] * ridges for each in (along / bowl, 1 - step**2))
    slopes = [np.zeros((1, count)), len(points) * axes, *bends]
    if paired:
        (first, second), step = np.triu_indices(count, 1), np.tanh(points)
        crossed = (1 - step**2).T @ step
        features.append(step[:, first] * step[:, second])
        slopes.append(
            crossed[first, second, None] * axes[first] + crossed[second, first, None] * axes[second]
        )
    joined = np.hstack(features)
    return joined.T @ joined, np.vstack(slopes)


def _ridges(standard: Floats) -> Floats:
    """The directions of the bends: each variable's, and those in which latents would show."""
    sizes, directions = np.linalg.eigh(standard.T @ standard / len(standard))
    leading = (directions / np.sqrt(sizes + RIDGE)).T[-max(len(sizes) // 3, 1) :]
    return np.vstack([np.eye(len(sizes)), leading, 2 * leading])
