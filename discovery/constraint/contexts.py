"""Where rows come from: regimes, domains or times, as variables that nothing causes."""

from dataclasses import dataclass, replace
from math import isqrt

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.errors import InputError
from kdc.core.table import Column, Kind, Table
from kdc.discovery.independence.scale import NUMERIC, mid_ranks

DOMAIN_ROWS = 30  # numbers that repeat this often, on average, label domains; others are times
LEAST_DOMAIN_ROWS = 6  # on average; fewer leave no row for a conditional test


@dataclass(frozen=True, eq=False)
class Context:
    """`values[row]` is a label, or a time from 0 to 1; NaN in the rows it says nothing about."""

    name: str
    values: Floats
    timed: bool = False
    targets: tuple[str, ...] | None = None

    def joined(self, table: Table) -> Table:
        """The rows that it speaks of, with itself as the last column."""
        column = Column(self.name, Kind.REAL if self.timed else Kind.CATEGORICAL)
        rows = np.flatnonzero(~np.isnan(self.values))
        values = np.vstack([table.values.T.take(rows, axis=1), self.values[rows]]).T
        columns = (*table.columns, column)
        return replace(table, columns=columns, values=values, regime=table.regime[rows])


@dataclass(frozen=True, eq=False)
class Domains:
    """Groups of rows in which every mechanism is taken to stand still, but for a drift in level."""

    context: Context
    group: Ints
    positions: tuple[str | float, ...]
    """The label of each group, or the middle of its window of time."""


def regime_contexts(table: Table) -> list[Context]:
    """One for each regime, which sets it against the control, or else against the largest."""
    sizes = np.bincount(table.regime, minlength=len(table.experiments))
    base = table.control if table.control is not None and sizes[table.control] else sizes.argmax()
    contexts, shared = [], table.experiments[base].targets
    for regime, experiment in enumerate(table.experiments):
        if regime != base and sizes[regime]:
            values = np.select([table.regime == base, table.regime == regime], [0, 1], np.nan)
            targets = None if shared != () else experiment.targets
            contexts.append(Context(experiment.label, values, targets=targets))
    return contexts


def regime_domains(table: Table) -> Domains:
    occurring, group = np.unique(table.regime, return_inverse=True)
    labels = tuple(table.experiments[regime].label for regime in occurring)
    return Domains(Context("regime", group.astype(float)), group, labels)


def column_domains(column: Column, values: Floats) -> Domains:
    """Of a column without missing cells. Times are cut into windows of about equal size."""
    distinct, group = np.unique(values, return_inverse=True)
    repeats = len(values) / len(distinct)
    if column.kind in NUMERIC and repeats < DOMAIN_ROWS:
        times = mid_ranks(values)
        windows = max(min(isqrt(len(values)) * 2 // 3, len(values) // DOMAIN_ROWS), 2)
        group = np.unique((times * windows).astype(int), return_inverse=True)[1]
        middles = np.bincount(group, values) / np.bincount(group)
        return Domains(Context(column.name, times, timed=True), group, tuple(middles.tolist()))
    if repeats < LEAST_DOMAIN_ROWS:
        raise InputError(
            f"The context {column.name!r} has {len(distinct):,} labels for {len(values):,} rows, "
            f"and a domain needs about {DOMAIN_ROWS} rows. For a time index, give numbers or dates."
        )
    labels = [column.levels[int(code)] if column.levels else code for code in distinct.tolist()]
    return Domains(Context(column.name, group.astype(float)), group, tuple(labels))


def within(table: Table, domains: Domains) -> Table:
    """The table with a regime for each domain of each regime, and no drift inside a window."""
    group = np.unique(table.regime * len(domains.positions) + domains.group, return_inverse=True)[1]
    values = table.values.T.copy()
    for row, column in zip(values, table.columns, strict=True):
        if domains.context.timed and column.kind in NUMERIC:
            seen = ~np.isnan(row)
            row[seen] -= _drift(row[seen], domains.context.values[seen], group[seen])
    return replace(table, values=values.T, regime=group)


def _drift(values: Floats, times: Floats, group: Ints) -> Floats:
    since = times - (np.bincount(group, times) / np.maximum(np.bincount(group), 1))[group]
    spread = np.bincount(group, since * since)
    slope = np.bincount(group, since * values) / np.where(
        spread > np.finfo(float).eps, spread, np.inf
    )
    return np.asarray(slope[group] * since)
