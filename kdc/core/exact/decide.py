"""Whether a comparison holds at all values of its symbols at which both sides are defined.

Only algebra proves. Only a point refutes, and its sides are told apart by ball arithmetic.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from random import Random

import sympy
from sympy import Expr, Rational, Symbol

from kdc.core.exact.enclosure import decimal, is_defined, sign
from kdc.core.exact.integrals import Average
from kdc.core.exact.limit import SECONDS
from kdc.core.exact.rational import lowest_terms
from kdc.core.exact.signs import is_above, is_zero
from kdc.core.exact.symbols import UnitSymbol
from kdc.core.exact.verdict import PROVED, REFUTED, UNDECIDED, Verdict, attempt
from kdc.core.model.functions import COMPARISONS

__all__ = ["counterexample", "holds", "is_above", "is_zero", "show"]

Point = dict[Symbol, Expr]

# Simple values come first, so that a counterexample is easy to check by hand.
_SIMPLE = "1, 1/2, 2, -1, 1/3, 3, -2, 9/10, -1/2, 1/100, 7, -5, 0, 100, -100"
TRIAL_VALUES = tuple(map(Rational, _SIMPLE.split(", ")))
FIRST_POINTS = 8  # are tried before a proof is sought, and refute nearly all that is false
RANDOM_POINTS = 40  # a nonzero analytic function hardly ever vanishes at this many
LONGEST_FORMULA = 60  # characters; past this a number says more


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
    left, right = (lowest_terms(side) if side.has(Average) else side for side in (left, right))
    excess = right - left if operator in ("<", "<=") else left - right
    if "=" not in operator or lowest_terms(excess) != 0:
        points = _points([left, right, *where], left - right)
        if found := _failure(left, operator, right, where, islice(points, FIRST_POINTS)):
            return Verdict(REFUTED, found)
        if not _is_shown(excess, operator):
            if found := _failure(left, operator, right, where, points):
                return Verdict(REFUTED, found)
            return Verdict(UNDECIDED, _obstacle(left, operator, right))
    elif left.has(sympy.nan) or right.has(sympy.nan):
        return Verdict(UNDECIDED, _obstacle(left, operator, right))
    if left.free_symbols or right.free_symbols:
        return Verdict(PROVED, "by exact algebra")
    if not (is_defined(left) or left.is_real):
        return Verdict(UNDECIDED, f"{left} is not known to be a real number")
    return Verdict(
        PROVED, f"both sides are {show(left)}" if operator == "==" else _sides(left, right)
    )


def _is_shown(excess: Expr, operator: str) -> bool:
    if excess.has(sympy.nan):
        return False
    return is_zero(excess) if operator == "==" else is_above(excess, "=" not in operator)


def _obstacle(left: Expr, operator: str, right: Expr) -> str:
    if left.has(sympy.nan) or right.has(sympy.nan):
        return "a mean does not exist at some values of the parameters"
    if not (left.free_symbols or right.free_symbols):
        agree = decimal(left) and decimal(right)
        return _sides(left, right) + ", and numerical agreement is no proof" * bool(agree)
    claim = f"{left} {operator} {right}"
    short = len(claim) <= 4 * LONGEST_FORMULA
    return f"no proof or counterexample for {claim if short else 'two long formulas'}"


def show(value: Expr) -> str:
    """A constant for people: exact where that is short, with a decimal where that helps."""
    long = value.is_Rational and max(abs(value.p), value.q) > 10**LONGEST_FORMULA
    if value.is_Rational and value.q <= 1000 and not long:
        return str(value)
    exact, digits = "" if long else str(value), decimal(value)
    if digits is None:
        return "an integral with no closed form" if value.has(Average) else exact
    return f"{exact} (about {digits})" if 0 < len(exact) <= LONGEST_FORMULA else f"about {digits}"


def _sides(left: Expr, right: Expr) -> str:
    return f"the left side is {show(left)} and the right side is {show(right)}"


def counterexample(
    left: Expr, operator: str, right: Expr, where: Sequence[Expr] = ()
) -> str | None:
    """A point at which the comparison certainly fails, in words."""
    return _failure(left, operator, right, where, _points([left, right, *where], left - right))


def _failure(
    left: Expr, operator: str, right: Expr, where: Sequence[Expr], points: Iterable[Point]
) -> str | None:
    for point in points:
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


def _points(parts: Sequence[Expr], difference: Expr) -> Iterator[Point]:
    """Simple points, then random ones, then those at and between the zeros along each axis."""
    symbols = sorted(set().union(*(part.free_symbols for part in parts)), key=str)
    choices = {each: [v for v in TRIAL_VALUES if _admits(each, v)] for each in symbols}
    first = {each: values[isinstance(each, UnitSymbol)] for each, values in choices.items()}
    yield first
    if len(symbols) == 1:
        yield from (
            {symbols[0]: value} for value in choices[symbols[0]] if value != first[symbols[0]]
        )
    elif symbols:
        generator = Random(0)
        for turn in range(RANDOM_POINTS):
            yield {each: generator.choice(values[: 4 + turn]) for each, values in choices.items()}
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
