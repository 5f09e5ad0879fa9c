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
from kdc.core.exact.regions import cased, conditions
from kdc.core.exact.symbols import indicator
from kdc.core.exact.unwrapping import plainer
from kdc.core.model.distributions import FAMILIES

EXPONENTIAL = (sympy.sin, sympy.cos, sympy.sinh, sympy.cosh)
Stretch = tuple[Expr, Expr, bool]


def no_closed_form(integrand: Expr, variable: Symbol) -> OutOfReach:
    shown = integrand.xreplace({each: Symbol(each.name) for each in integrand.atoms(sympy.Dummy)})
    return OutOfReach(f"no closed form for an average of {shown} over {variable.name} noise")


def stretches(condition: Relational, variable: Symbol) -> list[Stretch]:
    """The real line, cut where the condition changes, with its truth on each stretch."""
    gap = plainer(condition.lhs - condition.rhs, [variable])
    above, below = sympy.fraction(sympy.together(gap))
    gap = above if below.has(variable) and below.is_positive else gap
    if line := affine(gap, [variable]):
        slope = line[0].get(variable, S.Zero)
        if slope.is_positive or slope.is_negative:
            root, rising = -line[1] / slope, 1 if slope.is_positive else -1
            truths = [bool(condition.func(side, 0)) for side in (-rising, rising)]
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
    if not (found := conditions(integrand, [variable])):
        yield integrand, low, high
        return
    for condition, share in _by_slope(found[0], variable):
        if condition != found[0]:
            yield from pieces(
                share * integrand.xreplace({found[0]: condition}), variable, low, high
            )
            continue
        for start, end, truth in stretches(condition, variable):
            ends = (_clamp(each, low, high) for each in (start, end))
            yield from pieces(integrand.xreplace({condition: S(truth)}), variable, *ends)


def _by_slope(condition: Relational, variable: Symbol) -> list[tuple[Relational, Expr]]:
    """The condition for each sign that its slope may have, with the indicator of that sign."""
    slopes, rest = affine(condition.lhs - condition.rhs, [variable]) or ({}, S.Zero)
    slope = slopes.get(variable, S.One)
    if slope.is_positive or slope.is_negative:
        return [(condition, S.One)]
    scaled = variable + rest / slope
    return [
        (condition.func(scaled, 0), indicator(slope > 0)),
        (condition.func(-scaled, 0), indicator(slope < 0)),
        (condition.func(rest, 0), indicator(sympy.Eq(slope, 0))),
    ]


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


def poisson_mean(function: Expr, count: Symbol, rate: Expr) -> Expr | None:
    """That of a sum of powers times exponentials, each of which tilts the rate."""
    parts = []
    for term, coefficient in collect_in(function.rewrite(EXPONENTIAL, sympy.exp), [count]).items():
        shape = monomial(term, count)
        if shape is None or shape[3] != 0 or not is_natural(shape[1]):
            return None
        tilted = rate * sympy.exp(shape[2])
        moment = FAMILIES["Poisson"].moment(sympy, int(shape[1]), tilted)
        parts.append(coefficient * shape[0] * sympy.exp(tilted - rate) * moment)
    return sympy.Add(*parts)


def integral(integrand: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
    """The value, if a rule gives it and it certainly converges.

    >>> x = Symbol("x", positive=True)
    >>> integral(sympy.log(1 + x), x, S(0), S(1)), integral(1 / x, x, S(0), S(1))
    (-1 + 2*log(2), None)
    """
    parts = []
    for smooth, start, end in pieces(cased(integrand), variable, low, high):
        terms = collect_in(smooth.rewrite(EXPONENTIAL, sympy.exp), [variable])
        for term, coefficient in terms.items():
            values = (rule(term, variable, start, end) for rule in _RULES)
            if (value := next((each for each in values if each is not None), None)) is None:
                return None
            parts.append(coefficient * value)
    return sympy.Add(*parts)


def _by_monomial(term: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
    if (shape := monomial(term, variable)) is None:
        return None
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
    if low.is_infinite or not (is_natural(power) or regular):
        return None
    if high.is_infinite:
        return -(low ** (power + 1)) / (power + 1) if (power + 1).is_negative else None
    if power == -1:
        return sympy.log(high / low)
    return (high ** (power + 1) - low ** (power + 1)) / (power + 1)


def _exponential(power: Expr, rate: Expr, low: Expr, high: Expr) -> Expr | None:
    growth, shape = sympy.re(rate), power + 1
    if (high == oo and not growth.is_negative) or (low == -oo and not growth.is_positive):
        return None
    if (low, high) == (0, oo) and shape.is_positive:
        return sympy.gamma(shape) / (-rate) ** shape
    if not (is_natural(power) or (rate.is_negative and low.is_nonnegative and shape.is_positive)):
        return None

    def primitive(x: Expr) -> Expr:
        if x.is_infinite:
            return S.Zero
        if not is_natural(power):
            return -sympy.uppergamma(shape, -rate * x) / (-rate) ** shape
        terms = (sympy.ff(power, j) * x ** (power - j) / (-rate) ** j for j in range(power + 1))
        return sympy.exp(rate * x) * sympy.Add(*terms) / rate

    return primitive(high) - primitive(low)


def _gaussian(power: Expr, linear: Expr, square: Expr, low: Expr, high: Expr) -> Expr | None:
    """From the error function upwards, by parts."""
    whole_line = (low, high) == (-oo, oo)
    decay = sympy.re(square) if whole_line else square
    if not (decay.is_negative and is_natural(power)):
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


def _by_wedge(term: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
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


def _by_logarithm(term: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
    """A factor log x is the derivative of a factor x^t, at t = 0."""
    order = term.as_powers_dict().get(sympy.log(variable), S.Zero)
    if order == 0 or not is_natural(order) or not low.is_nonnegative:
        return None
    rest, tilt = term / sympy.log(variable) ** order, sympy.Dummy(positive=True)
    if rest == 1 / variable and low.is_positive and not high.is_infinite:
        return (sympy.log(high) ** (order + 1) - sympy.log(low) ** (order + 1)) / (order + 1)
    value = integral(rest * variable**tilt, variable, low, high)
    if value is None or value.has(sympy.uppergamma) or integral(rest, variable, low, high) is None:
        return None
    at_zero = value.diff(tilt, order).xreplace({tilt: S.Zero})
    return None if at_zero.has(S.NaN, S.ComplexInfinity) else at_zero


def _by_beta(term: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
    """x^(a - 1) (1 - x)^(b - 1), within the unit interval."""
    rest, second = _without(term, 1 - variable)
    shape = monomial(rest, variable)
    if shape is None or shape[2:] != (0, 0) or second == 0 or second.has(variable):
        return None
    a, b = shape[1] + 1, second + 1
    if not (a.is_positive and b.is_positive and low.is_nonnegative and (1 - high).is_nonnegative):
        return None
    if (low, high) == (0, 1):
        return shape[0] * sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b)
    return None if is_natural(a) else shape[0] * sympy.betainc(a, b, low, high)


def _without(term: Expr, base: Expr) -> tuple[Expr, Expr]:
    """The rest of a product, and the power of the base in it."""
    pairs = [factor.as_base_exp() for factor in sympy.Mul.make_args(term)]
    rest = sympy.Mul(*(each**power for each, power in pairs if each != base))
    return rest, sympy.Add(*(power for each, power in pairs if each == base))


def _by_shifting(term: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
    """Powers and logarithms of one positive linear form, which becomes the variable."""
    wrapped = (each.args[0] for each in term.atoms(sympy.Pow, sympy.log))
    forms = {each for each in wrapped if each.has(variable) and each != variable}
    line = affine(next(iter(forms)), [variable]) if len(forms) == 1 else None
    if line is None or term.as_powers_dict().get(variable, S.Zero).is_negative:
        return None
    slope, offset, shifted = line[0][variable], line[1], sympy.Dummy(positive=True)
    if not (slope.is_positive or slope.is_negative):
        return None
    start, end = (slope * x + offset for x in ((low, high) if slope.is_positive else (high, low)))
    rest = term.xreplace({forms.pop(): shifted})
    if not start.is_nonnegative or not rest.is_polynomial(variable):
        return None
    value = integral(rest.xreplace({variable: (shifted - offset) / slope}), shifted, start, end)
    return None if value is None else value / abs(slope)


def _by_angle(term: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
    """x^k (1 + x^2 / n)^-m is a power of a sine times one of a cosine, at x = sqrt(n) tan."""
    for base in (each.base for each in term.atoms(sympy.Pow) if each.base.is_Add):
        curve = (base - 1) / variable**2
        rest, power = _without(term, base)
        shape = monomial(rest, variable)
        if shape is None or curve.has(variable) or not curve.is_positive or shape[3] != 0:
            continue
        constant, sines, wave, _ = shape
        cosines, unit = -2 * power - sines - 2, 1 / sympy.sqrt(curve)
        if (low, high, sines, cosines) == (-oo, oo, 0, 0) and (wave / sympy.I).is_real:
            return constant * unit * sympy.pi * sympy.exp(-unit * abs(wave / sympy.I))
        if wave == 0 and is_natural(sines) and is_natural(cosines):
            below, above = (_swept(sines, cosines, sympy.atan(x / unit)) for x in (low, high))
            return constant * unit ** (sines + 1) * (above - below)
    return None


def _swept(sines: Expr, cosines: Expr, angle: Expr) -> Expr:
    """A primitive of sin^k cos^j, by parts."""
    sine, cosine, order = sympy.sin(angle), sympy.cos(angle), sines + cosines
    if order == 0:
        return angle
    if sines > 0:
        lower = (sines - 1) * _swept(sines - 2, cosines, angle) if sines > 1 else 0
        return (lower - sine ** (sines - 1) * cosine ** (cosines + 1)) / order
    lower = (cosines - 1) * _swept(sines, cosines - 2, angle) if cosines > 1 else 0
    return (lower + sine * cosine ** (cosines - 1)) / order


_RULES = (_by_monomial, _by_wedge, _by_logarithm, _by_beta, _by_shifting, _by_angle)
