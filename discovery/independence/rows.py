"""The rows that can answer a question: test-wise deletion, regime by regime."""

from collections.abc import Iterable
from functools import reduce
from itertools import pairwise

import numpy as np

from kdc.core.arrays import Ints
from kdc.core.table import Table


class Rows:
    """A table held by variable, with the rows of each regime together."""

    def __init__(self, table: Table) -> None:
        if (table.regime[1:] < table.regime[:-1]).any():
            table = table.take(np.argsort(table.regime, kind="stable"))
        self.values = np.ascontiguousarray(table.values.T)
        """`[variable, row]`."""
        self.regime = (np.cumsum(np.bincount(table.regime) > 0) - 1)[table.regime]
        """Numbered without gaps."""
        self.regimes = int(self.regime[-1]) + 1
        self.kinds = tuple(column.kind for column in table.columns)
        self.incomplete = frozenset(np.flatnonzero(np.isnan(self.values.sum(axis=1))).tolist())
        self._present = {variable: ~np.isnan(self.values[variable]) for variable in self.incomplete}

    def __len__(self) -> int:
        return len(self.regime)

    def complete(self, variables: Iterable[int]) -> Ints | slice:
        """The rows that have all of these variables."""
        if gappy := self.incomplete.intersection(variables):
            return np.flatnonzero(reduce(np.logical_and, (self._present[each] for each in gappy)))
        return slice(None)

    def strata(self, rows: Ints | slice) -> list[slice]:
        """Where each regime lies among these rows."""
        if self.regimes == 1:
            return [slice(0, len(self if isinstance(rows, slice) else rows))]
        bounds = np.searchsorted(self.regime[rows], np.arange(self.regimes + 1))
        return [slice(*ends) for ends in pairwise(bounds.tolist())]
