"""A table as BRIDGE holds it: rows grouped by regime, and each variable expanded once."""

from copy import copy
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kdc.core.arrays import Bools, Ints
from kdc.core.table import Kind, Table
from kdc.discovery.bridge.gram.basis import expand
from kdc.discovery.bridge.gram.extent import core
from kdc.discovery.bridge.gram.marginals import prefers_logarithms, standardise
from kdc.discovery.bridge.gram.scatter import Scatter, regime_means, scatter_of
from kdc.discovery.bridge.gram.sums import Rows
from kdc.discovery.logarithms import logarithms

TERMS = 8  # for a mechanism: enough for a curve that turns three or four times
COARSE_TERMS = 4  # for the screen and the order, which need only notice a dependence
LEVELS = 12  # the commonest levels of a categorical variable that get a term each
CACHE_BYTES, FEWEST_CACHED = 2**27, 32


class Coarse(NamedTuple):
    """The first few terms of every variable, `terms[starts[v]:starts[v + 1]]`, and their sums.

    A missing value has the mean terms of its regime.
    """

    terms: Rows
    starts: Ints
    outputs: Ints
    """How many of its terms stand for a variable as a response: one, or all of a category's."""
    bounds: Ints
    ones: Rows
    scatter: Scatter
    core: Bools
    """The regimes in the Gram matrix. Of the others only the means count."""
    size: int


class Sample:
    """Variables are numbered in the order of their names, so that of the columns is immaterial."""

    def __init__(self, table: Table) -> None:
        self.columns = np.array(sorted(range(len(table.names)), key=table.names.__getitem__))
        self.names = [table.names[column] for column in self.columns]
        kinds = [table.columns[column].kind for column in self.columns]
        self.nominal = np.array([kind is Kind.CATEGORICAL for kind in kinds])
        self.continuous = np.array([kind in (Kind.REAL, Kind.COUNT) for kind in kinds])
        self.control = table.control

        self.rows = rows = np.argsort(table.regime, kind="stable")
        self.regime = table.regime[rows]
        self.bounds = np.searchsorted(self.regime, np.arange(len(table.experiments) + 1))
        self.spans = [slice(start, stop) for start, stop in pairwise(self.bounds.tolist())]
        self.counts = np.diff(self.bounds)
        self.ones = np.ones(len(rows), dtype=np.float32)
        self.core = core(self.counts, self.control)
        self.size = len(self.core.ones)
        """The rows that a regression reads, with which its scores grow."""
        self.cached = max(CACHE_BYTES // (4 * TERMS * len(rows)), FEWEST_CACHED)
        """For how many variables there is room to keep all the terms."""
        self._scratch = np.empty(0, dtype=np.float32)

        eligible = self.continuous[np.argsort(self.columns)]
        self.logged = prefers_logarithms(table.values.T, eligible, table.regime)[self.columns]
        self.standard = np.empty((len(self.names), len(rows)), dtype=np.float32)
        for variable, column in enumerate(self.columns):
            values = table.values[:, column].take(rows)
            values = logarithms(values) if self.logged[variable] else values
            self.standard[variable] = values if self.nominal[variable] else standardise(values)
        self.incomplete: Bools = np.isnan(self.standard.sum(axis=1))
        self.missing = np.zeros(self.standard.shape, dtype=np.bool_)
        self.missing[self.incomplete] = np.isnan(self.standard[self.incomplete])
        self._expand()

    def _expand(self) -> None:
        self.terms = lru_cache(self.cached)(partial(_terms, self.standard, self.nominal))
        self.coarse = self._coarse()

    def centred(self, regimes: Bools) -> Self:
        """A copy in which each variable has one mean in all its `regimes[regime, variable]`."""
        other = copy(self)
        other.standard = self.standard.copy()
        for variable, (values, own) in enumerate(zip(other.standard, regimes.T, strict=True)):
            means, counts = regime_means(
                np.nan_to_num(values)[None], self.present(variable), self.bounds
            )
            if counts @ own:
                offsets = (means[:, 0] - np.average(means[:, 0], weights=counts * own)) * own
                values -= self.by_row(offsets)
        other._expand()
        return other

    def __len__(self) -> int:
        return len(self.names)

    def by_row(self, by_regime: NDArray[Any]) -> NDArray[Any]:
        """Spread the last axis from regimes to rows."""
        return by_regime.repeat(self.counts, axis=-1)

    def scratch(self, columns: int, rows: int) -> Rows:
        """Room that the next call takes back. Fresh memory would cost more than filling it."""
        if len(self._scratch) < columns * rows:
            self._scratch = np.empty(2 * columns * rows, dtype=np.float32)
        return self._scratch[: columns * rows].reshape(columns, rows)

    def present(self, variable: int) -> Rows:
        """1 in the rows that have the variable, and 0 in the others."""
        return self.ones * ~self.missing[variable] if self.incomplete[variable] else self.ones

    def level(self, variable: int) -> Rows:
        """A copy of the variable's first term, with NaN where it is missing."""
        level: Rows = self.coarse.terms[self.coarse.starts[variable]].copy()
        if self.incomplete[variable]:
            level[self.missing[variable]] = np.nan
        return level

    def _coarse(self) -> Coarse:
        room = np.where(self.nominal, LEVELS, COARSE_TERMS)
        terms, ends = np.empty((room.sum(), len(self.regime)), dtype=np.float32), [0]
        for variable, most in enumerate(room.tolist()):
            own = self.terms(variable)[:most]
            terms[ends[-1] : ends[-1] + len(own)] = own
            ends.append(ends[-1] + len(own))
        terms, starts = terms[: ends[-1]], np.array(ends)
        for variable in self.incomplete.nonzero()[0].tolist():
            own, gaps = terms[starts[variable] : starts[variable + 1]], self.missing[variable]
            own[:, gaps] = regime_means(own, self.present(variable), self.bounds)[0][
                self.regime[gaps]
            ].T
        outputs = np.where(self.nominal, np.diff(starts), 1)
        scatter = scatter_of(self.core.of(terms), self.core.ones, self.core.bounds)
        if not self.core.whole:
            scatter = Scatter(scatter.within, *regime_means(terms, self.ones, self.bounds))
        return Coarse(
            terms, starts, outputs, self.bounds, self.ones, scatter, self.core.regimes, self.size
        )


def _terms(standard: Rows, nominal: Bools, variable: int) -> Rows:
    values = standard[variable]
    terms = _contrasts(values) if nominal[variable] else expand(values, TERMS)
    return terms if len(terms) else np.zeros((1, len(values)), dtype=np.float32)


def _contrasts(codes: Rows) -> Rows:
    """Each level against all the rarer ones, commonest first. These are orthogonal."""
    rest = ~np.isnan(codes)
    levels, counts = np.unique(codes[rest], return_counts=True)
    contrasts = np.empty((min(max(len(levels) - 1, 0), LEVELS), len(codes)), dtype=np.float32)
    for contrast, level in zip(contrasts, levels[np.argsort(-counts, kind="stable")], strict=False):
        own = codes == level
        contrast[:] = own / own.sum() - rest / rest.sum()
        contrast /= np.sqrt(contrast @ contrast / counts.sum())
        rest &= ~own
    return contrasts
