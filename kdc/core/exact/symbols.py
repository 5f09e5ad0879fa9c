"""From our expressions to SymPy's."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import sympy
from sympy import Expr, Symbol

from kdc.core.exact.limit import OutOfReach
from kdc.core.model.expressions import (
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
from kdc.core.model.spaces import POSITIVE, REAL, UNIT, Space, is_discrete


class UnitSymbol(Symbol):  # type: ignore[misc]
    """A symbol between 0 and 1. SymPy knows the lower bound; our procedures know both."""


def symbol(name: str, space: Space = REAL) -> Symbol:
    """The symbol that ranges over a space."""
    if space == UNIT:
        return UnitSymbol(name, nonnegative=True)
    if space == POSITIVE:
        return Symbol(name, positive=True)
    if is_discrete(space):
        return Symbol(name, integer=True, nonnegative=True)
    return Symbol(name, real=True)


def to_sympy(
    expression: Expression,
    values: Mapping[str, Expr] | None = None,
    draw: Callable[[str, Sequence[Expr]], Expr] | None = None,
) -> Expr:
    """`values` are those of the variables, and `draw(family, arguments)` stands for each draw.

    >>> from kdc.core.model.expressions import call
    >>> to_sympy(call("sqrt", 8) / Name("X"), {"X": symbol("x")})
    2*sqrt(2)/x
    """

    def convert(node: Expression) -> Expr:
        match node:
            case Number(value):
                return sympy.Rational(value.numerator, value.denominator)
            case State():
                return sympy.Integer(node.position)
            case Parameter(name, space):
                return symbol(name, space)
            case Name(name) if values is not None:
                return values[name]
            case Call(function, arguments):
                return apply(function, list(map(convert, arguments)))
            case Draw(family, arguments) if draw is not None:
                return draw(family, list(map(convert, arguments)))
            case Match(subject, branches):
                return select(convert(subject), branches)
        raise TypeError(f"{node} has no value here.")

    def select(subject: Expr, branches: Sequence[Expression]) -> Expr:
        if subject.is_Integer:
            return convert(branches[subject])
        first, *others = map(convert, branches)
        cases = ((branch, sympy.Eq(subject, state)) for state, branch in enumerate(others, start=1))
        return sympy.Piecewise(*cases, (first, True))

    return convert(expression)


def apply(function: str, arguments: Sequence[Expr]) -> Expr:
    """A function of `FUNCTIONS` on SymPy values."""
    try:
        return FUNCTIONS[function].symbolic(sympy, *arguments)
    except (TypeError, ValueError):  # SymPy refuses to order what is not a real number
        raise OutOfReach(f"`{function}` is applied to a value that is undefined") from None


def indicator(condition: Expr) -> Expr:
    return sympy.Piecewise((1, condition), (0, True))


def parameter_values(parameters: Iterable[Parameter]) -> dict[Symbol, Expr]:
    """The declared value of each parameter's symbol."""

    def value(expression: Expression) -> Expression:
        inner = expression.value if isinstance(expression, Parameter) else None
        return expression.map(value) if inner is None else value(inner)

    return {symbol(each.name, each.space): to_sympy(value(each)) for each in parameters}
