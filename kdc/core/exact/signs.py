"""Showing by algebra that an expression is zero, or above zero. False always says nothing."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import permutations, product

import sympy
from sympy import Expr, S, Symbol

from kdc.core.exact.algebra import tidy
from kdc.core.exact.enclosure import sign
from kdc.core.exact.limit import OutOfReach
from kdc.core.exact.rational import Rationals, lowest_terms
from kdc.core.exact.regions import KINKED, cased, is_feasible, regions
from kdc.core.exact.symbols import UnitSymbol

_WAVES = (sympy.sin, sympy.cos)
_INCREASING = (sympy.exp, sympy.log, sympy.tanh, sympy.erf, sympy.atan, sympy.sinh)
_GIVING_UP = (NotImplementedError, TypeError, sympy.PolynomialError, OutOfReach)


def _split_powers(value: Expr) -> Expr:
    """So that Gamma(a + 1) and (b c)^(a + 1) are made of Gamma(a), b^a and c^a."""
    value = value.replace(sympy.Pow, lambda base, power: lowest_terms(base) ** sympy.expand(power))
    value = sympy.expand_log(sympy.expand_power_base(sympy.expand_func(value)))
    return lowest_terms(value.replace(sympy.Pow, _by_terms))


def _by_terms(base: Expr, power: Expr) -> Expr:
    return sympy.Mul(*(base**term for term in sympy.Add.make_args(power)))


_REWRITINGS: tuple[Callable[[Expr], Expr], ...] = (
    tidy,
    _split_powers,
    lambda value: sympy.expand(sympy.numer(sympy.together(value.rewrite(sympy.exp)))),
    lambda value: sympy.simplify(sympy.sqrtdenest(value), doit=False),
)


def is_zero(expression: Expr, spread: Collection[Symbol] = ()) -> bool:
    """Everywhere, but for a null set of the `spread` symbols. This sets no time limit."""
    if expression.is_Rational:
        return bool(expression == 0)
    with suppress(*_GIVING_UP):
        if lowest_terms(expression) == 0:
            return True
        if expression.free_symbols and expression.has(sympy.Piecewise, *KINKED):
            cases = regions(cased(_factored_sizes(expression)), spread)
            return all(_vanishes(value) for value, _ in cases)
    return _vanishes(expression)


def _vanishes(expression: Expr) -> bool:
    if all(atom.is_Symbol for atom in Rationals([expression]).atoms):
        return bool(lowest_terms(expression) == 0)
    for rewrite in _REWRITINGS:
        with suppress(*_GIVING_UP):
            if rewrite(expression) == 0:
                return True
    if expression.is_number and expression.is_algebraic:
        return bool(sympy.minimal_polynomial(expression).is_Symbol)
    return False


def _factored_sizes(expression: Expr) -> Expr:
    return expression.replace(sympy.Abs, lambda inner: abs(lowest_terms(inner)))


def is_above(expression: Expr, strictly: bool) -> bool:
    """At least zero, or above zero, wherever it is defined."""
    if not expression.free_symbols:
        return sign(expression) == 1 or (not strictly and is_zero(expression))
    with suppress(*_GIVING_UP):
        expression = _factored_sizes(expression)
        if _smoothly_above(expression, strictly):
            return True
        if expression.has(sympy.Piecewise, *KINKED):
            return all(_above_within(*case, strictly) for case in regions(cased(expression)))
    return not strictly and is_zero(expression)


def _above_within(value: Expr, positives: Sequence[Expr], strictly: bool) -> bool:
    if value.has(S.NaN, S.ComplexInfinity):
        return False
    if not is_feasible([*positives, -value]) and not (strictly and is_feasible(positives, [value])):
        return True
    return is_above(value, strictly) or any(is_above(value - each, False) for each in positives)


def _smoothly_above(expression: Expr, strictly: bool) -> bool:
    if any(_on_orthant(each, strictly) for each in _relaxed(expression)):
        return True
    for count in expression.free_symbols:
        if count.is_integer and count.is_nonnegative:
            values = S.Zero, 1 + sympy.Dummy(nonnegative=True)  # no count lies between 0 and 1
            if all(is_above(expression.xreplace({count: each}), strictly) for each in values):
                return True
    return False


def _relaxed(expression: Expr) -> Iterator[Expr]:
    """It, and then with new symbols for its functions that keep what is known of their values."""
    yield expression
    curves = [each for each in expression.atoms(*_INCREASING, *_WAVES) if each.free_symbols]
    if ranges := {each: span for each in curves if (span := _range(each)) is not None}:
        yield expression.xreplace(ranges)
    for high, low in permutations(sorted(curves, key=str), 2):
        alike = high.func == low.func and high.func in _INCREASING
        if alike and (rise := lowest_terms(high.args[0] - low.args[0])).is_nonnegative:
            yield expression.xreplace({high: low + _like(rise)})
    if expression.has(sympy.tanh):
        yield expression.rewrite(sympy.tanh, sympy.exp)


def _like(size: Expr) -> Expr:
    """A new symbol that is at least zero, and above zero if this is."""
    return sympy.Dummy(nonnegative=True, positive=size.is_positive or None)


def _range(curve: Expr) -> Expr | None:
    if curve.func in _WAVES:
        return 2 * UnitSymbol(f"`{curve}", nonnegative=True) - 1
    inner = curve.args[0] - int(curve.func is sympy.log)
    side = 1 if inner.is_nonnegative else -1 if inner.is_nonpositive else 0
    size = _like(side * inner)
    if curve.func in (sympy.tanh, sympy.erf):
        return side * size / (1 + size) if side else 2 / (1 + sympy.Dummy(positive=True)) - 1
    if not side:
        return None
    return (1 + size) ** side if curve.func is sympy.exp else side * size


def _on_orthant(expression: Expr, strictly: bool) -> bool:
    """Stretch each unit interval over the positive numbers, and take its two ends apart."""
    units = list(expression.atoms(UnitSymbol))
    inside = [1 / (1 + sympy.Dummy(positive=True)) for _ in units]
    with_ends = strictly or not expression.is_rational_function()  # else continuity gives them
    cases = product(*((each, *sympy.S((0, 1))) if with_ends else (each,) for each in inside))
    values = (expression.xreplace(dict(zip(units, case, strict=True))) for case in cases)
    return all(value.has(sympy.nan, sympy.zoo) or _by_factors(value, strictly) for value in values)


def _by_factors(expression: Expr, strictly: bool) -> bool:
    if _evident(expression, strictly):
        return True
    direction = 1
    for factor in sympy.Mul.make_args(lowest_terms(expression)):
        base, power = factor.as_base_exp()
        if not power.is_Integer:
            base, power = factor, sympy.S.One
        nonzero = strictly and power > 0
        if (power.is_even and base.is_real and not nonzero) or _irreducible_above(base, nonzero):
            continue
        if not _irreducible_above(-base, nonzero):
            return False
        direction *= (-1) ** abs(int(power))
    return direction > 0


def _evident(expression: Expr, strictly: bool) -> bool:
    """By SymPy's rules of signs, which we do not ask about constants: there it rounds."""
    if not expression.free_symbols:
        return is_above(expression, strictly)
    return bool(expression.is_positive if strictly else expression.is_nonnegative)


def _irreducible_above(factor: Expr, strictly: bool) -> bool:
    """By its terms, by counting its roots, or by completing a square."""
    if _evident(factor, strictly):
        return True
    for symbol in sorted(factor.free_symbols, key=str):
        polynomial = factor.as_poly(symbol)
        if polynomial is None:
            continue
        if polynomial.domain.is_ZZ or polynomial.domain.is_QQ:
            low = 0 if symbol.is_nonnegative else None
            return bool(polynomial.count_roots(low) == 0 and polynomial.LC() > 0)
        if polynomial.degree() == 2:
            square, linear, constant = polynomial.all_coeffs()
            if _by_factors(square, True) and _by_factors(
                4 * square * constant - linear**2, strictly
            ):
                return True
    return False
