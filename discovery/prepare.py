"""What is done to a table once, so that no method has to."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from kdc.core.arrays import Bools
from kdc.core.errors import InputError
from kdc.core.knowledge import Constraints, Knowledge, Pair
from kdc.core.table import Table
from kdc.discovery.binding import constrain
from kdc.discovery.relations import redundant_columns
from kdc.io.tables.dataset import Dataset
from kdc.io.tables.spelling import listing

MIN_ROWS = 10  # with fewer, only a correlation above 0.75 is significant at the 1% level
MIN_REGIME_ROWS = 5  # fewer say nothing about a spread
MIN_PAIR_ROWS = 5  # Fisher's z needs more than three
JITTER = 1e-14  # values that differ by this share of their size differ by floating point alone


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    constraints: Constraints
    untestable: tuple[Pair, ...]
    """Pairs that are hardly ever observed together. The constraints allow them no edge."""
    notes: tuple[str, ...]


def prepare(dataset: Dataset, knowledge: Knowledge) -> Prepared:
    dataset = clean(dataset, {name for pair in knowledge.required for name in pair})
    table = dataset.table
    constraints = constrain(knowledge, table.names)
    apart, notes = _missing_cells(table)
    if lost := [f"{a} -> {b}" for a, b in knowledge.required if not {a, b} <= set(table.names)]:
        notes.append(f"Required, but between columns that are not in the graph: {listing(lost)}.")
    untestable = tuple((table.names[a], table.names[b]) for a, b in np.argwhere(np.triu(apart)))
    if untestable:
        constraints = replace(
            constraints,
            allowed=constraints.allowed & (~apart | constraints.required),
            confoundable=constraints.confoundable & ~apart,
        )
        pairs = listing([f"{first} with {second}" for first, second in untestable])
        notes.append(
            f"Untestable, because they are observed together in fewer than {MIN_PAIR_ROWS} rows: "
            f"{pairs}. An edge between them is neither found nor ruled out."
        )
    if len(table.values) <= len(table.names):
        notes.append(
            f"With {len(table.values)} rows for {len(table.names)} variables, no pair can be "
            "tested given all the others. A missing edge is weak evidence."
        )
    return Prepared(dataset, constraints, untestable, (*table.notes, *notes))


def clean(dataset: Dataset, needed: Collection[str] = ()) -> Dataset:
    """Without tiny regimes, and without empty, constant or redundant columns."""
    if (rows := len(dataset.table.values)) < MIN_ROWS:
        raise InputError(
            f"{rows} rows are too few to test anything about {len(dataset.table.names)} "
            f"variables. Discovery needs at least {MIN_ROWS} rows, and does well with hundreds."
            + " If each row is a variable, transpose the table."
            * (len(dataset.header) > 5 * rows)
        )
    dataset = replace(dataset, table=_without_tiny_regimes(dataset.table))
    dataset = _at_least_two(dataset.without(_uninformative(dataset.table)))
    targets = {name for each in dataset.table.experiments for name in each.targets or ()}
    needed = {*needed, *targets, dataset.context or ""}
    return _at_least_two(dataset.without(redundant_columns(dataset.table, needed)))


def _at_least_two(dataset: Dataset) -> Dataset:
    table = dataset.table
    if len(table.names) < 2:
        found = f"only {table.names[0]!r}" if table.names else "none"
        problem = f"Discovery needs two variables that vary, and the data have {found}."
        raise InputError(" ".join([problem, *table.notes]))
    return dataset


def _without_tiny_regimes(table: Table) -> Table:
    sizes = np.bincount(table.regime, minlength=len(table.experiments))
    kept = sizes >= MIN_REGIME_ROWS
    if kept.all():
        return table
    if sizes[kept].sum() < max(MIN_ROWS, sizes.sum() / 2):
        raise InputError(
            f"Most rows lie in regimes of fewer than {MIN_REGIME_ROWS} rows, which are too small "
            "to test. Is the regime column the right one?"
        )
    tiny = [f"{table.experiments[at].label} ({sizes[at]})" for at in np.flatnonzero(~kept)]
    note = f"Left out regimes with fewer than {MIN_REGIME_ROWS} rows to test: {listing(tiny)}."
    renumbered, rest = np.cumsum(kept) - 1, table.take(kept[table.regime])
    has_control = table.control is not None and kept[table.control]
    return replace(
        rest,
        regime=renumbered[rest.regime],
        experiments=tuple(table.experiments[at] for at in np.flatnonzero(kept)),
        control=int(renumbered[table.control]) if has_control else None,
        notes=(*table.notes, note),
    )


def _uninformative(table: Table) -> dict[str, str]:
    glance = table.values[:MIN_ROWS]
    reasons = {}
    for at in np.flatnonzero(~(np.ptp(glance, axis=0) > JITTER * np.abs(glance[0]))):
        cells = table.values[:, at][~np.isnan(table.values[:, at])]
        if len(cells) < MIN_PAIR_ROWS:
            reasons[table.names[at]] = "almost empty" if len(cells) else "empty"
        elif np.ptp(cells) <= JITTER * abs(cells[0]):
            reasons[table.names[at]] = "constant"
    return reasons


def _missing_cells(table: Table) -> tuple[Bools, list[str]]:
    """Which pairs are too seldom observed together, and a note on what is missing."""
    gapped = np.flatnonzero(np.isnan(table.values.sum(axis=0)))
    apart = np.zeros((len(table.names),) * 2, dtype=np.bool_)
    if not gapped.size:
        return apart, []
    present = ~np.isnan(table.values[:, gapped])
    counts = present.astype(np.float32)
    apart[np.ix_(gapped, gapped)] = counts.T @ counts < MIN_PAIR_ROWS
    np.fill_diagonal(apart, False)
    missing, rows = present.size - np.count_nonzero(present), len(present)
    return apart, [
        f"Missing cells: {missing:,} ({missing / table.values.size:.1%}), in "
        f"{listing([table.names[at] for at in gapped])}. {present.all(axis=1).sum():,} rows are "
        f"complete; the method was given all {rows:,}, and takes cells to be missing at random."
    ]
