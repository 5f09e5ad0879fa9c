"""Quadrature rules for independent standard normal coordinates."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy  # it loads `special` on first use, which closed forms never come to
import sympy as sp

from kdc.core.arrays import Floats

# Points on an axis at level 0, for a grid of one, two or three dimensions. Past three, a lattice.
GRID_POINTS = {1: 25, 2: 15, 3: 9}
LATTICE_POINTS = 512


@dataclass(frozen=True, eq=False)
class Rule:
    """E[f] is about the sum of `weights * f(*nodes)`. The weights sum to one."""

    nodes: Floats
    """`[coordinate, node]`"""
    weights: Floats


@cache
def nested_rule(dimensions: int, level: int) -> Rule:
    """A rule whose error falls with the level; each level has two to three times the nodes.

    The trapezoid rule converges geometrically for smooth integrands that decay as a normal does.
    It grows wider as well as finer, so the change between levels shows both kinds of error.

    >>> rule = nested_rule(2, level=2)
    >>> bool(abs(rule.weights @ np.cos(rule.nodes.sum(axis=0)) - np.exp(-1)) < 1e-6)
    True
    """
    if dimensions == 0:
        return Rule(np.empty((0, 1)), np.ones(1))
    if dimensions not in GRID_POINTS:
        return lattice_rule(dimensions, LATTICE_POINTS << level, np.random.default_rng(level))
    points = round(GRID_POINTS[dimensions] * (1 + dimensions**-0.7) ** level)
    reach = 3 + 3 / dimensions + level / dimensions
    axes = np.meshgrid(*[np.linspace(-reach, reach, points)] * dimensions)
    nodes = np.reshape(axes, (dimensions, -1))
    nodes = nodes[:, np.linalg.norm(nodes, axis=0) <= reach]
    return _weighted(nodes, -np.sum(nodes**2, axis=0) / 2)


def lattice_rule(dimensions: int, points: int, generator: np.random.Generator) -> Rule:
    """Richtmyer's sequence with a random shift, so that repeating it measures its error.

    The nodes are spread a little wider than the normal law, which tames integrands that grow.
    """
    steps = np.sqrt([float(prime) for prime in sp.sieve[1 : dimensions + 1]])
    uniform = (np.outer(steps, np.arange(points)) + generator.random((dimensions, 1))) % 1
    scores, width = scipy.special.ndtri(uniform), 1 + 0.6 / max(dimensions, 2)
    return _weighted(width * scores, (1 - width**2) * np.sum(scores**2, axis=0) / 2)


def _weighted(nodes: Floats, log_weights: Floats) -> Rule:
    weights = np.exp(log_weights - log_weights.max())
    return Rule(nodes, weights / weights.sum())
