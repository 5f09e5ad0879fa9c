"""Nested natural cubic splines of each input, and their products.

An input's features come in levels. Level 0 is its line, level 1 adds a coarse curve, and each
further level doubles the knots. Features are laid out `[feature, row]`.

>>> design = Design.fit(np.random.default_rng(0).normal(size=(500, 2)))
>>> design[((0, 1),)].shape, design[((0, 1), (1, 1))].shape
((3, 500), (9, 500))
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from kdc.core.arrays import Bools, Floats, Ints
from kdc.geometry.estimated.axis import Axis

Term = tuple[tuple[int, int], ...]
"""A product of factors (input, level), sorted by input. The empty product is the constant."""

CONSTANT: Term = ()
INTERVALS = (4, 8, 16, 32)  # between the knots of levels 1, 2, ...
TAIL_ROWS = 5  # values left beyond each outer knot, where the spline goes on as a line
EDGE_ROWS = 0.25  # times the root of their number: the rows left beyond each end of a core
FEW_DISTINCT = 20  # an input with fewer values has no thin tails
GRID = 200  # quantiles on which the features are made orthonormal
INDEPENDENT = 1e-7  # the least share of a feature's norm that must be new


@dataclass(frozen=True, eq=False)
class Spline:
    """The features of an ordered input, close to orthonormal on the values it was fitted to."""

    axis: Axis
    raw: Axis | None
    """Where the axis is logarithmic, the first curve includes the line in the raw values."""
    knots: Floats
    """The two outer knots, then the inner ones from coarse to fine."""
    rotation: Floats
    widths: tuple[int, ...]
    core: tuple[float, float]
    """The range in which the values are plentiful."""

    @classmethod
    def fit(cls, values: Floats) -> Self:
        axis = Axis.fit(values)
        raw = None if axis.knee is None else Axis.affine(values)
        distinct, counts = np.unique(values, return_counts=True)
        places, levels = _knot_places(len(distinct))
        knots = axis(distinct[places])
        grid = np.union1d(places, _ranks(np.linspace(-4, 4, GRID), len(distinct)))
        mass = np.add.reduceat(counts, grid) / len(values)
        powers = _powers(distinct[grid], axis, raw, knots) * np.sqrt(mass)
        levels = [0, *([] if raw is None else [1]), *levels[2:]]
        triangle = np.asarray(np.linalg.qr(powers.T, mode="r"))
        norms = np.linalg.norm(powers[: len(triangle)], axis=1)
        new = np.abs(triangle.diagonal()) > INDEPENDENT * norms
        rank = int(np.cumprod(new).sum())
        rotation = np.linalg.inv(triangle[:rank, :rank]).T[1:]
        widths = np.bincount(np.array(levels[: rank - 1], dtype=np.int64))
        return cls(axis, raw, knots, rotation, tuple(widths[widths > 0].tolist()), _core(values))

    def features(self, values: Floats, level: int) -> Floats:
        start, stop = sum(self.widths[:level]), sum(self.widths[: level + 1])
        powers = _powers(values, self.axis, self.raw, self.knots[: stop + 1])
        return self.rotation[start:stop, : stop + 1] @ powers[: stop + 1]


def _core(values: Floats) -> tuple[float, float]:
    ordered, edge = np.sort(values), int(EDGE_ROWS * np.sqrt(len(values)))
    low, high = ordered[edge], ordered[-1 - edge]
    return (low, high) if low < high else (ordered[0], ordered[-1])


def _ranks(scores: Floats, count: int) -> Ints:
    """Where these normal scores fall among so many sorted values."""
    ranks: Ints = np.rint(ndtr(scores) * (count - 1)).astype(np.int64)
    return ranks


def _knot_places(count: int) -> tuple[Ints, list[int]]:
    """Ranks evenly spaced in normal scores, so that the tails get knots too, and their levels."""
    reach = -ndtri(min(TAIL_ROWS / count, 0.02))
    first, last = _ranks(np.array([-reach, reach]), count).tolist()
    level_of = {first: 0, last: 0}
    for level, intervals in enumerate(INTERVALS, start=1):
        for rank in _ranks(np.linspace(-reach, reach, intervals + 1), count).tolist():
            level_of.setdefault(rank, level)
    return np.array(list(level_of)), list(level_of.values())


def _powers(values: Floats, axis: Axis, raw: Axis | None, knots: Floats) -> Floats:
    """The constant, the lines, and for each inner knot a cubic that is linear in both tails."""
    standard = axis(values)
    lines = [np.ones_like(standard), standard, *([] if raw is None else [raw(values)])]
    if len(knots) <= 2:
        return np.array(lines)
    beyond = np.maximum(np.minimum(standard, knots[1]) - knots[:, None], 0)
    cubes = beyond * beyond * (beyond + 3 * np.maximum(standard - knots[1], 0))
    share = (knots[1] - knots[2:, None]) / (knots[1] - knots[0])
    return np.vstack([*lines, cubes[2:] - share * cubes[0]])


@dataclass(frozen=True, eq=False)
class Indicators:
    """The features of an input whose values have no order. They are all of level 0."""

    states: Floats
    shares: Floats

    @classmethod
    def fit(cls, values: Floats) -> Self:
        states, counts = np.unique(values, return_counts=True)
        rarer = np.arange(len(states)) != counts.argmax()
        return cls(states[rarer, None], counts[rarer, None] / len(values))

    @property
    def widths(self) -> tuple[int, ...]:
        return (len(self.states),) if len(self.states) else ()

    def features(self, values: Floats, level: int) -> Floats:
        centred: Floats = (values == self.states) - self.shares
        return centred / np.sqrt(self.shares * (1 - self.shares))


@dataclass(frozen=True, eq=False)
class Input:
    """A basis at some values. A missing value has the mean of each feature, which is 0."""

    basis: Spline | Indicators
    values: Floats
    window: tuple[float, float] = (-np.inf, np.inf)
    """Outside it the features are held level."""
    _levels: dict[int, Floats] = field(default_factory=dict, init=False)

    @classmethod
    def fit(cls, values: Floats, categorical: bool = False) -> Self:
        seen = values[~np.isnan(values)]
        kind = Indicators if categorical else Spline
        return cls(kind.fit(seen if len(seen) else np.zeros(1)), values)

    def confined(self, rows: Bools) -> Self:
        """A basis for the range in which those rows are plentiful."""
        values = self.values[rows]
        if isinstance(self.basis, Indicators) or len(np.unique(values)) < FEW_DISTINCT:
            return self
        core = _core(values)
        return type(self)(Spline.fit(values.clip(*core)), self.values, core)

    @cached_property
    def bounded(self) -> Self:
        """The same basis, held level outside its core."""
        return replace(self, window=self.basis.core) if isinstance(self.basis, Spline) else self

    def __getitem__(self, level: int) -> Floats:
        if level not in self._levels:
            self._levels[level] = self.basis.features(self.values.clip(*self.window), level)
            self._levels[level][:, np.isnan(self.values)] = 0
        return self._levels[level]


@dataclass(frozen=True, eq=False)
class Design:
    """The inputs of a regression. Features are computed when a term first needs them."""

    inputs: tuple[Input, ...]
    rows: int
    confined: tuple[Input, ...] = ()
    """What stands for the inputs in a term with the contrast. The shape of a difference cannot be
    known where the rows outside the group thin out, so there only a location's line goes on."""

    @classmethod
    def fit(cls, values: Floats, categorical: Collection[int] = ()) -> Self:
        """A basis for each column of `values[row, input]`."""
        columns = enumerate(np.ascontiguousarray(values.T))
        return cls(tuple(Input.fit(each, at in categorical) for at, each in columns), len(values))

    def at(self, values: Floats) -> Self:
        """The same bases at other rows."""
        inputs, confined = (
            tuple(replace(old, values=values[:, at]) for at, old in enumerate(each))
            for each in (self.inputs, self.confined)
        )
        return type(self)(inputs, len(values), confined)

    def take(self, rows: Bools) -> Self:
        return self.at(self.values[rows])

    def select(self, inputs: Iterable[int]) -> Self:
        """These inputs, numbered from 0 again. Computed features are shared."""
        return type(self)(tuple(self.inputs[each] for each in inputs), self.rows)

    def contrasting(self, group: Bools) -> Self:
        """With the group's indicator as a last input, for fitting how the group differs."""
        indicator = Input.fit(group.astype(float), categorical=True)
        confined = (*(each.confined(~group) for each in self.inputs), indicator)
        return type(self)((*self.inputs, indicator), self.rows, confined)

    @property
    def contrast(self) -> int | None:
        """The place of that indicator."""
        return len(self.confined) - 1 if self.confined else None

    @property
    def values(self) -> Floats:
        return np.array([each.values for each in self.inputs]).reshape(-1, self.rows).T

    @cached_property
    def widths(self) -> list[tuple[int, ...]]:
        """The number of features at each level of each input. A constant input has no level."""
        return [each.basis.widths for each in self.inputs]

    def _factors(self, term: Term, bounded: bool) -> Iterator[tuple[Input, int]]:
        contrasted = (self.contrast, 0) in term
        for at, level in term:
            if contrasted and (level or bounded):
                yield self.confined[at], level
            else:
                yield (self.inputs[at].bounded if bounded else self.inputs[at]), level

    def width(self, term: Term) -> int:
        factors = self._factors(term, bounded=False)
        return prod(sum(each.basis.widths[level : level + 1]) for each, level in factors)

    def __getitem__(self, term: Term) -> Floats:
        return self.features(term)

    def features(self, term: Term, bounded: bool = False) -> Floats:
        """`bounded` features do not grow in the tails, so that they are safe to exponentiate."""
        if not term:
            return np.ones((1, self.rows))
        features, *others = (each[level] for each, level in self._factors(term, bounded))
        for other in others:
            features = (features[:, None] * other).reshape(-1, self.rows)
        return features

    def matrix(self, terms: Iterable[Term]) -> Floats:
        return np.concatenate([np.empty((0, self.rows)), *(self[term] for term in terms)])

    def lines(self, inputs: Iterable[int]) -> list[Term]:
        """The terms of level 0 of those inputs that vary."""
        return [((column, 0),) for column in inputs if self.widths[column]]
