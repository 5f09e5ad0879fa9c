"""Data in the terms of a spec or a result: its names, its order of states, its regimes."""

from dataclasses import replace

import numpy as np

from kdc.api.structure import Structure
from kdc.core.errors import InputError
from kdc.core.model.models import Model
from kdc.core.model.regimes import Regime
from kdc.core.model.spaces import Finite
from kdc.core.table import Experiment, Kind, Table
from kdc.io.tables.dataset import read_dataset
from kdc.io.tables.options import Data, DataOptions
from kdc.io.tables.spelling import Names, listing


def matched(data: Data, known: Structure, reading: DataOptions) -> Table:
    """Regimes whose targets the data do not give take those that were written or learned."""
    table, nodes = _typed(data, known.model, reading), Names(known.nodes)
    spelling = {name: nodes.find(name) or name for name in table.names}
    spelling |= {name: name for name, node in spelling.items() if node in spelling}
    if set(known.nodes).isdisjoint(spelling.values()):
        raise InputError(
            f"The data have the columns {listing(table.names)}, and none is a variable of the "
            f"graph: {listing(known.nodes)}. --rename OLD=NEW matches them up."
        )

    def experiment(each: Experiment) -> Experiment:
        if each.targets is not None:
            return replace(each, targets=tuple(map(spelling.__getitem__, each.targets)))
        regime = written(known.model, each.label)
        learned = known.result.targets.get(each.label) if known.result else None
        return replace(each, targets=regime.targets if regime else learned)

    columns = tuple(replace(column, name=spelling[column.name]) for column in table.columns)
    table = replace(table, columns=columns, experiments=tuple(map(experiment, table.experiments)))
    return _in_declared_order(table, known.model) if known.model else table


def unmeasured(table: Table, known: Structure) -> tuple[list[str], tuple[str, ...]]:
    """The variables of the graph that the data lack, and a note on them."""
    filled = {table.names[at] for at in np.flatnonzero(~np.isnan(table.values).all(axis=0))}
    if not (absent := [node for node in known.nodes if node not in filled]):
        return [], ()
    if not known.single:
        raise InputError(f"The data lack variables of the result: {listing(absent)}.")
    return absent, (f"Variables that the data lack count as hidden: {listing(absent)}.",)


def written(model: Model | None, label: str) -> Regime | None:
    """The model's regime of this name."""
    regimes = {regime.name: regime for regime in (model.regimes if model else ())}
    return regimes.get(Names(list(regimes)).find(label) or "")


def _typed(data: Data, model: Model | None, reading: DataOptions) -> Table:
    """A variable of a finite space is no quantity, even where numbers stand for its states."""
    dataset = read_dataset(data, reading)
    variables = model.variables if model and not isinstance(data, Table) else ()
    finite = Names([each.name for each in variables if isinstance(each.space, Finite)])
    given = reading.get("types") or {}
    unlabelled = [*dataset.set_aside, *(c.name for c in dataset.table.columns if not c.levels)]
    chosen = Names(list(given))
    types = {n: Kind.CATEGORICAL for n in unlabelled if finite.find(n) and not chosen.find(n)}
    return (
        read_dataset(data, reading | {"types": {**given, **types}}).table
        if types
        else dataset.table
    )


def _in_declared_order(table: Table, model: Model) -> Table:
    columns, values = list(table.columns), table.values.copy()
    for at, column in enumerate(columns):
        space = model.variable(column.name).space if column.name in model.visible else None
        if isinstance(space, Finite) and column.levels and set(column.levels) <= set(space.states):
            levels = tuple(state for state in space.states if state in column.levels)
            seen, codes = ~np.isnan(values[:, at]), np.array([*map(levels.index, column.levels)])
            values[seen, at] = codes[values[seen, at].astype(np.int64)]
            columns[at] = replace(column, levels=levels)
    return replace(table, columns=tuple(columns), values=values)
