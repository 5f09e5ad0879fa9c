"""Reading a table: pick the columns, code them, and sort the rows into regimes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kdc.core.arrays import Bools, Ints
from kdc.core.errors import InputError, suggestion
from kdc.core.table import Column, Experiment, Kind, Table
from kdc.io.tables import limits, regimes
from kdc.io.tables.columns import Coder
from kdc.io.tables.kinds import NotAVariable
from kdc.io.tables.options import Data, DataOptions
from kdc.io.tables.sources import REGIME, Source, open_source, with_column
from kdc.io.tables.spelling import Names, listing, several, tidy


@dataclass(frozen=True)
class Dataset:
    """A table, and what became of the columns that are not in it."""

    table: Table
    header: tuple[str, ...]
    """Every column of the source."""
    set_aside: Mapping[str, str]
    """Why each column that the user did not drop is not in the table."""
    context: str | None = None

    def noting(self, notes: Sequence[str]) -> "Dataset":
        return replace(self, table=replace(self.table, notes=(*self.table.notes, *notes)))

    def without(self, reasons: Mapping[str, str]) -> "Dataset":
        """With these columns set aside too."""
        if not reasons:
            return self
        kept = [name for name in self.table.names if name not in reasons]
        table = replace(
            self.table.select(kept),
            experiments=_seen_through(self.table.experiments, kept),
            notes=(*self.table.notes, *_aside_notes(reasons)),
        )
        return replace(self, table=table, set_aside={**self.set_aside, **reasons})


def read_dataset(data: Data, options: DataOptions) -> Dataset:
    if odd := sorted(options.keys() - DataOptions.__optional_keys__):
        hint = suggestion(odd[0], DataOptions.__annotations__)
        raise TypeError(f"unexpected keyword argument {odd[0]!r}. {hint}")
    if isinstance(data, Table):
        if used := [name for name, value in options.items() if value and name != "context"]:
            raise InputError(f"A Table has been read already, so {used[0]} cannot apply to it.")
        return Dataset(data, data.names, {}, _special_columns(Names(data.names), options)[1])
    source = _renamed(open_source(data, options), options.get("rename") or {})
    if isinstance(given := options.get("regime"), Collection) and not isinstance(given, str):
        source, options = with_column(source, REGIME, given), {**options, "regime": REGIME}
    if isinstance(given := options.get("context"), Collection) and not isinstance(given, str):
        source, options = with_column(source, "context", given), {**options, "context": "context"}
    header = Names(source.names)
    regime, context = _special_columns(header, options)
    chosen = _chosen(source, header, options, regime, context)
    types = {header.require(name, "column"): t for name, t in (options.get("types") or {}).items()}
    marks = frozenset(several(options.get("missing")))
    coder = Coder(source.origin, source.row_word, source.decimal, marks, header)

    values = np.empty((source.rows, len(chosen)), order="F")
    columns, set_aside, labels = list[Column](), dict[str, str](), None
    positions = [at for at, name in enumerate(source.names) if name in chosen or name == regime]
    read = (cells for batch in source.read(positions) for _, cells in batch.items())
    for at, cells in zip(positions, read, strict=True):
        if (name := source.names[at]) == regime:
            labels = cells
            continue
        try:
            column, coded = coder.code(name, cells, types.get(name), name == context)
        except NotAVariable as reason:
            set_aside[name] = f"{reason} (--type keeps it)"
        else:
            values[:, len(columns)] = coded
            columns.append(column)
    if not columns:
        raise InputError(" ".join([f"{source.origin} has no variables.", *_aside_notes(set_aside)]))

    notes = (*source.notes, *_aside_notes(set_aside), *_kind_notes(columns))
    unlabelled = Table.observational([column.name for column in columns], values[:, : len(columns)])
    table = replace(unlabelled, columns=tuple(columns), notes=notes)
    filled = _filled_rows(table)
    if not filled.all():
        table, labels = table.take(filled), None if labels is None else labels[filled]
    table = _with_regimes(table, source, coder, regime, labels, options)
    return Dataset(table, tuple(source.names), set_aside, context)


def _renamed(source: Source, changes: Mapping[str, str]) -> Source:
    if not changes:
        return source
    header = Names(source.names)
    new = {header.require(old, "column"): tidy(name) for old, name in changes.items()}
    names = [new.get(name, name) for name in source.names]
    if twice := [name for name in new.values() if names.count(name) > 1]:
        raise InputError(f"Renaming would give two columns the name {twice[0]!r}.")
    annotations = frozenset(new.get(name, name) for name in source.annotations)
    return replace(source, names=names, annotations=annotations)


def _special_columns(header: Names, options: DataOptions) -> tuple[str | None, str | None]:
    """The regime column and the context column. A column that is the context is only that."""
    regime, context = options.get("regime"), options.get("context")
    regime = header.find(REGIME) if regime is None else header.require(regime, "regime column")
    context = None if context is None else header.require(context, "context column")
    dropped = {header.find(name) for name in several(options.get("drop"))}
    return None if regime == context or regime in dropped else regime, context


def _chosen(
    source: Source, header: Names, options: DataOptions, regime: str | None, context: str | None
) -> set[str]:
    picked = {header.require(name, "column") for name in several(options.get("columns"))}
    chosen = picked or set(source.names) - source.annotations
    chosen -= {regime, *(header.require(name, "column") for name in several(options.get("drop")))}
    chosen |= {context} if context else set()
    if not source.rows:
        raise InputError(f"{source.origin} has no rows.")
    limits.check_variables(source.origin, len(chosen))
    limits.check_cells(source.origin, source.rows, len(chosen))
    return chosen


def _filled_rows(table: Table) -> Bools:
    empty = np.isnan(table.values[:, 0])
    for column in table.values.T[1:]:
        if not empty.any():
            break
        empty &= np.isnan(column)
    return ~empty


def _with_regimes(
    table: Table,
    source: Source,
    coder: Coder,
    column: str | None,
    cells: pd.Series | None,
    options: DataOptions,
) -> Table:
    targets = source.targets if options.get("targets") is None else options["targets"]
    stated = None if targets is None else regimes.declarations(targets, options)
    if column is None or cells is None:
        if stated or options.get("control") is not None:
            raise InputError(
                f"{source.origin} has no column named {REGIME!r}. "
                "Name the column of regime labels with --regime."
            )
        return replace(table, notes=(*table.notes, *_regime_hints(table, options)))
    codes, labels = _regime_labels(coder, column, cells)
    variables = Names([name for name in source.names if name != column])
    found, control, notes = regimes.experiments(labels, variables, stated, options.get("control"))
    order = sorted(range(len(labels)), key=lambda at: (labels[at] != control, labels[at]))
    return replace(
        table,
        regime=np.argsort(order)[codes],
        experiments=_seen_through([found[at] for at in order], table.names),
        control=None if control is None else 0,
        notes=(*table.notes, *notes),
    )


def _regime_hints(table: Table, options: DataOptions) -> list[str]:
    return [
        f"{column.name} was read as a variable. If it labels experiments, name it with --regime."
        for column in table.columns
        if any(level.casefold() in regimes.CONTROL_LABELS for level in column.levels)
        and column.name != options.get("context")
    ]


def _regime_labels(coder: Coder, column: str, cells: pd.Series) -> tuple[Ints, list[str]]:
    codes, labels = coder.labels(column, cells)
    if codes.min(initial=0) < 0:
        place = coder.place(column, cells, codes.argmin())
        raise InputError(f"{place}: the row has no regime label. Label observational rows 'obs'.")
    if len(labels) > limits.MAX_REGIMES:
        raise InputError(
            f"Column {column!r} has {len(labels):,} labels, past the limit of "
            f"{limits.MAX_REGIMES:,} regimes."
        )
    return codes, labels


def _seen_through(
    experiments: Sequence[Experiment], names: Sequence[str]
) -> tuple[Experiment, ...]:
    """A regime whose targets are all left out still changes something: its targets are unknown."""
    kept = set(names)
    return tuple(
        Experiment(each.label, tuple(name for name in each.targets if name in kept) or None)
        if each.targets and not kept.issuperset(each.targets)
        else each
        for each in experiments
    )


def _aside_notes(reasons: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        by_reason.setdefault(reason, []).append(name)
    return [f"Set aside {listing(names)}: {reason}." for reason, names in by_reason.items()]


def _kind_notes(columns: Sequence[Column]) -> list[str]:
    kinds = [
        f"{kind} {listing(names)}"
        for kind in Kind
        if kind is not Kind.REAL and (names := [c.name for c in columns if c.kind is kind])
    ]
    return [f"Read as {'; '.join(kinds)}."] if kinds else []
