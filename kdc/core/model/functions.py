"""Every operator and function, with its meaning in NumPy and in SymPy. To add one, add an entry.

The library is handed to each meaning as its first argument, so this table imports neither.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

from kdc.core.model.spaces import BOOL, POSITIVE, REAL, UNIT, Numbers, Space

Meaning = Callable[..., Any]
LARGEST_EXPONENT = 709  # whose exponential is still a float
NON_NEGATIVE = Numbers("NonNegative", low=0)
SIGNED_UNIT = Numbers("SignedUnit", low=-1, high=1)


@dataclass(frozen=True)
class Function:
    """An arity of None is two or more. Truth values go in and come out as 0 and 1."""

    name: str
    arity: int | None
    numeric: Meaning
    symbolic: Meaning
    argument: Space = REAL
    result: Space = REAL
    increasing: bool = False


def _operator(name: str, arity: int | None, apply: Meaning, space: Space = REAL) -> Function:
    def meaning(_: Any, *arguments: Any) -> Any:
        return apply(*arguments) if arity else reduce(apply, arguments)

    return Function(name, arity, meaning, meaning, space, space)


def _unary(
    name: str,
    result: Space = REAL,
    *,
    argument: Space = REAL,
    increasing: bool = False,
    sympy_name: str | None = None,
) -> Function:
    return Function(
        name,
        1,
        lambda np, x: getattr(np, name)(x),
        lambda sp, x: getattr(sp, sympy_name or name)(x),
        argument,
        result,
        increasing,
    )


def _comparison(name: str, compare: Meaning) -> Function:
    return Function(
        name,
        2,
        lambda np, x, y: np.float64(compare(x, y)),
        lambda sp, x, y: sp.Piecewise((1, sp.Rel(x, y, name)), (0, True)),
        result=BOOL,
    )


def _constant(name: str, value: float) -> Function:
    within = Numbers(name, math.nextafter(value, -math.inf), math.nextafter(value, math.inf))
    return Function(name, 0, lambda np: value, lambda sp: getattr(sp, name), result=within)


COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_TABLE = (
    _operator("+", None, operator.add),
    _operator("*", None, operator.mul),
    _operator("-", 2, operator.sub),
    _operator("/", 2, operator.truediv),
    _operator("^", 2, operator.pow),
    _operator("neg", 1, operator.neg),
    _operator("and", None, operator.mul, BOOL),
    _operator("or", None, lambda x, y: x + y - x * y, BOOL),
    _operator("xor", None, lambda x, y: x + y - 2 * x * y, BOOL),
    _operator("not", 1, lambda x: 1 - x, BOOL),
    *(_comparison(name, compare) for name, compare in COMPARISONS.items()),
    _constant("pi", math.pi),
    _unary("exp", POSITIVE, increasing=True),
    _unary("log", argument=POSITIVE, increasing=True),
    _unary("sqrt", NON_NEGATIVE, argument=NON_NEGATIVE, increasing=True),
    _unary("abs", NON_NEGATIVE, sympy_name="Abs"),
    _unary("sign", SIGNED_UNIT, increasing=True),
    _unary("floor", increasing=True),
    _unary("sin", SIGNED_UNIT),
    _unary("cos", SIGNED_UNIT),
    _unary("tan"),
    _unary("atan", Numbers("Angle", -math.pi / 2, math.pi / 2), increasing=True),
    _unary("sinh", increasing=True),
    _unary("cosh", Numbers("AtLeastOne", low=1)),
    _unary("tanh", SIGNED_UNIT, increasing=True),
    Function(
        "sigmoid",
        1,
        lambda np, x: 1 / (1 + np.exp(-np.maximum(x, -LARGEST_EXPONENT))),
        lambda sp, x: 1 / (1 + sp.exp(-x)),
        result=Numbers(UNIT.name, 0, 1, strict=True),
        increasing=True,
    ),
    Function(
        "softplus",
        1,
        lambda np, x: np.logaddexp(0, x),
        lambda sp, x: sp.log(1 + sp.exp(x)),
        result=POSITIVE,
        increasing=True,
    ),
    Function(
        "relu",
        1,
        lambda np, x: np.maximum(0, x),
        lambda sp, x: sp.Max(0, x),
        result=NON_NEGATIVE,
        increasing=True,
    ),
    Function("min", None, lambda np, *xs: reduce(np.minimum, xs), lambda sp, *xs: sp.Min(*xs)),
    Function("max", None, lambda np, *xs: reduce(np.maximum, xs), lambda sp, *xs: sp.Max(*xs)),
)
FUNCTIONS = {function.name: function for function in _TABLE}
