"""Fast exact arithmetic on rational functions, in FLINT.

Whatever is not a sum, a product or a whole power counts as one more indeterminate, so every
identity found here is true, though some true ones are not found.

>>> a, x = sp.symbols("a x")
>>> lowest_terms(1 - 1 / (a**2 + 1) + sp.tanh(x) * (a - a**2 / a))
a**2/(a**2 + 1)
"""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import compress
from math import inf
from typing import Any

import flint
import sympy as sp
from sympy import Expr
from sympy.core.exprtools import decompose_power

from kdc.core.exact.limit import OutOfReach

# A time limit cannot interrupt FLINT, so no single product may be larger than this.
LARGEST_PRODUCT = 5_000_000
LARGEST_FACTORED = 3000  # terms
LARGEST_POWER = 24  # that is multiplied out

Element = Any
"""A `Quotient`, or one of FLINT's fractions where there is no indeterminate."""


@dataclass(frozen=True)
class Quotient:
    """Two polynomials without a common factor."""

    above: Any
    below: Any

    @classmethod
    def reduced(cls, above: Any, below: Any) -> "Quotient":
        common = above.gcd(below) * below.leading_coefficient()
        return cls(above / common, below / common)

    def __bool__(self) -> bool:
        return not self.above.is_zero()

    def __neg__(self) -> "Quotient":
        return Quotient(-self.above, self.below)

    def __add__(self, other: "Quotient") -> "Quotient":
        common = self.below.gcd(other.below)
        left, right = other.below / common, self.below / common
        above = _product(self.above, left) + _product(other.above, right)
        return Quotient.reduced(above, _product(self.below, left))

    def __sub__(self, other: "Quotient") -> "Quotient":
        return self + -other

    def __mul__(self, other: "Quotient") -> "Quotient":
        left = Quotient.reduced(self.above, other.below)
        right = Quotient.reduced(other.above, self.below)
        return Quotient(_product(left.above, right.above), _product(left.below, right.below))

    def __truediv__(self, other: "Quotient") -> "Quotient":
        return self * other**-1

    def __pow__(self, power: int) -> "Quotient":
        if power < 0 and not self:
            raise OutOfReach("a formula divides by zero")
        above, below = (self.above, self.below) if power > 0 else (self.below, self.above)
        return Quotient(*(reduce(_product, [part] * abs(power)) for part in (above, below)))


def _product(left: Any, right: Any) -> Any:
    if len(left) * len(right) > LARGEST_PRODUCT:
        raise OutOfReach("a formula grew too large")
    return left * right


class Rationals:
    """The field of fractions in which these expressions lie."""

    def __init__(self, expressions: Iterable[Expr]) -> None:
        self.atoms = sorted(_atoms(expressions), key=sp.default_sort_key)
        self._ring = flint.fmpq_mpoly_ctx.get(("x", len(self.atoms)), "lex")
        one = self._ring.constant(1)
        self._known: dict[Expr, Element] = {
            atom: Quotient(generator, one)
            for atom, generator in zip(self.atoms, self._ring.gens(), strict=True)
        }

    def element(self, expression: Expr) -> Element:
        if expression not in self._known:
            self._known[expression] = self._convert(expression)
        return self._known[expression]

    def expression(self, element: Element, most_leaves: float = inf) -> Expr:
        """The element in lowest terms, factored."""
        if not self.atoms:
            return _rational(element)
        (top, above), (bottom, below) = map(_factored, (element.above, element.below))
        powers = [*above, *((factor, -power) for factor, power in below)]
        if most_leaves < inf and sum(self._leaves(each) for each, _ in powers) > most_leaves:
            raise OutOfReach("a formula grew too large")
        return sp.Mul(_rational(top / bottom), *(self._sum(each) ** n for each, n in powers))

    def _leaves(self, polynomial: Any) -> int:
        """About its `size`, which is far quicker to count than the SymPy expression is to build."""
        sizes = list(map(size, self.atoms))
        return sum(sum(compress(sizes, powers)) for powers in polynomial.monoms())

    def _convert(self, expression: Expr) -> Element:
        if expression.is_Rational:
            number = flint.fmpq(expression.p, expression.q)
            constant = self._ring.constant
            return Quotient(constant(number), constant(1)) if self.atoms else number
        if expression.is_Add or expression.is_Mul:
            combine = operator.add if expression.is_Add else operator.mul
            return reduce(combine, map(self.element, expression.args))
        base, power = _as_power(expression)
        return self.element(base) ** power

    def _sum(self, polynomial: Any) -> Expr:
        return sp.Add(
            *(
                sp.Mul(
                    _rational(coefficient),
                    *(atom ** int(n) for atom, n in zip(self.atoms, powers, strict=True) if n),
                )
                for powers, coefficient in polynomial.terms()
            )
        )


def _factored(polynomial: Any) -> tuple[Any, list[tuple[Any, int]]]:
    short = len(polynomial) <= LARGEST_FACTORED
    return polynomial.factor() if short else (flint.fmpq(1), [(polynomial, 1)])


def _rational(number: Any) -> Expr:
    return sp.Rational.from_coprime_ints(int(number.p), int(number.q))


def _as_power(expression: Expr) -> tuple[Expr, int]:
    base, power = decompose_power(expression)
    return (base, power) if abs(power) <= LARGEST_POWER else (expression, 1)


def _atoms(expressions: Iterable[Expr]) -> set[Expr]:
    atoms, seen, pending = set(), set(), list(expressions)
    while pending:
        if (expression := pending.pop()) in seen or expression.is_Rational:
            continue
        seen.add(expression)
        if expression.is_Add or expression.is_Mul:
            pending += expression.args
        elif (base := _as_power(expression)[0]) != expression:
            pending.append(base)
        else:
            atoms.add(expression)
    return atoms


def lowest_terms(expression: Expr, most_leaves: float = inf) -> Expr:
    """One factored fraction."""
    field = Rationals([expression])
    reduced = field.expression(field.element(expression), most_leaves)
    if reduced != expression and any(atom.is_Pow for atom in field.atoms):
        field = Rationals([reduced])  # squares of roots have turned rational, and may now cancel
        reduced = field.expression(field.element(reduced))
    return reduced


def size(expression: Expr) -> int:
    """The number of leaves that printing would show."""
    sizes: dict[Expr, int] = {}

    def count(node: Expr) -> int:
        if node not in sizes:
            sizes[node] = sum(map(count, node.args)) or 1
        return sizes[node]

    return count(expression)
