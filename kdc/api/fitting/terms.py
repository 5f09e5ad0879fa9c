"""Formulas that are both written into the spec and computed on the data, so the two agree."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction

import numpy as np

from kdc.core.arrays import Floats
from kdc.core.model.expressions import Call, Expression, Name, Number, State, call
from kdc.core.model.functions import FUNCTIONS

DIGITS = 3  # no estimate from a table of ordinary size has more that are right


def rounded(value: float, unit: float | None = None, digits: int = DIGITS) -> Number:
    """To significant digits: its own, or those of the `unit` that it is compared with.

    >>> print(rounded(0.012345).value, rounded(1000000.126, unit=2).value)
    123/10000 100000013/100
    """
    size = abs(unit or value) or 1
    step = Fraction(10) ** (math.floor(math.log10(size)) + 1 - digits)
    return Number(round(Fraction(value) / step) * step)


def weighted_sum(constant: Number, parts: Iterable[tuple[Number, Expression]]) -> Expression:
    """Written as people would: `1 + X - 2 * Y`."""
    total: list[Expression] = [constant] if constant.value else []
    for weight, term in parts:
        sign = -1 if total and weight.value < 0 else 1
        factors = term.arguments if isinstance(term, Call) and term.function == "*" else (term,)
        product = term if sign * weight.value == 1 else call("*", sign * weight.value, *factors)
        total.append(product if sign > 0 else call("neg", product))
    match total:
        case [] | [_]:
            return total[0] if total else constant
        case [first, Call("neg", (second,))]:
            return first - second
    return call("+", *total)


def plus(term: Expression, other: Expression) -> Expression:
    """A sum without needless brackets, zeros or signs."""
    match term, other:
        case _, Number(0):
            return term
        case Call("+", terms), _:
            return call("+", *terms, other)
        case Call("-", (left, right)), _:
            return call("+", left, call("neg", right), other)
        case _, Number(amount) if amount < 0:
            return term - Number(-amount)
    return term + other


def computed(term: Expression, columns: Mapping[str, Floats]) -> Floats:
    """The value in each row, and NaN where a column that it reads is missing."""
    match term:
        case Name(name):
            return columns[name]
        case Call("==", (Name(name), State() as state)):
            return np.where(np.isnan(columns[name]), np.nan, columns[name] == state.position)
        case Call(function, arguments):
            parts = [computed(argument, columns) for argument in arguments]
            with np.errstate(invalid="ignore"):
                return np.asarray(FUNCTIONS[function].numeric(np, *parts))
        case Number(value):
            return np.array(float(value))
    raise TypeError(f"{term!r} is no term of a fit.")
