"""An expression together with its type."""

from typing import NamedTuple

from kdc.core.model.expressions import Expression, Number, State
from kdc.core.model.spaces import Finite, Space
from kdc.dsl.check.constants import numerals, state_numbers


class Term(NamedTuple):
    """Without a space it is a number. The ranges of numbers are a later pass's concern."""

    expression: Expression
    space: Finite | None = None


def finite_part(space: Space | None) -> Finite | None:
    return space if isinstance(space, Finite) else None


def named_states(space: Finite | None) -> Finite | None:
    """The space, unless its states can stand as numbers."""
    return space if space and not numerals(space) else None


def as_state(expression: Expression, space: Finite) -> State | None:
    """The state that a literal stands for, such as `true` for 1."""
    if isinstance(expression, State) and (own := numerals(expression.space)):
        expression = Number(own[expression.position])
    name = state_numbers(space).get(expression.value) if isinstance(expression, Number) else None
    return State(space, name) if name else None


def described(space: Finite | None) -> str:
    return f"a value of {space.name}" if space else "a number"
