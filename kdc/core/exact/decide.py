"""Whether a comparison holds at all values of its symbols at which both sides are defined.

Only algebra proves. Only a point refutes, and its sides are told apart by ball arithmetic.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise, product
from random import Random

import sympy
from sympy import Expr, Rational, Symbol

from kdc.core.exact.algebra import tidy
from kdc.core.exact.enclosure import is_defined, sign
from kdc.core.exact.limit import SECONDS
from kdc.core.exact.symbols import UnitSymbol
from kdc.core.exact.verdict import PROVED, REFUTED, UNDECIDED, Verdict, attempt
from kdc.core.model.functions import COMPARISONS

Point = dict[Symbol, Expr]

# Simple values come first, so that a counterexample is easy to check by hand.
TRIAL_VALUES = tuple(
    map(
        Rational,
        [
            "1",
            "1/2",
            "2",
            "-1",
            "1/3",
            "3",
            "-2",
            "9/10",
            "-1/2",
            "1/100",
            "7",
            "-5",
            "0",
            "100",
            "-100",
        ],
    )
)
RANDOM_POINTS = 40  # a nonzero analytic function hardly ever vanishes at this many
LONGEST_FORMULA = 60  # characters; past this a number says more
_SIGNED_UNIT = (sympy.sin, sympy.cos, sympy.tanh, sympy.erf)


def holds(
    left: Expr,
    operator: str,
    right: Expr,
    *,
    where: Sequence[Expr] = (),
    seconds: float = SECONDS,
) -> Verdict:
    """Decide ==, <, <=, > or >=. Each of `where` must be positive at a counterexample.

    >>> a = Symbol("a", real=True)
    >>> print(holds(a**2 + 1, ">=", 2 * a))
    proved: by exact algebra
    >>> print(holds(a**2 + 1, ">", 2 * a))
    refuted: at a = 1, the left side is 2 and the right side is 2
    """
    return attempt(lambda: _decide(sympy.S(left), operator, sympy.S(right), where), seconds)


def _decide(left: Expr, operator: str, right: Expr, where: Sequence[Expr]) -> Verdict:
    if any(side.has(sympy.zoo) or side is sympy.nan for side in (left, right)):
        return Verdict(UNDECIDED, "one side is undefined")
    if left.has(sympy.Float) or right.has(sympy.Float):
        return Verdict(UNDECIDED, "one side is known only numerically")
    excess = right - left if operator in ("<", "<=") else left - right
    if excess != 0 or operator in ("<", ">"):
        if found := counterexample(left, operator, right, where):
            return Verdict(REFUTED, found)
        if left.has(sympy.nan) or right.has(sympy.nan):
            return Verdict(UNDECIDED, "one side is undefined at some values of the parameters")
        if not (is_zero(excess) if operator == "==" else is_above(excess, "=" not in operator)):
            return Verdict(UNDECIDED, f"no proof or counterexample for {left} {operator} {right}")
    if left.free_symbols or right.free_symbols:
        return Verdict(PROVED, "by exact algebra")
    if not (is_defined(left) or left.is_real):
        return Verdict(UNDECIDED, f"{left} is not known to be a real number")
    return Verdict(
        PROVED, f"both sides are {show(left)}" if operator == "==" else _sides(left, right)
    )


def show(value: Expr) -> str:
    """A constant for people: exact where that is short, with a decimal where that helps."""
    exact = "" if value.is_Rational and value.q.bit_length() > 4 * LONGEST_FORMULA else str(value)
    if value.is_Integer or (value.is_Rational and value.q <= 1000):
        return exact
    decimal = f"about {sympy.N(value, 8)}"
    return f"{exact} ({decimal})" if 0 < len(exact) <= LONGEST_FORMULA else decimal


def _sides(left: Expr, right: Expr) -> str:
    return f"the left side is {show(left)} and the right side is {show(right)}"


def counterexample(
    left: Expr, operator: str, right: Expr, where: Sequence[Expr] = ()
) -> str | None:
    """A point at which the comparison certainly fails, in words."""
    symbols = set().union(*(part.free_symbols for part in (left, right, *where)))
    for point in _points(sorted(symbols, key=str), left - right):
        with suppress(TypeError, ValueError):  # a condition compares what is undefined there
            one, other, *guards = (part.xreplace(point) for part in (left, right, *where))
            order = sign(one - other)
            if order is None or COMPARISONS[operator](order, 0):
                continue
            if is_defined(one) and is_defined(other) and all(sign(each) == 1 for each in guards):
                place = "".join(f"{name} = {value}, " for name, value in point.items())
                return (place and f"at {place}") + _sides(one, other)
    return None


def _admits(symbol: Symbol, value: Expr) -> bool:
    return not (
        (symbol.is_integer and not value.is_integer)
        or (symbol.is_positive and value <= 0)
        or (symbol.is_nonnegative and value < 0)
        or (isinstance(symbol, UnitSymbol) and value > 1)
    )


def _points(symbols: Sequence[Symbol], difference: Expr) -> Iterator[Point]:
    """Simple points, then random ones, then those at and between the zeros along each axis."""
    choices = {each: [v for v in TRIAL_VALUES if _admits(each, v)] for each in symbols}
    first = {each: values[isinstance(each, UnitSymbol)] for each, values in choices.items()}
    yield first
    if len(symbols) == 1:
        yield from ({symbols[0]: value} for value in choices[symbols[0]])
    elif symbols:
        generator = Random(0)
        for _ in range(RANDOM_POINTS):
            yield {each: generator.choice(values) for each, values in choices.items()}
    for axis in symbols:
        line = difference.xreplace({each: v for each, v in first.items() if each != axis})
        for value in _landmarks(line, axis):
            if _admits(axis, value):
                yield first | {axis: value}


def _landmarks(function: Expr, axis: Symbol) -> list[Expr]:
    """Rational points at, between and beyond the zeros, poles and kinks that can be found."""
    parts = [*sympy.fraction(sympy.together(function))]
    parts += [each.lhs - each.rhs for each in function.atoms(sympy.core.relational.Relational)]
    marks = set()
    for polynomial in (part.as_poly(axis) for part in parts if part.has(axis)):
        if polynomial is not None and (polynomial.domain.is_ZZ or polynomial.domain.is_QQ):
            marks |= set(polynomial.ground_roots())
            marks |= {
                end for ends, _ in polynomial.intervals(eps=Rational(1, 10**9)) for end in ends
            }
    if not marks:
        return []
    ordered = sorted(marks)
    between = [(low + high) / 2 for low, high in pairwise(ordered)]
    beyond = [sympy.floor(ordered[0]) - 1, sympy.ceiling(ordered[-1]) + 1, ordered[0] / 2]
    return sorted([*beyond, *between, *ordered], key=lambda value: value.q)


_REWRITINGS: tuple[Callable[[Expr], Expr], ...] = (
    tidy,
    lambda value: sympy.expand(sympy.numer(sympy.together(value.rewrite(sympy.exp)))),
    lambda value: sympy.simplify(sympy.sqrtdenest(value), doit=False),
    lambda value: sympy.simplify(sympy.expand_func(value.rewrite(sympy.Piecewise)), doit=False),
)


def is_zero(expression: Expr) -> bool:
    """Whether algebra shows it to be zero. False says nothing. This sets no time limit."""
    if expression.is_Rational:
        return bool(expression == 0)
    for rewrite in _REWRITINGS:
        with suppress(NotImplementedError, TypeError, sympy.PolynomialError):
            if rewrite(expression) == 0:
                return True
    if expression.is_number and expression.is_algebraic:
        return bool(sympy.minimal_polynomial(expression).is_Symbol)
    return False


def is_above(expression: Expr, strictly: bool) -> bool:
    """Whether algebra shows it to be at least zero, or above zero. False says nothing."""
    if not expression.free_symbols:
        return sign(expression) == 1 or (not strictly and is_zero(expression))
    waves = [each for each in expression.atoms(*_SIGNED_UNIT) if each.free_symbols]
    bounded = {each: 2 * UnitSymbol(f"`{each}", nonnegative=True) - 1 for each in waves}
    return (
        _on_orthant(expression, strictly)
        or (bool(waves) and _on_orthant(expression.xreplace(bounded), strictly))
        or (bool(waves) and _on_orthant(expression.rewrite(sympy.tanh, sympy.exp), strictly))
        or (not strictly and is_zero(expression))
    )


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
    for factor in sympy.Mul.make_args(sympy.factor(expression)):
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
