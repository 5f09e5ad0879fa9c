"""Measurements of the same variables under one or more regimes, coded as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.errors import unknown


class Kind(StrEnum):
    """What a column's numbers mean. The last three are coded 0, 1, ... in the order of levels."""

    REAL = "real"
    COUNT = "count"
    BINARY = "binary"
    ORDINAL = "ordinal"
    CATEGORICAL = "categorical"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind = Kind.REAL
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Experiment:
    """A regime as the data know it. `targets` is None where nobody said, and () for the control."""

    label: str
    targets: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """`values[row, column]`, NaN where missing; `experiments[regime[row]]` is the row's regime.

    `control` is the index of the observational regime, or None if there is none. `notes` say what
    was done to the user's data on the way here.
    """

    columns: tuple[Column, ...]
    values: Floats
    regime: Ints
    experiments: tuple[Experiment, ...]
    control: int | None = 0
    notes: tuple[str, ...] = ()

    @classmethod
    def observational(cls, names: Sequence[str], values: Floats) -> Self:
        """Real columns, all in the control regime."""
        regime = np.zeros(len(values), dtype=np.int64)
        return cls(tuple(map(Column, names)), values, regime, (Experiment("obs", ()),))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def index(self, name: str) -> int:
        if name not in self._positions:
            raise unknown("variable", name, self.names)
        return self._positions[name]

    @cached_property
    def targeted(self) -> Bools:
        """`targeted[regime, column]`: whether the regime is declared to target the column."""
        hits = np.zeros((len(self.experiments), len(self.columns)), dtype=np.bool_)
        for regime, experiment in enumerate(self.experiments):
            hits[regime, [self.index(name) for name in experiment.targets or ()]] = True
        return hits

    def take(self, rows: Ints | Bools) -> Self:
        """These rows. Regimes keep their indices, so some may become empty."""
        return replace(self, values=self.values[rows], regime=self.regime[rows])

    def select(self, names: Sequence[str]) -> Self:
        """These columns, in this order. Targets among the others are forgotten."""
        positions, kept = [self.index(name) for name in names], set(names)
        experiments = tuple(
            replace(each, targets=each.targets and tuple(t for t in each.targets if t in kept))
            for each in self.experiments
        )
        columns = tuple(self.columns[position] for position in positions)
        return replace(
            self, columns=columns, values=self.values[:, positions], experiments=experiments
        )
