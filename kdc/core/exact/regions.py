"""Taking a formula with cases apart, and leaving out the cases that cannot occur."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product

import sympy
from sympy import Expr, S, Symbol
from sympy.core.relational import Relational

from kdc.core.exact.algebra import Terms, affine
from kdc.core.exact.symbols import UnitSymbol
from kdc.core.exact.unwrapping import plainer

KINKED = (sympy.Abs, sympy.Max, sympy.Min, sympy.sign)
MOST_CONSTRAINTS = 400  # elimination can square their number at each step

Constraint = tuple[Terms, bool]
"""A sum of monomials that is at least zero, and whether it is above zero."""


def cased(expression: Expr) -> Expr:
    """With each kink written as cases, whose conditions show where it lies."""
    return expression.rewrite(KINKED, sympy.Piecewise) if expression.has(*KINKED) else expression


def conditions(expression: Expr, symbols: Collection[Symbol] | None = None) -> list[Relational]:
    """Those that hold no further condition, and one of the symbols if any are named."""
    found = (each for each in expression.atoms(Relational) if not each.has(sympy.Piecewise))
    return sorted((each for each in found if symbols is None or each.has(*symbols)), key=str)


def regions(
    expression: Expr, spread: Collection[Symbol] = (), positives: Sequence[Expr] = ()
) -> Iterator[tuple[Expr, Sequence[Expr]]]:
    """The formula in each case that may occur, with the quantities that are positive there.

    Boundaries on which one of the `spread` symbols is pinned down are left out, as null sets.

    >>> x = Symbol("x", real=True)
    >>> list(regions(cased(abs(x) + abs(x - 1)), spread=[x]))
    [(1 - 2*x, [-x, 1 - x]), (1, [x, 1 - x]), (2*x - 1, [x, x - 1])]
    """
    if not is_feasible(positives):
        return
    if not (found := conditions(expression)):
        yield expression, positives
        return
    gap = plainer(found[0].lhs - found[0].rhs, found[0].free_symbols)
    for side in (-1, 0, 1):
        settled = expression.xreplace({found[0]: found[0].func(side, 0)})
        if side:
            yield from regions(settled, spread, [*positives, side * gap])
        elif not _solution(gap, spread):
            root = _solution(gap, gap.free_symbols)
            if is_feasible(positives, zeros=[gap]):
                yield from regions(
                    settled.xreplace(root), spread, [each.xreplace(root) for each in positives]
                )


def _solution(gap: Expr, symbols: Collection[Symbol]) -> dict[Symbol, Expr]:
    """The value of one of the symbols at which the gap is zero, if it is linear in any."""
    for symbol in sorted(gap.free_symbols & set(symbols), key=str):
        line = affine(gap, [symbol])
        if line and line[0].get(symbol, S.Zero).is_nonzero:
            return {symbol: -line[1] / line[0][symbol]}
    return {}


def is_feasible(positives: Sequence[Expr], zeros: Sequence[Expr] = ()) -> bool:
    """False only if they cannot all hold. Each monomial counts as an unknown of its own.

    >>> x, y = sympy.symbols("x y", real=True)
    >>> is_feasible([x - y, y - 1, 1 - x]), is_feasible([x - y, y - 1, 2 - x])
    (False, True)
    """
    system = [_constraint(each, True) for each in positives]
    system += [_constraint(side * each, False) for each in zeros for side in (-1, 1)]
    unknowns = sorted({key for terms, _ in system for key in terms} - {S.One}, key=str)
    system += [bound for unknown in unknowns for bound in _bounds(unknown)]
    for unknown in unknowns:
        if len(system := _eliminated(system, unknown)) > MOST_CONSTRAINTS:
            return True
    constants = ((terms.get(S.One, S.Zero), strict) for terms, strict in system)
    return all(value > 0 or (value == 0 and not strict) for value, strict in constants)


def _constraint(value: Expr, strict: bool) -> Constraint:
    if strict and value.is_integer:
        value, strict = value - 1, False
    return dict(sympy.expand(value).as_coefficients_dict()), strict


def _bounds(unknown: Expr) -> Iterator[Constraint]:
    if unknown.is_nonnegative:
        yield {unknown: S.One}, bool(unknown.is_positive)
    if isinstance(unknown, UnitSymbol):
        yield {S.One: S.One, unknown: -S.One}, False


def _eliminated(system: Sequence[Constraint], unknown: Expr) -> list[Constraint]:
    """Fourier and Motzkin: each lower bound on the unknown lies below each upper bound."""
    slopes = [terms.get(unknown, S.Zero) for terms, _ in system]
    free, lower, upper = (
        [each for each, slope in zip(system, slopes, strict=True) if sympy.sign(slope) == side]
        for side in (0, 1, -1)
    )
    for (low, low_strict), (high, high_strict) in product(lower, upper):
        terms = {
            key: high.get(key, 0) * low[unknown] - low.get(key, 0) * high[unknown]
            for key in low | high
        }
        free.append((terms, low_strict or high_strict))
    return free
