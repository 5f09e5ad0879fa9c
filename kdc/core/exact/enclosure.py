"""The sign of a constant, by ball arithmetic: a ball that misses zero is a proof."""

import operator
from collections.abc import Callable
from functools import reduce

import sympy
from flint import arb, ctx, fmpq
from sympy import Expr

PRECISIONS = (128, 2048)  # bits; the second separates numbers that agree to 600 digits

_FUNCTIONS: dict[type, Callable[..., arb]] = {
    sympy.Add: lambda *terms: reduce(operator.add, terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.Pow: operator.pow,
    sympy.Abs: abs,
    sympy.Max: lambda *values: reduce(arb.max, values),
    sympy.Min: lambda *values: reduce(arb.min, values),
    sympy.sign: arb.sgn,
    sympy.lowergamma: lambda shape, x: x.gamma_lower(shape),
    sympy.uppergamma: lambda shape, x: x.gamma_upper(shape),
    type(sympy.pi): arb.pi,
    type(sympy.E): arb.const_e,
    **{
        getattr(sympy, name): getattr(arb, name)
        for name in (
            *("exp", "log", "floor", "erf", "erfc", "gamma"),
            *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
        )
    },
}


def _enclose(constant: Expr) -> arb:
    """A ball around the value. It is NaN where that is undefined, complex or past this table."""
    if constant.is_Rational:
        return arb(fmpq(constant.p, constant.q))
    if constant.is_Pow and constant.exp.is_Integer:
        return _enclose(constant.base) ** int(constant.exp)
    if constant.func not in _FUNCTIONS:
        return arb.nan()
    return _FUNCTIONS[constant.func](*map(_enclose, constant.args))


def is_defined(constant: Expr) -> bool:
    """Whether it is certainly a real number."""
    return bool(_enclose(constant).is_finite())


def sign(constant: Expr) -> int | None:
    """-1, 0 or 1 where that is certain.

    >>> sign(sympy.pi - sympy.Rational(355, 113)), sign(sympy.log(6) - sympy.log(2) - sympy.log(3))
    (-1, None)
    """
    if constant.is_Rational:
        return int(sympy.sign(constant))
    for bits in PRECISIONS:
        with ctx.workprec(bits):
            ball = _enclose(constant)
            if ball.is_finite() and not ball.contains(0):
                return 1 if ball > 0 else -1
    return None
