"""The sign of a constant, by ball arithmetic: a ball that misses zero is a proof."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, reduce

import sympy
from flint import acb, arb, ctx, fmpq
from sympy import Expr, S, oo

from kdc.core.exact.calculus import poisson_mean
from kdc.core.exact.integrals import VARIABLE, Average, Shape, majorant_at_counts, mass
from kdc.core.exact.quadrature import integrate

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
    sympy.betainc: lambda a, b, low, high: high.beta_lower(a, b) - low.beta_lower(a, b),
    sympy.polygamma: lambda order, x: acb(x).polygamma(acb(order)).real,
    type(sympy.EulerGamma): arb.const_euler,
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
_ANALYTIC: dict[type, Callable[..., acb]] = {
    sympy.Add: lambda *terms: reduce(operator.add, terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.Pow: lambda base, power: base.pow(power, analytic=True),
    sympy.log: lambda z: z.log(analytic=True),
    sympy.atan: lambda z: (
        0.5j * ((1 - 1j * z).log(analytic=True) - (1 + 1j * z).log(analytic=True))
    ),
    **{
        getattr(sympy, name): getattr(acb, name)
        for name in ("exp", "sin", "cos", "sinh", "cosh", "tanh", "erf")
    },
}
_REACHES = (16, 128, 1024, 8192)  # how far quadrature goes; a majorant bounds the rest
_TRAILING_ZEROS = re.compile(r"(?:(\.\d*[1-9])|\.)0*(?=e|$)")
_MOST_TERMS = 10_000
_SMALL_TAIL = 2.0**-80
_SLIVER = 2.0**-90  # is cut off at an end where the function is not smooth


@lru_cache(maxsize=256)
def _enclose_average(average: Average) -> arb:
    shape, ends, tails = average.shape, [], arb(0)
    if shape.rate is not None:
        return _enclose_series(shape)
    if any(inner.has(VARIABLE) for inner in shape.function.atoms(Average)):
        return arb.nan()
    function = _analytic(shape.function)
    for end, other, side in ((shape.low, shape.high, -1), (shape.high, shape.low, 1)):
        if end.is_infinite:
            start = S.Zero if other.is_infinite else abs(other)
            end, tail = _far_cut(shape.function, side, start)
            tails += tail
        elif not function(_enclose(end) + acb(arb(0, _SLIVER), arb(0, _SLIVER))).is_finite():
            tails += _enclosed_mass(shape.function, end, -side, S(Fraction(_SLIVER)))
            end -= side * S(Fraction(_SLIVER))
        ends.append(_enclose(end))
    if not all(ball.is_finite() for ball in (*ends, tails)) or not ends[0] < ends[1]:
        return arb(0) if shape.low == shape.high else arb.nan()
    return integrate(function, *ends) + arb(0, tails.upper())


def _enclose_series(shape: Shape) -> arb:
    """The terms that are left add up to less than what is left of the majorant's mean."""
    above, rate = majorant_at_counts(shape.function), _enclose(shape.rate)
    rest = None if above is None else poisson_mean(above, VARIABLE, shape.rate)
    if above is None or rest is None or not rate < _MOST_TERMS / 2:
        return arb.nan()
    with ctx.workprec(PRECISIONS[0]):
        total, left, chance = arb(0), _enclose(rest), (-rate).exp()
        for count in range(_MOST_TERMS):
            at = {VARIABLE: sympy.Integer(count)}
            total += chance * _enclose(shape.function.xreplace(at))
            left -= chance * _enclose(above.xreplace(at))
            chance *= rate / (count + 1)
            if not left > _SMALL_TAIL:
                break
        return total + arb(0, abs(left).upper())


def _far_cut(function: Expr, side: int, start: Expr) -> tuple[Expr, arb]:
    """A point far out on one side, and a bound on all that lies beyond it."""
    for reach in _REACHES:
        cut = side * (start + reach)
        if (tail := _enclosed_mass(function, cut, side, oo)) < _SMALL_TAIL:
            break
    return cut, tail


def _enclosed_mass(function: Expr, start: Expr, side: int, length: Expr) -> arb:
    bound = mass(function, start, side, length)
    with ctx.workprec(PRECISIONS[-1]):  # the bound is often a small difference of large numbers
        return arb.nan() if bound is None else abs(_enclose(bound))


def _analytic(function: Expr) -> Callable[[acb], acb]:
    """As a function of a complex ball, which is infinite on one that meets a pole or a cut."""
    if function == VARIABLE:
        return lambda z: z
    if not function.has(VARIABLE):
        value = acb(_enclose(function))
        return lambda _: value
    parts = list(map(_analytic, function.args))
    if function.is_Pow and function.exp.is_Integer:
        power = int(function.exp)
        return lambda z: parts[0](z) ** power
    if (outer := _ANALYTIC.get(function.func)) is None:
        return lambda _: acb(arb.nan(), arb.nan())
    return lambda z: outer(*(part(z) for part in parts))


def _enclose(constant: Expr) -> arb:
    """A ball around the value. It is NaN where that is undefined, complex or past this table."""
    if constant.is_Rational:
        return arb(fmpq(constant.p, constant.q))
    if constant.is_Pow and constant.exp.is_Integer:
        return _enclose(constant.base) ** int(constant.exp)
    if isinstance(constant, Average):
        return _enclose_average(constant)
    if constant.func not in _FUNCTIONS:
        return arb.nan()
    return _FUNCTIONS[constant.func](*map(_enclose, constant.args))


def is_defined(constant: Expr) -> bool:
    """Whether it is certainly a real number."""
    if _enclose(constant).is_finite():
        return True
    return bool(constant.has(Average) and not constant.free_symbols and constant.is_real)


def decimal(constant: Expr, digits: int = 8) -> str | None:
    """Up to so many digits of it, all certain but the last; None if there are none.

    >>> decimal(sympy.pi), decimal(sympy.Rational(1, 8)), decimal(S(200)), decimal(S(10**30))
    ('3.1415927', '0.125', '200', '1e+30')
    """
    for bits in PRECISIONS:
        with ctx.workprec(bits):
            ball = _enclose(constant)
            if ball.is_finite() and (known := ball.rel_accuracy_bits() // 4) > 0:
                return _TRAILING_ZEROS.sub(r"\1", ball.str(min(known, digits), radius=False))
    return None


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
