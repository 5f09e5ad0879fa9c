"""What is asked: which change of the treatment, and which number of the outcome."""

from dataclasses import dataclass
from math import isfinite

import numpy as np

from kdc.core.arrays import Floats
from kdc.core.errors import InputError
from kdc.core.table import Column, Kind, Table
from kdc.discovery.effects.sample import Contrast
from kdc.io.tables.spelling import Names, number, tidy

Value = str | float | bool
_TRUTHS = ({"0", "false", "no"}, {"1", "true", "yes"})


@dataclass(frozen=True)
class Question:
    treatment: Column
    outcome: Column
    contrast: Contrast
    state: int | None
    """The state of the outcome whose chance is asked for, or None for its mean."""

    def treatments(self, table: Table) -> Floats:
        return _numbers(table, self.treatment)

    def outcomes(self, table: Table) -> Floats:
        if self.state is None:
            return _numbers(table, self.outcome)
        return np.asarray(table.values[:, table.index(self.outcome.name)] == self.state, np.float64)

    @property
    def ordered(self) -> bool:
        """Whether a line through the treatment's values means anything."""
        return len(self.treatment.levels) <= 2 or _numeric(self.treatment)

    def __str__(self) -> str:
        name, outcome = self.treatment.name, self.outcome.name
        measure = f"E({outcome}" if self.state is None else f"P({outcome} = {self._state}"
        if self.contrast is None:
            return f"the slope of {measure} | do {name}), per unit of {name}"
        before, after = (f"{measure} | do {name} = {self._label(at)})" for at in self.contrast)
        return f"{after} - {before}"

    @property
    def _state(self) -> str:
        return self.outcome.levels[self.state or 0]

    def _label(self, value: float) -> str:
        levels = self.treatment.levels
        return levels[_scale(self.treatment).index(value)] if levels else f"{value:g}"


def questions(
    treatment: Column, outcome: Column, before: Value | None, after: Value | None
) -> list[Question]:
    """By default each state of the treatment against its first, or the slope of a numeric one."""
    states: list[int | None] = [None]
    if len(outcome.levels) == 2 and not (_numeric(outcome) and _scale(outcome) != [0, 1]):
        states = [1]
    elif outcome.levels and not _numeric(outcome):
        states = [*range(len(outcome.levels))]
    contrasts = _contrasts(treatment, before, after)
    return [Question(treatment, outcome, each, state) for each in contrasts for state in states]


def _contrasts(treatment: Column, before: Value | None, after: Value | None) -> list[Contrast]:
    start, end = (None if each is None else _value(treatment, each) for each in (before, after))
    if start is not None and start == end:
        raise InputError(f"--from and --to are the same value of {treatment.name}.")
    if scale := _scale(treatment):
        if len(scale) < 2:
            raise InputError(f"{treatment.name} has only one value, {treatment.levels[0]}.")
        start = next(each for each in scale if each != end) if start is None else start
        return [(start, each) for each in scale if each != start and end in (None, each)]
    if start is not None and end is not None:
        return [(start, end)]
    if start is None and end is None:
        return [None]
    raise InputError(f"{treatment.name} is numeric: give both --from and --to, or neither.")


def _value(column: Column, typed: Value) -> float:
    text = tidy(typed)
    if column.levels:
        synonyms = next((each for each in _TRUTHS if text.casefold() in each), set())
        alike = [level for level in column.levels if level.casefold() in synonyms]
        levels = Names(column.levels)
        found = levels.find(text) or levels.find(number(text)) or (alike and alike[0])
        level = found or levels.require(text, f"value of {column.name}:")
        return _scale(column)[column.levels.index(level)]
    if (value := number(text)) is None or not isfinite(value):
        raise InputError(f"{column.name} is numeric, and {text!r} is not a number.")
    return value


def _numeric(column: Column) -> bool:
    labels = [number(level) for level in column.levels]
    return column.kind is not Kind.CATEGORICAL and None not in labels


def _scale(column: Column) -> list[float]:
    """The number that stands for each level: its label if all are numbers, else its position."""
    labels = [number(level) or 0.0 for level in column.levels]
    return labels if _numeric(column) else list(map(float, range(len(labels))))


def _numbers(table: Table, column: Column) -> Floats:
    values = table.values[:, table.index(column.name)]
    return np.array(_scale(column))[values.astype(np.int64)] if column.levels else values
