"""How each column stands in a spec: its type, its scale, and the terms for its children."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy.stats import skew

from kdc.api.fitting.terms import computed, plus, rounded
from kdc.core.arrays import Floats
from kdc.core.graph.mixed import MixedGraph
from kdc.core.model.expressions import Draw, Expression, Name, Number, State, call
from kdc.core.model.spaces import BOOL, COUNT, POSITIVE, REAL, Finite, Space
from kdc.core.table import Column, Kind, Table
from kdc.discovery.regression import linear_residuals
from kdc.dsl.check.spaces import spelt_out

CLEAR_SKEW = 1.0  # below this, logarithms change a fit little and make it harder to read
KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # the quantiles at which a curve may bend
WIDTHS = (1.0, 0.4)  # of a bend, in standard deviations
WIDE = 3.0  # a step this wide is nearly straight over the data
FAR = 10  # standard deviations from 0, past which a column is centred to keep its digits


@dataclass(frozen=True, eq=False)
class Scale:
    """With an `offset`, the column is modelled as log(column + offset)."""

    column: Column
    cells: Floats
    offset: Number | None = None

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def space(self) -> Space:
        if tuple(map(str.lower, self.column.levels)) == BOOL.states:
            return BOOL
        if self.column.levels:
            return Finite(spelt_out(self.column.levels), self.column.levels)
        if self.column.kind == Kind.COUNT and np.nanmin(self.cells) >= 0:
            return COUNT
        return POSITIVE if self.offset and not self.offset.value else REAL

    @property
    def is_flag(self) -> bool:
        """Whether its values are those of a Bernoulli draw."""
        return self.space == BOOL or self.column.levels == ("0", "1")

    @property
    def straight(self) -> Expression:
        """The variable on the scale on which it is modelled."""
        return call("log", plus(Name(self.name), self.offset)) if self.offset else Name(self.name)

    def values(self, term: Expression | None = None) -> Floats:
        return computed(term or self.straight, {self.name: self.cells})

    def restored(self, value: Expression) -> Expression:
        """From the modelled scale back to that of the data."""
        offset = self.offset.value if self.offset else Fraction(0)
        if self.offset and isinstance(value, Draw) and value.family == "Normal":
            value = Draw("LogNormal", value.arguments)
        elif self.offset:
            value = call("exp", value)
        if self.space == COUNT:
            return call("floor", call("max", 0, plus(value, Number(Fraction(1, 2) - offset))))
        return call("max", 0, value - offset) if offset else value

    def lines(self, logarithmic: bool) -> list[Expression]:
        """The terms that every child has. One that is not logged itself reads the plain value."""
        if self.is_flag:
            return [Name(self.name)]
        if isinstance(self.space, Finite):
            states = (State(self.space, level) for level in self.space.states[1:])
            return [call("==", Name(self.name), state) for state in states]
        term = self.straight if logarithmic else Name(self.name)
        centre, spread = self._moments(term)
        return [plus(term, rounded(-centre, spread)) if abs(centre) > FAR * spread else term]

    @cached_property
    def curves(self) -> list[Expression]:
        """Steps and bends. They level off or go straight, so they are tame outside the data."""
        if isinstance(self.space, Finite):
            return []
        knots = np.unique(np.nanquantile(self.values(), KNOTS))
        arguments = [self._measured(knot, width) for knot in knots for width in WIDTHS]
        return [call(shape, each) for each in arguments for shape in ("tanh", "softplus")]

    @cached_property
    def factors(self) -> list[Expression]:
        """What stands for the variable in a product. It is bounded, or chains would explode."""
        if isinstance(self.space, Finite):
            return self.lines(False)
        return [self._step(WIDE)]

    @cached_property
    def spreads(self) -> list[Expression]:
        """Bounded terms, for the logarithm of a child's variance."""
        if isinstance(self.space, Finite):
            return self.factors
        return [self._step(1), self._step(1) ** 2]

    def _step(self, width: float) -> Expression:
        return call("tanh", self._measured(self._moments(self.straight)[0], width))

    def _moments(self, term: Expression) -> tuple[float, float]:
        values = self.values(term)
        return float(np.nanmean(values)), float(np.nanstd(values)) or 1.0

    def _measured(self, origin: float, width: float) -> Expression:
        spread = self._moments(self.straight)[1]
        moved = plus(self.straight, rounded(-origin, spread, digits=2))
        unit = rounded(width * spread, digits=2)
        return moved if unit.value == 1 else moved / unit


def scales_of(table: Table, graph: MixedGraph) -> Mapping[str, Scale]:
    """A skewed, nonnegative column is logged if its parents then explain it better."""
    scales: dict[str, Scale] = {}
    for name in graph.order:
        cells = table.values[:, table.index(name)]
        scale = scales[name] = Scale(table.columns[table.index(name)], cells)
        seen = cells[~np.isnan(cells)]
        if not scale.column.levels and seen.min() >= 0 and skew(seen) > CLEAR_SKEW:
            offset = rounded(0 if seen.min() > 0 else _offset(seen), digits=1)
            parents = [scales[parent] for parent in graph.ordered(graph.parents(name))]
            options = scale, replace(scale, offset=offset)
            scales[name] = min(options, key=lambda each: _misfit(each, parents))
    return scales


def _offset(cells: Floats) -> float:
    """What to add to a column with zeros, so that its logarithm is as symmetric as may be."""
    options = np.quantile(cells[cells > 0], [0, 0.01, 0.05, 0.25, 0.5, 0.75])
    return float(min(options, key=lambda offset: abs(skew(np.log(cells + offset)))))


def _misfit(scale: Scale, parents: Sequence[Scale]) -> float:
    """Minus the log-likelihood of a line with normal noise, for each row on the data's scale."""
    logged = scale.offset is not None
    inputs = [each.values(term) for each in parents for term in each.lines(logged)]
    rows = np.column_stack([scale.values(), *inputs])
    rows = rows[~np.isnan(rows).any(axis=1)]
    if len(rows) <= rows.shape[1]:
        return float(logged)
    centred = rows - rows.mean(axis=0)
    noise = linear_residuals(centred[:, 0], centred[:, 1:]).std()
    return float(np.log(noise + np.finfo(float).tiny) + logged * rows[:, 0].mean())
