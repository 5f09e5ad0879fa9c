"""The rows of a table on which a regime's conditional is compared with the control's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.errors import InputError, unknown
from kdc.core.table import Kind, Table
from kdc.geometry.estimated.invariance import (
    LEAST_ROWS,
    Invariance,
    Untestable,
    invariance,
    is_discrete,
)
from kdc.geometry.estimated.splines.basis import Design, Input
from kdc.geometry.estimated.splines.chart import FLEXIBLE, Form, fit_location
from kdc.geometry.estimated.splines.regression import logistic
from kdc.geometry.estimated.splines.selection import Growth, regress

COMPLETE_ENOUGH = 0.8  # with a smaller share of complete rows, irrelevant inputs are left out
COUNT_STATES = 30  # a count with more values than this is as good as continuous


def is_continuous(table: Table, variable: int) -> bool:
    """Whether the variable has a chart."""
    values, kind = table.values[:, variable], table.columns[variable].kind
    seen = values[~np.isnan(values)]
    if kind == Kind.COUNT:
        return len(np.unique(seen)) > COUNT_STATES
    return kind == Kind.REAL and not is_discrete(seen)


def complete(table: Table, rows: Ints, columns: Sequence[int]) -> Bools:
    """Which of these rows have all of these columns."""
    return np.asarray(~np.isnan(table.values[rows[:, None], list(columns)]).any(axis=1))


def regime_index(table: Table, label: str) -> int:
    labels = [experiment.label for experiment in table.experiments]
    if label not in labels:
        raise unknown("regime", label, labels)
    return labels.index(label)


def control_index(table: Table) -> int:
    if table.control is None:
        raise InputError("Residuals compare each regime with a control. Name one with --control.")
    return table.control


@dataclass(frozen=True, eq=False)
class Comparison:
    """One variable and its inputs, on the rows of two regimes where none of them is missing."""

    regime: int
    variable: int
    inputs: tuple[int, ...]
    rows: Ints
    response: Floats
    design: Design
    group: Bools
    """Whether the row is the regime's, not the control's."""
    suspects: tuple[int, ...]
    """The places of the regime's targets among the inputs."""
    categorical: bool

    def take(self, rows: Bools) -> Self:
        if rows.all():
            return self
        kept = {name: getattr(self, name)[rows] for name in ("rows", "response", "group")}
        return replace(self, design=self.design.take(rows), **kept)

    def unsupported(self) -> Bools:
        """Which of the regime's rows look more like the regime than any row of the control does."""
        growth = Growth(finest=1)
        fit = regress(self.design, logistic(self.group), growth, self.design.lines(self.suspects))
        odds = fit.predict(self.design)[0]
        return np.asarray(odds[self.group] > odds[~self.group].max())

    def test(self, form: Form = FLEXIBLE) -> Invariance:
        return invariance(
            self.response, self.design, self.group, self.suspects, self.categorical, form
        )


@dataclass(frozen=True, eq=False)
class Pool:
    """The rows of a regime and of the control. Its comparisons share their spline bases."""

    table: Table
    regime: int
    _inputs: dict[int, Input] = field(default_factory=dict)

    @property
    def rows(self) -> Ints:
        return np.flatnonzero(np.isin(self.table.regime, (self.regime, control_index(self.table))))

    def design(self, columns: Sequence[int]) -> Design:
        rows = self.rows
        for column in set(columns) - set(self._inputs):
            categorical = self.table.columns[column].kind == Kind.CATEGORICAL
            self._inputs[column] = Input.fit(self.table.values[rows, column], categorical)
        return Design(tuple(self._inputs[column] for column in columns), len(rows))

    def compare(self, variable: int, given: Sequence[int]) -> Comparison:
        table, rows, inputs = self.table, self.rows, list(given)
        seen, usable = (complete(table, rows, each) for each in ([variable], [variable, *inputs]))
        if usable.sum() < COMPLETE_ENOUGH * seen.sum():
            inputs = self._relevant(variable, inputs, seen)
            usable = complete(table, rows, [variable, *inputs])
        if usable.sum() < LEAST_ROWS:
            raise Untestable(f"only {usable.sum()} rows have the variable and its predecessors")
        design = self.design(inputs) if usable.all() else self.design(inputs).take(usable)
        rows = rows[usable]
        return Comparison(
            self.regime,
            variable,
            tuple(inputs),
            rows,
            table.values[rows, variable],
            design,
            group=table.regime[rows] == self.regime,
            suspects=tuple(np.flatnonzero(table.targeted[self.regime, inputs]).tolist()),
            categorical=table.columns[variable].kind == Kind.CATEGORICAL,
        )

    def _relevant(self, variable: int, inputs: list[int], seen: Bools) -> list[int]:
        """The targets, and the inputs that predict the variable when blanks are filled with means.

        Filled cells serve only for this choice: given a filled cell, the regime would still be
        informative, and the test would reject.
        """
        design = self.design(inputs).take(seen)
        _, fit = fit_location(self.table.values[self.rows[seen], variable], design)
        targeted = self.table.targeted[self.regime]
        return [each for at, each in enumerate(inputs) if at in fit.inputs or targeted[each]]


def closure_test(table: Table, regime: str, variable: str, given: Sequence[str]) -> Invariance:
    """Test that `variable`, given those variables, has the same law in the regime and the control.

    Raises `Untestable` where the rows cannot tell.
    """
    pool = Pool(table, regime_index(table, regime))
    return pool.compare(table.index(variable), [table.index(name) for name in given]).test()
