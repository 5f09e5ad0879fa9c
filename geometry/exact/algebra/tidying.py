"""Keeping formulas short.

>>> a, x = sp.symbols("a x")
>>> tidy(1 - 1 / (a**2 + 1) + sp.tanh(x) * (a - a**2 / a)), tidy((a + x) ** 3 - 1 / x)
(a**2/(a**2 + 1), (a + x)**3 - 1/x)
"""

from functools import lru_cache

import sympy as sp

from kdc.core.exact.limit import OutOfReach
from kdc.core.exact.rational import lowest_terms, size
from kdc.geometry.exact.algebra.special import Expr

LARGEST_RADICAND = 10**12


@lru_cache(maxsize=1024)
def tidy(expression: Expr) -> Expr:
    """The expression in lowest terms, unless it is shorter as it stands."""
    try:
        return min(lowest_terms(expression, size(expression)), expression, key=size)
    except OutOfReach:
        return expression


class sqrt(sp.Function):  # type: ignore[misc]
    """The root of a long fraction, which SymPy's own would search for squares in every product."""

    is_positive = True

    def _eval_power(self, power: Expr) -> Expr | None:
        return self.args[0] ** (power / 2) if power.is_even else None

    def _eval_rewrite_as_erf(self, square: Expr, **_: object) -> Expr:
        """Proofs ask for this rewriting, to be rid of all functions that are not SymPy's."""
        return sp.sqrt(square)


def root(square: Expr) -> Expr:
    long = square.is_Rational and square.q > LARGEST_RADICAND
    return sqrt(square) if long else sp.sqrt(square)


def less_root(total: Expr, factor: int, square: Expr) -> Expr:
    """total - factor * root(square), in SymPy's own terms, as users get it."""
    if isinstance(root(square), sqrt):
        kept = sp.Pow(square, sp.S.Half, evaluate=False)
        return sp.Add(total, sp.Mul(-factor, kept, evaluate=False), evaluate=False)
    return total - factor * sp.sqrt(square)


def for_printing(formula: Expr) -> Expr:
    """SymPy's printers multiply, which would start the search that `less_root` put off."""
    roots = (each for each in formula.atoms(sp.Pow) if each.exp == sp.S.Half and each.is_number)
    return formula.xreplace({each: root(each.base) for each in roots})
