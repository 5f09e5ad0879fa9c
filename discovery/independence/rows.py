"""The rows that can answer a question: test-wise deletion, regime by regime."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from kdc.core.arrays import Ints
from kdc.core.table import Table


class Rows:
    """A table held by variable, with the rows of each regime together."""

    def __init__(self, table: Table) -> None:
        order = np.argsort(table.regime, kind="stable")
        self.values = np.ascontiguousarray(table.values[order].T)
        """`[variable, row]`."""
        self.regime = np.unique(table.regime, return_inverse=True)[1][order]
        """Numbered without gaps."""
        self.regimes = int(self.regime[-1]) + 1
        self.kinds = tuple(column.kind for column in table.columns)
        self._present = ~np.isnan(self.values)
        self.incomplete = frozenset(np.flatnonzero(~self._present.all(axis=1)).tolist())

    def __len__(self) -> int:
        return len(self.regime)

    def complete(self, variables: Iterable[int]) -> Ints | slice:
        """The rows that have all of these variables."""
        if gappy := [variable for variable in variables if variable in self.incomplete]:
            return np.flatnonzero(self._present[gappy].all(axis=0))
        return slice(None)

    def strata(self, rows: Ints | slice) -> list[slice]:
        """Where each regime lies among these rows."""
        bounds = np.searchsorted(self.regime[rows], np.arange(self.regimes + 1))
        return [slice(*ends) for ends in pairwise(bounds.tolist())]
