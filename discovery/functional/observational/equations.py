"""Additive equations whose noise may have any shape, and may be shared through a hidden cause.

A variable is regressed on curves of its parents, and on the noise of its partners: the earlier
variables with which it shares a hidden cause. The terms are chosen from one Gram matrix, and the
rows are read only once for each model that is chosen.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.knowledge import Constraints
from kdc.discovery.bridge.order import arrow_cost
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.stepwise import Selection, block_costs
from kdc.discovery.functional.noise import negentropy
from kdc.discovery.regression import linear_residuals

import os
SW=float(os.environ.get("SW",1))
TERMS = 6  # for a curve; enough for one that turns three times
PARTNER_PRICE = 1.5  # in arrows: dearer than one, and cheaper than the two that would imitate it
TIED = 0.15  # if one value fills this share of the rows, its lump is all the shape there is
SPARE_ROWS = 10  # beyond one for each coefficient, for complete rows to be worth a fit


@dataclass(frozen=True, eq=False)
class Terms:
    """Rows of the expanded sample, and weights `[output, term]` that combine them."""

    indices: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class Equation:
    parents: tuple[int, ...]
    partners: tuple[int, ...]
    noise: Terms
    """The variable less what its parents explain. What it shares with partners is still in it."""
    score: float
    shape: float

    @cached_property
    def inputs(self) -> tuple[int, ...]:
        return self.parents + self.partners


Block = tuple[int, Equation | None]
"""A candidate regressor: a variable's curve or, with its equation, its noise."""


class Equations:
    """Fits and remembers equations. Pairs in `confounded` are partners free of charge."""

    def __init__(self, sample: Sample, known: Constraints) -> None:
        self.sample, self.known = sample, known
        expanded = [
            sample.terms(each)[: None if sample.nominal[each] else TERMS]
            for each in range(len(sample))
        ]
        self.starts = np.cumsum([0, *map(len, expanded)])
        self.terms = np.concatenate(expanded, dtype=np.float64)
        self.gram = self.terms @ self.terms.T
        self.rows = self.terms.shape[1]
        self.owner = np.repeat(np.arange(len(sample)), np.diff(self.starts))
        self.outputs = np.where(sample.nominal, np.diff(self.starts), 1)
        self.smooth: Bools = sample.continuous & np.array(list(map(_untied, sample.standard)))
        self.price = arrow_cost(self.rows, len(sample))
        self.curved = self._curves_allowed()
        arrows = np.where(known.allowed, self.price, np.inf)
        self.reprice(arrows, np.full_like(arrows, np.inf))

    def reprice(self, arrows: Floats, partners: Floats) -> None:
        """Set what each `[input, response]` costs in nats, and forget the fits."""
        self.arrow_costs = np.where(self.known.required, -self.price, arrows)
        self.partner_costs = partners
        self._chosen: dict[tuple[int, tuple[Block, ...]], Equation] = {}
        self._settled: dict[object, Equation] = {}

    def curvature(self, variable: int, equation: Equation) -> dict[int, float]:
        """For each parent, what a row gains in log-likelihood from its curve beyond its line."""
        blocks: list[Block] = [(each, None) for each in equation.parents]
        indices, _, starts = self._layout(variable, blocks)
        best = self._select(variable, blocks, self.gram[np.ix_(indices, indices)], starts, self.rows)
        gains = {}
        for block, parent in enumerate(equation.parents):
            costs = best.costs.copy()
            costs[block, 2:] = np.inf
            gains[parent] = (best.score - best.without([block]).priced(costs).score) / self.rows
        return gains

    def _curves_allowed(self) -> Bools:
        """`[input, response]`. A curve flatters a lumpy response, so a line must fail it first."""
        squares = np.add.reduceat(self.gram**2 * self._is_output, self.starts[:-1], axis=1)
        lines, curves = squares[self.starts[:-1]], np.add.reduceat(squares, self.starts[:-1])
        return np.asarray(self.smooth | ~self.smooth[:, None] | (curves > 2 * lines))

    @property
    def _is_output(self) -> Bools:
        return np.asarray(np.arange(len(self.gram)) < (self.starts[:-1] + self.outputs)[self.owner])

    def own(self, variable: int, count: int) -> Ints:
        return np.arange(self.starts[variable], self.starts[variable] + count)

    def curve(self, variable: int, response: int) -> Ints:
        width = self.starts[variable + 1] - self.starts[variable]
        return self.own(variable, width if self.curved[variable, response] else 1)

    def present(self, variables: Sequence[int] | Ints) -> Bools | slice:
        """The rows in which none of the variables is missing."""
        if not self.sample.incomplete[variables].any():
            return slice(None)
        return np.asarray(~self.sample.missing[variables].any(axis=0))

    def noise(self, equation: Equation) -> Floats:
        """Of the first output, and NaN in the rows where it cannot be worked out."""
        indices, noise = equation.noise.indices, np.full(self.rows, np.nan)
        rows = self.present(self.owner[indices])
        noise[rows] = (equation.noise.weights[0] @ self.terms[indices])[rows]
        return noise

    def slope(self, equation: Equation, variable: int) -> float:
        """The coefficient of the variable's line in the equation."""
        return -float(equation.noise.weights[0] @ (equation.noise.indices == self.starts[variable]))

    def fit(self, variable: int, earlier: Mapping[int, Equation]) -> Equation:
        """The best equation of the variable, given the equations of those that may enter it."""
        allowed = self.arrow_costs[:, variable] < np.inf
        possible = self.partner_costs[:, variable] < np.inf
        blocks: list[Block] = [(each, None) for each in earlier if allowed[each]]
        blocks += [(each, equation) for each, equation in earlier.items() if possible[each]]
        key = variable, tuple(blocks)
        if key not in self._chosen:
            self._chosen[key] = self._choose(variable, blocks)
        return self._chosen[key]

    def _choose(self, variable: int, blocks: Sequence[Block]) -> Equation:
        indices, mixing, starts = self._layout(variable, blocks)
        gram = mixing @ self.gram.take(indices, 0).take(indices, 1) @ mixing.T
        selection = self._select(variable, blocks, gram, starts, self.rows)
        taken = np.flatnonzero(selection.sizes).tolist()
        kept = tuple(blocks[each] for each in taken)
        key = variable, tuple((k, q and q.noise) for k, q in kept), selection.sizes[taken].tobytes(), round(selection.score, 5)
        if key not in self._settled:
            self._settled[key] = self._settle(variable, kept, selection.score)
        return self._settled[key]

    def _layout(self, variable: int, blocks: Sequence[Block]) -> tuple[Ints, Floats, Ints]:
        """The terms involved, how regressors and responses combine them, and where blocks start."""
        curves = [self.curve(each, variable) for each, equation in blocks if equation is None]
        noises = [equation.noise for _, equation in blocks if equation]
        response = self.own(variable, self.outputs[variable])
        indices = np.concatenate([*curves, *(noise.indices for noise in noises), response])
        starts = np.cumsum([0, *map(len, curves), *[1] * len(noises)])
        row = column = starts[len(curves)]
        mixing = np.zeros((starts[-1] + len(response), len(indices)))
        mixing[:row, :row] = np.eye(row)
        for noise in noises:
            mixing[row, column : column + len(noise.indices)] = noise.weights[0]
            row, column = row + 1, column + len(noise.indices)
        mixing[row:, column:] = np.eye(len(response))
        return indices, mixing, starts

    def _select(
        self, variable: int, blocks: Sequence[Block], gram: Floats, starts: Ints, rows: int
    ) -> Selection:
        """A partner and an arrow can stand in for each other, so each choice is tried undone."""
        partner = np.array([equation is not None for _, equation in blocks], dtype=np.bool_)
        inputs = [each for each, _ in blocks]
        entry = np.where(
            partner, self.partner_costs[inputs, variable], self.arrow_costs[inputs, variable]
        )
        costs = block_costs(entry, starts, self.outputs[variable], rows)
        best = Selection(gram, starts, costs, rows).climb()
        for block in np.flatnonzero(best.sizes) if partner.any() else ():
            if best.sizes[block] and np.count_nonzero(best.sizes) > 1:
                other = best.without([block]).priced(costs)
                best = other if other.score > best.score + 1e-6 else best
        return best

    def _settle(self, variable: int, blocks: Sequence[Block], score: float) -> Equation:
        """Refit on the complete rows, where a stand-in for a missing cell no longer earns a place."""
        indices, mixing, starts = self._layout(variable, blocks)
        values = mixing @ self.terms[indices]
        complete = values[:, self.present(self.owner[indices])]
        if complete.shape[1] >= len(values) + SPARE_ROWS:
            values = complete - complete.mean(axis=1, keepdims=True)
        selection = self._select(variable, blocks, values @ values.T, starts, values.shape[1])
        slopes, edge = selection.coefficients(), starts[-1]
        taken = [block for block, size in zip(blocks, selection.sizes, strict=True) if size]
        parents = tuple(each for each, equation in taken if equation is None)
        partners = tuple(each for each, equation in taken if equation)
        curves = starts[sum(equation is None for _, equation in blocks)]
        weights = mixing[edge:] - slopes[:, :curves] @ mixing[:curves]
        used = weights.any(axis=0)
        if self.smooth[variable]:
            shape = negentropy(values[edge] - slopes[0] @ values[:edge])
        else:
            smooth = np.repeat(self.smooth[[each for each, _ in blocks]], np.diff(starts))
            shape = _borrowed_shape(values[:edge], values[edge:], slopes, smooth)
        seen = self.rows - np.count_nonzero(self.sample.missing[variable])
        noise = self.__dict__.setdefault('nn', {}).setdefault((indices[used].tobytes(), weights[:, used].round(2).tobytes()), Terms(indices[used], weights[:, used]))
        return Equation(parents, partners, noise, score + seen * shape, seen * shape)


def _borrowed_shape(inputs: Floats, outputs: Floats, slopes: Floats, smooth: Bools) -> float:
    """The correction to a normal likelihood for a lumpy variable with smooth parents.

    By Bayes' rule, it is the shape that their joint signal has once the variable is known, less
    the shape that it had before. So a lone arrow between the two kinds scores alike both ways.
    """
    used = slopes.any(axis=0)
    if not (smooth & used).any():
        return 0.0
    signal = np.linalg.svd(slopes[:, smooth], full_matrices=False).Vh[0] @ inputs[smooth]
    lumpy = inputs[~smooth & used]
    before = linear_residuals(signal, lumpy.T)
    return negentropy(linear_residuals(signal, np.vstack([lumpy, outputs]).T)) - negentropy(before)


def _untied(values: Floats) -> bool:
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return bool(counts.max(initial=0) <= max(TIED * counts.sum(), 2))
