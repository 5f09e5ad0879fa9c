"""A table as BRIDGE holds it: rows grouped by regime, and each variable expanded once."""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kdc.core.arrays import Ints
from kdc.core.table import Kind, Table
from kdc.discovery.bridge.basis import Rows, expand
from kdc.discovery.bridge.marginals import prefers_logarithms, standardise
from kdc.discovery.bridge.scatter import Scatter
from kdc.discovery.logarithms import logarithms

TERMS = 8  # for a mechanism: enough for a curve that turns three or four times
COARSE_TERMS = 4  # for the screen and the order, which need only notice a dependence
LEVELS = 12  # the commonest levels of a categorical variable that get a term each
CACHE_BYTES = 2**28


class Sample:
    """Variables are numbered in the order of their names, so the order of columns changes nothing.

    A variable's first `outputs[variable]` terms stand for it as a response: one for a number, and
    all of them for a category.
    """

    def __init__(self, table: Table) -> None:
        self.columns = np.array(sorted(range(len(table.names)), key=table.names.__getitem__))
        self.names = [table.names[column] for column in self.columns]
        kinds = np.array([table.columns[column].kind for column in self.columns], dtype=object)
        self.nominal = kinds == Kind.CATEGORICAL
        self.continuous = (kinds == Kind.REAL) | (kinds == Kind.COUNT)
        self.control = table.control

        self.rows = rows = np.argsort(table.regime, kind="stable")
        self.regime = table.regime[rows]
        self.bounds = np.searchsorted(self.regime, np.arange(len(table.experiments) + 1))
        self.spans = [slice(start, stop) for start, stop in pairwise(self.bounds.tolist())]
        self.counts = np.diff(self.bounds).astype(np.float64)

        logged = prefers_logarithms(
            table.values.T, self.continuous[np.argsort(self.columns)], table.regime
        )
        self.logged = logged[self.columns]
        self.standard = np.empty((len(self.names), len(rows)), dtype=np.float32)
        for variable, column in enumerate(self.columns):
            values = table.values[:, column].take(rows)
            if not self.nominal[variable]:
                values = standardise(logarithms(values) if logged[column] else values)
            self.standard[variable] = values
        self.missing = np.isnan(self.standard)
        self.incomplete = self.missing.any(axis=1)

        self.terms = lru_cache(max(CACHE_BYTES // (4 * TERMS * len(rows)), 1))(self._terms)
        self.coarse, self.starts = self._coarse()
        self.outputs = np.where(self.nominal, np.diff(self.starts), 1)
        self.blocks = [np.arange(start, stop) for start, stop in pairwise(self.starts)]
        self.scatter = Scatter.of(self.coarse, self.bounds, np.ones(len(rows), np.float32))

    def __len__(self) -> int:
        return len(self.names)

    def by_row(self, by_regime: NDArray[Any]) -> NDArray[Any]:
        """Spread the last axis from regimes to rows."""
        return np.repeat(by_regime, np.diff(self.bounds), axis=-1)

    def _terms(self, variable: int) -> Rows:
        values = self.standard[variable]
        terms = _contrasts(values) if self.nominal[variable] else expand(values, TERMS)
        return terms if len(terms) else np.zeros((1, len(values)), dtype=np.float32)

    def _coarse(self) -> tuple[Rows, Ints]:
        room = np.where(self.nominal, LEVELS, COARSE_TERMS)
        coarse, starts = np.empty((room.sum(), len(self.regime)), dtype=np.float32), [0]
        for variable, most in enumerate(room):
            terms = self.terms(variable)[:most]
            coarse[starts[-1] : starts[-1] + len(terms)] = terms
            starts.append(starts[-1] + len(terms))
        return coarse[: starts[-1]], np.array(starts)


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
