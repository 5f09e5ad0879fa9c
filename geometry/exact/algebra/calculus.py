"""Derivatives, integrals and logarithms of real formulas.

SymPy's own allow for complex values and for jumps, and go through a shared part each time it
occurs. Charts are real, their kinks have probability 0, and they share most of their parts.

>>> x = sp.Symbol("x")
>>> slope(abs(sp.log(x)), x)
sign(log(x))/x
"""

from functools import cache, cached_property

import sympy as sp

from kdc.core.exact.limit import OutOfReach
from kdc.geometry.exact.algebra.special import Expr

_STEPS = (sp.sign, sp.floor, sp.ceiling, sp.Heaviside)


class RealIntegral(sp.Integral):  # type: ignore[misc]
    """An integral over the whole line in each variable. It stays as it is written."""

    is_real = is_commutative = True

    def __new__(cls, function: Expr, *limits: Expr) -> Expr:
        return sp.Basic.__new__(cls, function, *limits) if function != 0 else function

    @classmethod
    def over(cls, function: Expr, variables: list[Expr]) -> Expr:
        return cls(function, *(sp.Tuple(each, -sp.oo, sp.oo) for each in variables))

    @cached_property
    def free_symbols(self) -> set[Expr]:
        return set(self.function.free_symbols).difference(self.variables)

    def _eval_is_zero(self) -> None:
        return None


class Joined(sp.Piecewise):  # type: ignore[misc]
    """Pieces that meet without a jump, as those of a distribution function do."""


def slope(formula: Expr, x: Expr) -> Expr:
    """The derivative, away from kinks and jumps."""

    @cache
    def of(node: Expr) -> Expr:
        if node.is_Atom or isinstance(node, _STEPS):
            return sp.S(int(node == x))
        if isinstance(node, sp.Piecewise):
            return sp.Piecewise(*((of(branch), case) for branch, case in node.args))
        if isinstance(node, sp.Integral):
            _check_smooth(node, x)
            return node.func(of(node.function), *node.limits)
        inner = enumerate(map(of, node.args))
        return sp.Add(*(_partial(node, at) * rate for at, rate in inner if rate != 0))

    return of(formula)


def _partial(node: Expr, at: int) -> Expr:
    """The derivative of a node in one of its arguments."""
    others = node.args[:at] + node.args[at + 1 :]
    match node:
        case sp.Add():
            return sp.S.One
        case sp.Mul():
            return sp.Mul(*others)
        case sp.Pow():
            return node * sp.log(node.base) if at else node.exp * node.base ** (node.exp - 1)
        case sp.Abs():
            return sp.sign(node.args[0])
    return node.fdiff(at + 1)


def _check_smooth(integral: Expr, x: Expr) -> None:
    """A jump that moves with x adds a term that differentiating under the integral would miss."""
    function = integral.function
    broken = function.atoms(sp.Piecewise) - function.atoms(Joined)
    jumps = [*function.atoms(*_STEPS), *(case for each in broken for _, case in each.args)]
    if any(jump.has(x) and jump.has(*integral.variables) for jump in jumps):
        raise OutOfReach("an integral over the latents has a jump that moves with the point")


def logarithm(density: Expr) -> Expr:
    """The logarithm of something positive, taken factor by factor so that nothing underflows."""
    if density.is_Mul:
        return sp.Add(*map(logarithm, density.args))
    if isinstance(density, sp.Piecewise):
        return sp.Piecewise(*((logarithm(branch), case) for branch, case in density.args))
    if density.is_Rational:
        return sp.log(abs(density)) if density else -sp.oo
    if isinstance(density, sp.exp):
        return density.exp
    if isinstance(density, sp.factorial):
        return sp.loggamma(density.args[0] + 1)
    if density.is_Pow and (density.exp.is_number or density.base.is_positive):
        return density.exp * logarithm(density.base)
    positive = isinstance(density, sp.Integral) or density.is_nonnegative
    return sp.log(density if positive else sp.Abs(density, evaluate=False))
