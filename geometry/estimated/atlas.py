"""What every engine gives: the charts of all regimes, and all that is defined from them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kdc.core.arrays import Floats
from kdc.core.errors import InputError
from kdc.core.table import Table
from kdc.geometry.estimated.comparison import (
    Comparison,
    Pool,
    control_index,
    is_continuous,
    regime_index,
)
from kdc.geometry.estimated.coordinates import Coordinates
from kdc.geometry.estimated.delta import Measurement
from kdc.geometry.estimated.invariance import Invariance, Untestable
from kdc.geometry.estimated.splines.chart import FLEXIBLE
from kdc.geometry.estimated.splines.mass import fit_splits, log_mass

Progress = Callable[[str, float | None], bool]
"""Is told the step under way and the share of it that is done, and says whether to stop."""


def unwatched(step: str, done: float | None) -> bool:
    return False


@dataclass(frozen=True)
class Estimate:
    """The residual R(regime, variable), and the test that it is 0."""

    regime: str
    variable: str
    value: float | None = None
    stderr: float | None = None
    p_value: float | None = None
    rows: int = 0
    """Of the regime and the control together."""
    note: str | None = None
    """Why a number is absent."""


class Atlas(ABC):
    """The charts of a table whose columns are in causal order.

    Methods take points as `values[row, variable]` in that order, or as a frame with those columns.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.control = control_index(table)
        self.continuous = [is_continuous(table, each) for each in range(len(table.columns))]

    @abstractmethod
    def coordinates(self, regime: int, variable: int, values: Floats) -> Coordinates:
        """The regime's chart of a continuous variable."""

    @abstractmethod
    def measure(self, comparison: Comparison) -> Measurement:
        """R, on the rows of the comparison."""

    def test(self, comparison: Comparison) -> Invariance:
        return comparison.test()

    def beside(self, regime: int, variable: int, values: Floats) -> tuple[Coordinates, Coordinates]:
        """The control's chart and the regime's, fitted so that their difference is at its best."""
        return (
            self.coordinates(self.control, variable, values),
            self.coordinates(regime, variable, values),
        )

    def has_chart(self, regime: int, variable: int) -> bool:
        """False at a discrete variable, and at one that the regime holds at a point."""
        values = self.table.values[self.table.regime == regime, variable]
        return self.continuous[variable] and len(np.unique(values[~np.isnan(values)])) > 1

    def chart(self, regime: str, values: ArrayLike) -> Floats:
        """Z_e, with a column of NaN for each variable that has no chart."""
        index, points = regime_index(self.table, regime), as_points(values, self.table.names)
        chart = np.full(points.shape, np.nan)
        for variable in range(points.shape[1]):
            if self.has_chart(index, variable):
                chart[:, variable] = self.coordinates(index, variable, points).z
        return chart

    def field(self, regime: str, values: ArrayLike) -> Floats:
        """The components Z_0 - Z_e of the intervention field, or NaN where there is no chart."""
        index, points = regime_index(self.table, regime), as_points(values, self.table.names)
        field = np.full(points.shape, np.nan)
        for variable in range(points.shape[1]):
            if self.has_chart(index, variable) and self.has_chart(self.control, variable):
                control, changed = self.beside(index, variable, points)
                field[:, variable] = control.z - changed.z
        return field

    def log_ratio(self, regime: str, values: ArrayLike) -> Floats:
        """The logarithm of the regime's density over the control's."""
        index, points = regime_index(self.table, regime), as_points(values, self.table.names)
        total = np.zeros(len(points))
        for variable, name in enumerate(self.table.names if index != self.control else ()):
            if not self.continuous[variable]:
                total += self._log_mass_ratio(index, variable, points)
            elif self.has_chart(index, variable) and self.has_chart(self.control, variable):
                control, changed = self.beside(index, variable, points)
                total += changed.log_density - control.log_density
            else:
                raise InputError(f"{regime} has no density ratio: {name} is held at a point.")
        return total

    def _log_mass_ratio(self, regime: int, variable: int, points: Floats) -> Floats:
        comparison = Pool(self.table, regime).compare(variable, range(variable))
        design, inputs = (
            comparison.design.contrasting(comparison.group),
            points[:, comparison.inputs],
        )
        splits = fit_splits(comparison.response, design, FLEXIBLE.growth())
        control, changed = (
            log_mass(splits, points[:, variable], design.at(indicated(inputs, side)))
            for side in (False, True)
        )
        return changed - control

    def residual(self, regime: str, variable: str) -> Estimate:
        index, column = regime_index(self.table, regime), self.table.index(variable)
        if index == self.control:
            raise InputError(f"{regime} is the control. Residuals belong to the other regimes.")
        if self.table.targeted[index, column]:
            raise InputError(f"{variable} is a target of {regime}, so it has no residual there.")
        return self.estimate(Pool(self.table, index), column, range(column))

    def residuals(self) -> Iterator[Estimate]:
        """For each regime but the control, at each variable that it does not target."""
        for regime, targeted in enumerate(self.table.targeted):
            pool = Pool(self.table, regime)
            for variable in np.flatnonzero(~targeted).tolist() if regime != self.control else ():
                yield self.estimate(pool, variable, range(variable))

    def estimate(self, pool: Pool, variable: int, given: Sequence[int]) -> Estimate:
        """`given` are the predecessors, or those of them that the variable can depend on."""
        names = self.table.experiments[pool.regime].label, self.table.names[variable]
        try:
            comparison = pool.compare(variable, given)
            p_value, rows = self.test(comparison).p_value, len(comparison.rows)
        except Untestable as reason:
            return Estimate(*names, note=str(reason))
        if not (self.has_chart(pool.regime, variable) and self.has_chart(self.control, variable)):
            note = "the variable has no density, so the test compares its mass functions"
            return Estimate(*names, p_value=p_value, rows=rows, note=note)
        try:
            return Estimate(*names, *self.measure(comparison), p_value, rows)
        except Untestable as reason:
            return Estimate(*names, p_value=p_value, rows=rows, note=str(reason))


def as_points(values: ArrayLike, names: Sequence[str]) -> Floats:
    """From an array whose columns are in this order, or from a frame that has these columns."""
    if missing := [name for name in names if name not in getattr(values, "columns", names)]:
        raise InputError(f"The points have no column {missing[0]!r}.")
    chosen = values[list(names)] if hasattr(values, "columns") else values  # type: ignore[index]
    points = np.array(chosen, dtype=float, ndmin=2)
    if points.shape[1:] != (len(names),):
        raise InputError(f"Each point needs {len(names)} values: {', '.join(names)}.")
    return points


def indicated(inputs: Floats, in_regime: bool) -> Floats:
    """The inputs of `Design.contrasting`, as if every row were on one side."""
    return np.column_stack([inputs, np.full(len(inputs), float(in_regime))])
