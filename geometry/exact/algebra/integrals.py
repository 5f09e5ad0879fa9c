"""Integrals over the normal scores of latents, at many points at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import pi
from types import ModuleType
from typing import Any

import numpy as np

from kdc.geometry.exact.algebra.rules import nested_rule
from kdc.geometry.exact.algebra.special import Expr

Array = Any
"""NumPy's or torch's."""
Rows = Mapping[Expr, Array]

CHUNK = 1 << 15  # points times nodes at a time, so that arrays stay in the cache
SETTLED = 1e-8  # an integral is refined until the next rule changes it by no more than this share
UNSETTLED = 1e-2  # if the finest rule still changes it by this share, its value is NaN
MOST_NODES = 15_000


@dataclass(frozen=True)
class Integrals:
    """They have the same variables, and are computed together as they share most of their parts.

    `evaluator` gives the function that evaluates formulas at some values. Rows are `[point, 1]`,
    and results `[point, integral]`.
    """

    integrals: Sequence[Expr]
    evaluator: Callable[[Rows], Callable[[Expr], Array]]
    arrays: ModuleType

    def at(self, rows: Rows, level: int | None) -> Array:
        """By the rule of this level, or else by one that is fine enough for each point."""
        values, _ = self._sums(rows, level or 0)
        return self._refined(rows, 1, values) if level is None else values

    def _refined(self, rows: Rows, level: int, coarse: Array) -> Array:
        fine, size = self._sums(rows, level)
        change = abs(fine - coarse)
        if len(nested_rule(len(self.integrals[0].variables), level + 1).weights) > MOST_NODES:
            return self.arrays.where(change <= UNSETTLED * size, fine, np.nan)
        if (rough := ~(change < SETTLED * size).all(-1)).any():
            rows = {x: column[rough] for x, column in rows.items()}
            fine[rough] = self._refined(rows, level + 1, fine[rough])
        return fine

    def _sums(self, rows: Rows, level: int) -> tuple[Array, Array]:
        """The integrals, and those of their absolute values."""
        variables, arrays = self.integrals[0].variables, self.arrays
        rule = nested_rule(len(variables), level)
        volumes = rule.weights * np.prod(np.sqrt(2 * pi) * np.exp(rule.nodes**2 / 2), axis=0)
        nodes = dict(zip(variables, rule.nodes, strict=True))
        sums, sizes, step = [], [], max(CHUNK // len(volumes), 1)
        for start in range(0, max([1, *map(len, rows.values())]), step):
            chunk = {x: column[start : start + step] for x, column in rows.items()}
            at = self.evaluator(chunk | nodes)
            weights = arrays.asarray(volumes[None]) + sum(map(arrays.zeros_like, chunk.values()))
            terms = arrays.stack([at(each.function) * weights for each in self.integrals], 1)
            sums.append(terms.sum(-1))
            sizes.append(abs(terms).sum(-1))
        return arrays.concatenate(sums), arrays.concatenate(sizes)
