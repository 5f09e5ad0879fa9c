"""Turning a statement about f(u) into one about u, where f can be inverted."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import sympy
from sympy import Expr, S, Symbol, oo

from kdc.core.exact.algebra import collect_in
from kdc.core.exact.symbols import indicator

_INCREASING: dict[type, tuple[Callable[[Expr], Expr], Expr, Expr]] = {
    sympy.exp: (lambda y: sympy.expand_log(sympy.log(y)), S.Zero, oo),
    sympy.log: (sympy.exp, -oo, oo),
    sympy.sinh: (lambda y: sympy.log(y + sympy.sqrt(y**2 + 1)), -oo, oo),
    sympy.tanh: (lambda y: sympy.log((1 + y) / (1 - y)) / 2, -S.One, S.One),
    sympy.atan: (sympy.tan, -sympy.pi / 2, sympy.pi / 2),
}
"""Each function's inverse, and the ends of its range."""


@dataclass(frozen=True)
class Unwrapped:
    """Where `reached` is 1, a gap is zero if `inner` is one of the roots, with that slope there."""

    inner: Expr
    roots: dict[Expr, Expr]
    reached: Expr
    monotone: bool


def unwrapped(gap: Expr, noises: Collection[Symbol]) -> Unwrapped | None:
    """For a gap a f(u) + b, with all the noises in u.

    >>> x = Symbol("x", real=True)
    >>> unwrapped(3 * (x + 1) ** 2 - 12, [x])
    Unwrapped(inner=x + 1, roots={2: 12, -2: -12}, reached=1, monotone=False)
    """
    offset, varying = gap.as_independent(*noises, as_Add=True)
    factor, curve = sympy.powsimp(varying, combine="exp").as_independent(*noises, as_Add=False)
    if not factor.is_nonzero or not curve.args:
        return None
    level, inner = -offset / factor, curve.args[0]
    if curve.func in _INCREASING:
        inverse, low, high = _INCREASING[curve.func]
        reached = indicator(level > low) * indicator(level < high)
        roots = [inverse(level)] if reached != 0 else []
    elif curve.is_Pow and curve.exp.is_Rational and level != 0:
        roots, reached = _roots(inner, curve.exp, level)
    else:
        return None
    u = sympy.Dummy(real=True)
    slope = factor * curve.func(u, *curve.args[1:]).diff(u)
    monotone = not curve.is_Pow or inner.is_nonnegative or (curve.exp > 0 and len(roots) == 1)
    slopes = {root: slope.xreplace({u: root}) for root in roots}
    return Unwrapped(inner, slopes, reached, bool(monotone))


def _roots(base: Expr, power: Expr, level: Expr) -> tuple[list[Expr], Expr]:
    size = abs(level) ** (1 / power)
    if power.is_odd and not base.is_nonnegative:
        return [sympy.sign(level) * size], S.One
    mirrored = power.is_even and not base.is_nonnegative
    return [size, -size] if mirrored else [size], indicator(level > 0)


def plainer(gap: Expr, noises: Collection[Symbol]) -> Expr:
    """A gap of the same sign, with fewer functions around the noises.

    >>> x = Symbol("x", real=True)
    >>> plainer(2 - sympy.exp(x), [x])
    -x + log(2)
    """
    terms = [key * value for key, value in collect_in(gap, noises).items()]
    if len(terms) == 2 and all(term.has(sympy.exp) and term.has(*noises) for term in terms):
        for more, less in (terms, terms[::-1]):
            if more.is_positive and less.is_negative:
                return plainer(more / -less - 1, noises)
    found = unwrapped(gap, noises) if gap.has(*noises) else None
    if found is None or found.reached != 1 or not found.monotone:
        return gap
    ((root, slope),) = found.roots.items()
    if not (slope.is_positive or slope.is_negative):
        return gap
    return plainer(found.inner - root if slope.is_positive else root - found.inner, noises)
