"""Definite integrals in one variable, by a few rules that check their own convergence.

SymPy's `integrate` knows more, but is slow and at times wrong, and a proof cannot rest on it.
"""

from collections.abc import Iterator
from itertools import pairwise

import sympy
from sympy import Expr, S, Symbol, oo
from sympy.core.relational import Relational

from kdc.core.exact.algebra import affine, collect_in, reduced, split_exponent
from kdc.core.exact.limit import OutOfReach

KINKED = (sympy.Abs, sympy.Max, sympy.Min, sympy.sign)
EXPONENTIAL = (sympy.sin, sympy.cos, sympy.sinh, sympy.cosh)
Stretch = tuple[Expr, Expr, bool]


def no_closed_form(integrand: Expr, variable: Symbol) -> OutOfReach:
    shown = integrand.xreplace({each: Symbol(each.name) for each in integrand.atoms(sympy.Dummy)})
    return OutOfReach(f"no closed form for an average of {shown} over {variable.name} noise")


def cased(expression: Expr) -> Expr:
    """With each kink written as cases, whose conditions show where it lies."""
    return expression.rewrite(KINKED, sympy.Piecewise) if expression.has(*KINKED) else expression


def conditions(expression: Expr, variable: Symbol) -> list[Relational]:
    """Those on the variable that hold no further condition, in a fixed order."""
    found = (each for each in expression.atoms(Relational) if each.has(variable))
    return sorted((each for each in found if not each.has(sympy.Piecewise)), key=str)


def stretches(condition: Relational, variable: Symbol) -> list[Stretch]:
    """The real line, cut where the condition changes, with its truth on each stretch."""
    gap = condition.lhs - condition.rhs
    if line := affine(gap, [variable]):
        slope = line[0].get(variable, S.Zero)
        if slope.is_positive or slope.is_negative:
            root, above = -line[1] / slope, 1 if slope.is_positive else -1
            truths = [bool(condition.func(side, 0)) for side in (-above, above)]
            return [(-oo, root, truths[0]), (root, oo, truths[1])]
    polynomial = gap.as_poly(variable)
    if polynomial is None or not (polynomial.domain.is_ZZ or polynomial.domain.is_QQ):
        raise OutOfReach("no closed form for the region where a condition holds")
    roots = dict(polynomial.real_roots(multiple=False))
    side = sympy.sign(polynomial.LC()) * (-1) ** sum(roots.values())
    found = []
    for low, high in pairwise([-oo, *roots, oo]):
        side *= (-1) ** roots.get(low, 0)
        found.append((low, high, bool(condition.func(side, 0))))
    return found


def pieces(
    integrand: Expr, variable: Symbol, low: Expr, high: Expr
) -> Iterator[tuple[Expr, Expr, Expr]]:
    """The integrand without its cases, on each of the intervals where one case applies."""
    if integrand == 0 or low == high:
        return
    if not (found := conditions(integrand, variable)):
        yield integrand, low, high
        return
    for start, end, truth in stretches(found[0], variable):
        ends = (_clamp(each, low, high) for each in (start, end))
        yield from pieces(integrand.xreplace({found[0]: S(truth)}), variable, *ends)


def _clamp(value: Expr, low: Expr, high: Expr) -> Expr:
    if value.is_infinite:
        return high if value == oo else low
    value = value if high == oo else sympy.Min(value, high)
    return value if low == -oo else sympy.Max(value, low)


def monomial(term: Expr, variable: Symbol) -> tuple[Expr, Expr, Expr, Expr] | None:
    """(c, k, b, a) where the term is c x^k exp(b x + a x^2)."""
    rest, exponent = split_exponent(sympy.expand_power_base(term, deep=False))
    constant, power = S.One, S.Zero
    for factor in sympy.Mul.make_args(rest):
        base, degree = factor.as_base_exp()
        if base == variable and not degree.has(variable):
            power += degree
        elif not factor.has(variable):
            constant *= factor
        elif base.is_positive and not base.has(variable):
            exponent += degree * sympy.log(base)
        else:
            return None
    terms = collect_in(exponent, [variable])
    offset, linear, square = (terms.pop(variable**degree, S.Zero) for degree in range(3))
    if terms:
        return None
    return constant * sympy.exp(offset), power, reduced(linear), reduced(square)


def is_natural(value: Expr) -> bool:
    return bool(value.is_Integer and value >= 0)


def integral(integrand: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
    """That of a sum of powers times exponentials of quadratics, if it certainly converges."""
    parts = []
    for smooth, start, end in pieces(cased(integrand), variable, low, high):
        terms = collect_in(smooth.rewrite(EXPONENTIAL, sympy.exp), [variable])
        for term, coefficient in terms.items():
            value = _term_integral(term, variable, start, end)
            if value is None:
                return None
            parts.append(coefficient * value)
    return sympy.Add(*parts)


def _term_integral(term: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
    shape = monomial(term, variable)
    if shape is None:
        return _wedge(term, variable, low, high)
    constant, power, linear, square = shape
    if square != 0:
        value = _gaussian(power, linear, square, low, high)
    elif linear != 0:
        value = _exponential(power, linear, low, high)
    else:
        value = _power(power, low, high)
    return None if value is None else constant * value


def _power(power: Expr, low: Expr, high: Expr) -> Expr | None:
    regular = low.is_positive or (low.is_nonnegative and (power + 1).is_positive)
    if low.is_infinite or high.is_infinite or not (is_natural(power) or regular):
        return None
    if power == -1:
        return sympy.log(high / low)
    return (high ** (power + 1) - low ** (power + 1)) / (power + 1)


def _exponential(power: Expr, rate: Expr, low: Expr, high: Expr) -> Expr | None:
    growth = sympy.re(rate)
    if (high == oo and not growth.is_negative) or (low == -oo and not growth.is_positive):
        return None
    if (low, high) == (0, oo) and (power + 1).is_positive:
        return sympy.gamma(power + 1) / (-rate) ** (power + 1)
    if not is_natural(power):
        return None

    def primitive(x: Expr) -> Expr:
        terms = (sympy.ff(power, j) * x ** (power - j) / (-rate) ** j for j in range(power + 1))
        return S.Zero if x.is_infinite else sympy.exp(rate * x) * sympy.Add(*terms) / rate

    return primitive(high) - primitive(low)


def _gaussian(power: Expr, linear: Expr, square: Expr, low: Expr, high: Expr) -> Expr | None:
    """From the error function upwards, by parts."""
    if not (square.is_negative and is_natural(power)):
        return None
    width, centre = sympy.sqrt(-square), -linear / (2 * square)

    def mass(x: Expr) -> Expr:
        return sympy.sign(x) if x.is_infinite else sympy.erf(width * (x - centre))

    def edge(x: Expr, degree: int) -> Expr:
        return S.Zero if x.is_infinite else x**degree * sympy.exp(square * x**2 + linear * x)

    before = S.Zero
    value = (
        sympy.sqrt(sympy.pi)
        / (2 * width)
        * sympy.exp(linear * centre / 2)
        * (mass(high) - mass(low))
    )
    for degree in range(power):
        edges = edge(high, degree) - edge(low, degree)
        before, value = value, (edges - degree * before - linear * value) / (2 * square)
    return value


def _wedge(term: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
    """erf(s x) exp(a x^2) on a half-line: the chance of a wedge under a normal pair."""
    for error in term.atoms(sympy.erf):
        slope, shape = error.args[0] / variable, monomial(term / error, variable)
        if shape is None or slope.has(variable) or shape[1:3] != (0, 0):
            continue
        if shape[3].is_negative and (low, high) in ((0, oo), (-oo, 0)):
            width = sympy.sqrt(-shape[3])
            half = shape[0] * sympy.atan(slope / width) / (sympy.sqrt(sympy.pi) * width)
            return half if low == 0 else -half
    return None
