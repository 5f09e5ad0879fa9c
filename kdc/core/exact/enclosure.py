"""The sign of a constant, by ball arithmetic: a ball that misses zero is a proof."""

import operator
from collections.abc import Callable
from functools import reduce

import sympy
from flint import acb, arb, ctx, fmpq
from sympy import Expr, Symbol, oo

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


BOUNDED = (sympy.sin, sympy.cos, sympy.tanh, sympy.erf, sympy.atan)  # each below 2 in size
_MEROMORPHIC = (sympy.sin, sympy.cos, sympy.tanh, sympy.erf)
_NOISE = Symbol("z", real=True)
_REACH = 16  # standard deviations that quadrature covers; a bound takes care of the rest


class Average(sympy.Integral):  # type: ignore[misc]
    """The integral of a power times bounded curves against the standard normal density.

    It certainly exists, so algebra may treat it as a number, and quadrature can enclose it.
    """

    is_real = True

    @classmethod
    def of(cls, integrand: Expr, noise: Symbol, low: Expr, high: Expr) -> Expr | None:
        """None unless the integrand is of that kind."""
        constant, varying = integrand.as_independent(noise, as_Add=False)
        for factor in sympy.Mul.make_args(varying):
            base, power = factor.as_base_exp()
            if not (power.is_Integer and power > 0 and (base == noise or base.func in BOUNDED)):
                return None
        density = sympy.exp(-(_NOISE**2) / 2)
        value = cls(varying.xreplace({noise: _NOISE}) * density, (_NOISE, low, high))
        return constant * value / sympy.sqrt(2 * sympy.pi)

    def doit(self, **hints: object) -> "Average":
        return self


def _enclose_average(average: Average) -> arb:
    ((_, low, high),) = average.limits
    powers = average.function.as_powers_dict()
    curves = sum(int(power) for base, power in powers.items() if base.func in BOUNDED)
    # By Cauchy and Schwarz, the tails hold less than sqrt(E z^2k) sqrt(P(|z| > reach)).
    tails = (
        3 * 2**curves * (arb.fac_ui(2 * int(powers[_NOISE])) * arb(-(_REACH**2) / 2).exp()).sqrt()
    )
    ends = (
        arb(int(sympy.sign(end)) * _REACH) if abs(end) == oo else _enclose(end)
        for end in (low, high)
    )
    with ctx.workprec(PRECISIONS[0]):
        body = acb.integral(lambda z, _: _analytic(average.function, z), *ends)
    return body.real + arb(0, tails.upper())


def _analytic(function: Expr, z: acb) -> acb:
    """Its value on a complex ball. Only functions without branch cuts keep quadrature rigorous."""
    if not function.has(_NOISE):
        return acb(_enclose(function))
    if function == _NOISE:
        return z
    if function.is_Pow and function.exp.is_Integer:
        return _analytic(function.base, z) ** int(function.exp)
    arguments = [_analytic(argument, z) for argument in function.args]
    if function.is_Add or function.is_Mul:
        return _FUNCTIONS[function.func](*arguments)
    if function.func in (*_MEROMORPHIC, sympy.exp):
        return getattr(arguments[0], function.func.__name__)()
    return acb(arb.nan())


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
