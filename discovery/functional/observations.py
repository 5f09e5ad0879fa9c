"""A table as these methods hold it: one regime, standardised, and numbered by name."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.errors import InputError
from kdc.core.knowledge import Constraints
from kdc.core.table import Kind, Table
from kdc.discovery.bridge.gram.marginals import prefers_logarithms
from kdc.discovery.bridge.outline.order import arrow_cost
from kdc.discovery.logarithms import logarithms
from kdc.discovery.problem import Problem
from kdc.io.tables.spelling import listing

WILD = 0.005  # a value beyond this quantile by more than the whole range within it counts as blank
TIED = 0.15  # if one value fills this share of the rows, its lump is all the shape there is
FEWEST_ROWS = 10
LEVEL = 0.01  # of the tests of independence, where the user names none


class Observations:
    """Variables are numbered in the order of their names, so the order of columns changes nothing.

    `takes` names the optional settings that the method has a use for. Any other is refused.
    """

    def __init__(self, problem: Problem, takes: Collection[str] = ()) -> None:
        self.settings, self.budget = problem.settings, problem.budget
        self.settings.only(*takes)
        self.notes: list[str] = []
        table, known = self._one_regime(problem.table), problem.constraints
        self.present = set(table.names)
        """The names that are no lags."""
        if self.settings.lags:
            table, known = _lagged(table, known, self.settings.lags)
        self.nodes = table.names
        self.names = sorted(table.names)
        columns = [table.index(name) for name in self.names]
        self.known = known.take(columns)
        self.stated = self.known
        """The user's knowledge. A method may add to `known`, which binds its search."""
        kinds = np.array([table.columns[column].kind for column in columns], dtype=object)
        self.nominal: Bools = kinds == Kind.CATEGORICAL
        self.numeric: Bools = (kinds == Kind.REAL) | (kinds == Kind.COUNT)
        values = np.ascontiguousarray(table.values.T[columns], dtype=np.float64)
        self._take_logarithms(values)
        self.smooth = self.numeric & np.array([_untied(each) for each in values])
        """The variables whose noise has a shape that means something."""
        self._blank_wild_values(values)
        self.values, self.spreads = _standardised(values)
        """`[variable, row]`, NaN where missing; and what each was divided by."""
        self.missing = np.isnan(self.values)
        self.incomplete: Bools = np.asarray(self.missing.any(axis=1))
        self.rows = values.shape[1]
        self.seen: list[int] = (self.rows - self.missing.sum(axis=1)).tolist()
        self.level = self.settings.alpha or LEVEL
        alpha = self.settings.alpha
        self.price = float(chdtri(1, alpha) / 2) if alpha else arrow_cost(self.rows, len(self))
        """What an edge must gain in log-likelihood."""

    def __len__(self) -> int:
        return len(self.names)

    def complete(self, variables: Sequence[int] | Ints) -> Bools | slice:
        """The rows in which none of the variables is missing."""
        gapped = [each for each in variables if self.incomplete[each]]
        return np.asarray(~self.missing[gapped].any(axis=0)) if gapped else slice(None)

    def required(self, effect: int) -> list[int]:
        return list(np.flatnonzero(self.known.required[:, effect]).tolist())

    def listing(self, chosen: Bools) -> str:
        return listing([self.names[each] for each in np.flatnonzero(chosen)])

    def _one_regime(self, table: Table) -> Table:
        if len(table.experiments) == 1:
            return table
        sizes = np.bincount(table.regime, minlength=len(table.experiments))
        usable = table.control is not None and sizes[table.control] >= FEWEST_ROWS
        regime = table.control if usable else sizes.argmax()
        self.notes.append(
            f"This method needs rows from one law, so it used the {sizes[regime]:,} of regime "
            f"{table.experiments[regime or 0].label!r}. The default method uses every regime."
        )
        return table.take(table.regime == regime)

    def _take_logarithms(self, values: Floats) -> None:
        """Skewed noise also makes logarithms likelier, but then they weaken the correlations."""
        chosen = prefers_logarithms(values, self.numeric, np.zeros(values.shape[1], dtype=np.int64))
        if not chosen.any():
            return
        logged = values.copy()
        logged[chosen] = [logarithms(each) for each in values[chosen]]
        if information(logged) >= information(values):
            values[:] = logged
            self.notes.append(f"Modelled on the log scale: {self.listing(chosen)}.")

    def _blank_wild_values(self, values: Floats) -> None:
        """Pulling them in would bend straight relations, in the rows that weigh most."""
        wild = np.zeros_like(values, dtype=np.bool_)
        for variable in np.flatnonzero(self.smooth):
            row = values[variable]
            seen = np.sort(row[~np.isnan(row)])
            if edge := int(WILD * len(seen)):
                low, high = seen[edge], seen[-1 - edge]
                wild[variable] = (row < 2 * low - high) | (row > 2 * high - low)
        if count := np.count_nonzero(wild):
            values[wild] = np.nan
            where = self.listing(np.asarray(wild.any(axis=1)))
            self.notes.append(f"Far outlying cells, treated as missing: {count:,}, in {where}.")


def _standardised(values: Floats) -> tuple[Floats, Floats]:
    seen = np.maximum(np.count_nonzero(~np.isnan(values), axis=1), 1)
    centred = values - (np.nansum(values, axis=1) / seen)[:, None]
    spreads = np.sqrt(np.nansum(centred * centred, axis=1) / seen)
    spreads[spreads == 0] = 1
    return centred / spreads[:, None], spreads


def information(values: Floats) -> float:
    """How much `values[variable, row]` say of one another along lines: twice the nats a row."""
    filled = np.nan_to_num(_standardised(values)[0])
    ridge = np.eye(len(filled)) * (len(filled) / filled.shape[1]) ** 2
    return -float(np.linalg.slogdet(filled @ filled.T / filled.shape[1] + ridge)[1])


def _untied(values: Floats) -> bool:
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return bool(len(counts) > 2 and counts.max() <= max(TIED * counts.sum(), 2))


def _lagged(table: Table, known: Constraints, lags: int) -> tuple[Table, Constraints]:
    """With a column `x[t-1]` and so on for each lag. A forbidden arrow is so at every lag."""
    rows, count = table.values.shape
    if rows - lags < max(FEWEST_ROWS, count * lags):
        raise InputError(f"{rows:,} rows are too few for {lags:,} lags of {count} variables.")
    past = [replace(c, name=f"{c.name}[t-{k}]") for k in range(1, lags + 1) for c in table.columns]
    if taken := [column.name for column in past if column.name in table.names]:
        raise InputError(f"The lags need these names, which columns have: {listing(taken)}.")
    values = np.hstack([table.values[lags - k : rows - k] for k in range(lags + 1)])
    wide = {name: np.pad(matrix, (0, len(past))) for name, matrix in vars(known).items()}
    wide["allowed"][count:, :count] = np.tile(known.allowed | np.eye(count, dtype=bool), (lags, 1))
    wide["precedes"][count:, :count] = True
    columns = (*table.columns, *past)
    lagged = replace(table, columns=columns, values=values, regime=table.regime[lags:])
    return lagged, Constraints(**wide)
