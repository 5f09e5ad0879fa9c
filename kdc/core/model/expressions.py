"""One tree for numbers, conditions and mechanisms. Each `Draw` in it is an independent draw.

`Y ~ Normal(X, 1)` has a `Draw` at its root, `Y = X + Laplace(0, 1)` has one below a `Call`, and a
deterministic variable has none. In arithmetic, a state counts as its position: false 0, true 1.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Self

from kdc.core.model.spaces import BOOL, Finite, Numbers

if TYPE_CHECKING:
    from kdc.core.model.diagrams import Diagram


@dataclass(frozen=True)
class Expression:
    """Arithmetic operators build `Call` nodes."""

    @property
    def children(self) -> "tuple[Expression, ...]":
        return ()

    def map(self, change: "Callable[[Expression], Expression]") -> "Expression":
        """The same node, with each child changed."""
        return self

    def __add__(self, other: "Operand") -> "Call":
        return call("+", self, other)

    def __sub__(self, other: "Operand") -> "Call":
        return call("-", self, other)

    def __mul__(self, other: "Operand") -> "Call":
        return call("*", self, other)

    def __truediv__(self, other: "Operand") -> "Call":
        return call("/", self, other)

    def __pow__(self, other: "Operand") -> "Call":
        return call("^", self, other)


Operand = Expression | int | Fraction


@dataclass(frozen=True)
class Number(Expression):
    value: Fraction


@dataclass(frozen=True)
class State(Expression):
    space: Finite
    name: str

    @property
    def position(self) -> int:
        return self.space.states.index(self.name)


@dataclass(frozen=True)
class Parameter(Expression):
    """A symbol in proofs. Its value, an expression of constants, serves for sampling."""

    name: str
    space: Numbers
    value: Expression


@dataclass(frozen=True)
class Name(Expression):
    """A variable of a model, or an input of a kernel."""

    name: str


class Branch(Expression):
    """A node whose children are its `arguments`."""

    arguments: tuple[Expression, ...]

    @property
    def children(self) -> tuple[Expression, ...]:
        return self.arguments

    def map(self, change: Callable[[Expression], Expression]) -> Self:
        return replace(self, arguments=tuple(map(change, self.arguments)))  # type: ignore[call-arg]


@dataclass(frozen=True)
class Call(Branch):
    """An operator or function of `FUNCTIONS`."""

    function: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Draw(Branch):
    """A draw from a family of `FAMILIES`, with all its arguments."""

    family: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Apply(Branch):
    """A kernel or diagram with one output, used as a mechanism."""

    diagram: "Diagram"
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Match(Expression):
    """One branch for each state of the subject's space, in the order of the states."""

    subject: Expression
    branches: tuple[Expression, ...]

    @property
    def children(self) -> tuple[Expression, ...]:
        return (self.subject, *self.branches)

    def map(self, change: Callable[[Expression], Expression]) -> "Match":
        return Match(change(self.subject), tuple(map(change, self.branches)))


FALSE, TRUE = (State(BOOL, name) for name in BOOL.states)


def lift(operand: Operand) -> Expression:
    return operand if isinstance(operand, Expression) else Number(Fraction(operand))


def call(function: str, *arguments: Operand) -> Call:
    return Call(function, tuple(map(lift, arguments)))


def draw(family: str, *arguments: Operand) -> Draw:
    return Draw(family, tuple(map(lift, arguments)))


def choose(condition: Expression, then: Operand, otherwise: Operand) -> Match:
    """`if ... then ... else ...`: a match on a Bool."""
    return Match(condition, (lift(otherwise), lift(then)))


def mixture(weights: tuple[Operand, ...], components: tuple[Expression, ...]) -> Match:
    """A match on a categorical draw."""
    return Match(draw("Categorical", *weights), components)


def walk(expression: Expression) -> Iterator[Expression]:
    """Every node, from left to right, each before its children."""
    pending = [expression]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


def names(expression: Expression) -> tuple[str, ...]:
    """The variables that are read, in the order of their first use."""
    return tuple(dict.fromkeys(node.name for node in walk(expression) if isinstance(node, Name)))


def is_random(expression: Expression) -> bool:
    return any(
        isinstance(node, Draw) or (isinstance(node, Apply) and not node.diagram.deterministic)
        for node in walk(expression)
    )


def substitute(expression: Expression, values: Mapping[str, Expression]) -> Expression:
    """Replace variables, all at once."""
    if isinstance(expression, Name):
        return values.get(expression.name, expression)
    return expression.map(lambda child: substitute(child, values))
