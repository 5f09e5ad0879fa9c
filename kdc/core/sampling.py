"""The interpreter that draws: each wire is a column of floats, with states as their positions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.errors import InputError
from kdc.core.model.diagrams import Diagram, Inverse, Kernel
from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import (
    Apply,
    Call,
    Draw,
    Expression,
    Match,
    Name,
    Number,
    Parameter,
    State,
)
from kdc.core.model.functions import FUNCTIONS
from kdc.core.model.models import Model


def sample(model: Model, rows: int, generator: np.random.Generator) -> dict[str, Floats]:
    """A column for each variable, latent ones too, with parameters at their declared values."""
    with np.errstate(all="ignore"):
        columns = _Sampler(generator, rows).diagram(model.joint, ())
    return {each.name: column for each, column in zip(model.variables, columns, strict=True)}


@dataclass(frozen=True)
class _Sampler:
    """Within a branch of a match, `chosen` are the rows of `columns` that take the branch."""

    generator: np.random.Generator
    rows: int
    columns: Mapping[str, Floats] = field(default_factory=dict)
    chosen: Ints | None = None

    def diagram(self, diagram: Diagram, inputs: Sequence[Floats]) -> list[Floats]:
        wires = list(inputs)
        for box in diagram.boxes:
            read = [wires[wire] for wire in box.inputs]
            if isinstance(box.operation, Inverse):
                raise InputError("A mechanism made with `ran` cannot be sampled.")
            wires.append(self.kernel(box.operation, read))
        return [wires[wire] for wire in diagram.outputs]

    def kernel(self, kernel: Kernel, inputs: Sequence[Floats]) -> Floats:
        if kernel.body is None:
            raise InputError(f"Cannot sample {kernel.name}: its mechanism is left open.")
        inner = replace(self, columns=dict(zip(kernel.inputs, inputs, strict=True)), chosen=None)
        column = inner.column(kernel.body)
        if undefined := self.rows - np.count_nonzero(np.isfinite(column)):
            raise InputError(
                f"Cannot sample {kernel.name}: its mechanism overflows or is undefined "
                f"in {undefined:,} of {self.rows:,} rows."
            )
        return column

    def column(self, expression: Expression) -> Floats:
        value = self.value(expression)
        return value if np.ndim(value) else np.full(self.rows, value)

    def value(self, expression: Expression) -> Any:
        """A column, or one number where all rows agree."""
        match expression:
            case Name(name):
                column = self.columns[name]
                return column if self.chosen is None else column[self.chosen]
            case Number(value):
                return np.float64(value)
            case State():
                return np.float64(expression.position)
            case Parameter(_, _, value):
                return self.value(value)
            case Call(function, arguments):
                return FUNCTIONS[function].numeric(np, *map(self.value, arguments))
            case Draw(family, arguments):
                return self.draw(family, list(map(self.value, arguments)))
            case Match(subject, branches):
                return self.branch(self.column(subject), branches)
            case Apply(diagram, arguments):
                return self.diagram(diagram, list(map(self.column, arguments)))[0]
        raise TypeError(f"{type(expression).__name__} is no part of a mechanism.")

    def draw(self, family: str, arguments: Sequence[Any]) -> Any:
        if any(np.isnan(np.min(each, initial=0)) for each in arguments):
            return np.where(np.isnan(sum(arguments)), np.nan, 0)  # Bernoulli would hide the NaN
        try:
            return FAMILIES[family].sample(self.generator, self.rows, *arguments)
        except (ValueError, OverflowError):  # arguments past the range that NumPy can draw from
            return np.nan

    def branch(self, subject: Floats, branches: Sequence[Expression]) -> Floats:
        """Each branch is computed only on its own rows, where it is sure to be defined."""
        result = np.full(self.rows, np.nan)
        for position, branch in enumerate(branches):
            rows = np.flatnonzero(subject == position)
            if rows.size:
                chosen = rows if self.chosen is None else self.chosen[rows]
                result[rows] = replace(self, rows=rows.size, chosen=chosen).value(branch)
        return result
