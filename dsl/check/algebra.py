"""Signs of rational functions, for where intervals forget that a term occurs twice.

Intervals cannot see that `a / (a + b)` is at most 1. Here an expression becomes a quotient of
polynomials in atoms (whatever is not arithmetic), and the atoms are eliminated one by one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from functools import reduce
from math import comb

from kdc.core.model.expressions import Call, Expression, Number, is_random
from kdc.dsl.check.bounds import Bounds

Monomial = tuple[int, ...]  # atoms in order, each as often as its power
Polynomial = dict[Monomial, Fraction]
Quotient = tuple[Polynomial, Polynomial]
ONE: Polynomial = {(): Fraction(1)}
HIGHEST_POWER = 16  # a higher one is left as an atom


def _combine(terms: Iterable[tuple[Fraction | int, Polynomial]]) -> Polynomial:
    total: Polynomial = defaultdict(Fraction)
    for weight, polynomial in terms:
        for monomial, coefficient in polynomial.items():
            total[monomial] += weight * coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _negated(polynomial: Polynomial) -> Polynomial:
    return _combine([(-1, polynomial)])


class Algebra:
    """`reduced` picks the branch of a decided match, and `work` is told of all effort."""

    def __init__(
        self,
        bounds: Callable[[Expression], Bounds],
        reduced: Callable[[Expression], Expression],
        work: Callable[[int], None],
    ) -> None:
        self._bounds, self._reduced, self._work = bounds, reduced, work
        self._atoms: dict[Hashable, int] = {}
        self._ranges: list[Bounds] = []

    def is_zero(self, expression: Expression) -> bool:
        return not self._quotient(expression)[0]

    def is_positive(self, expression: Expression, strict: bool) -> bool:
        """True only if it is at least zero (above zero, if strict) wherever it is defined."""
        above, below = self._quotient(expression)
        if self._positive(below, False):
            return self._positive(above, strict)
        return self._positive(_negated(below), False) and self._positive(_negated(above), strict)

    def _quotient(self, expression: Expression) -> Quotient:
        match expression := self._reduced(expression):
            case Number(value):
                return _combine([(value, ONE)]), ONE
            case Call("+", terms):
                return reduce(self._add, map(self._quotient, terms))
            case Call("-", (left, right)):
                return self._quotient(left + Call("neg", (right,)))
            case Call("neg", (operand,)):
                above, below = self._quotient(operand)
                return _negated(above), below
            case Call("*", factors):
                return reduce(self._multiply, map(self._quotient, factors))
            case Call("/", (left, right)):
                return self._multiply(self._quotient(left), self._quotient(right)[::-1])
            case Call("^", (base, Number(power))) if power in range(-HIGHEST_POWER, HIGHEST_POWER):
                factor = self._quotient(base)[:: -1 if power < 0 else 1]
                return reduce(
                    self._multiply, [(factor[0], factor[1])] * abs(int(power)), (ONE, ONE)
                )
        return self._atom(expression), ONE

    def _atom(self, expression: Expression) -> Polynomial:
        bounds = self._bounds(expression)
        if bounds.only is not None:
            return _combine([(bounds.only, ONE)])
        atom = self._atoms.setdefault(
            object() if is_random(expression) else expression, len(self._ranges)
        )
        if atom == len(self._ranges):
            self._ranges.append(bounds)
        return {(atom,): Fraction(1)}

    def _times(self, left: Polynomial, right: Polynomial) -> Polynomial:
        self._work(len(left) * len(right))
        return _combine(
            (weight, {tuple(sorted(first + second)): value for second, value in right.items()})
            for first, weight in left.items()
        )

    def _multiply(self, left: Quotient, right: Quotient) -> Quotient:
        return self._times(left[0], right[0]), self._times(left[1], right[1])

    def _add(self, left: Quotient, right: Quotient) -> Quotient:
        if left[1] == right[1]:
            return _combine([(1, left[0]), (1, right[0])]), left[1]
        crossed = [(1, self._times(left[0], right[1])), (1, self._times(right[0], left[1]))]
        return _combine(crossed), self._times(left[1], right[1])

    def _positive(self, polynomial: Polynomial, strict: bool) -> bool:
        self._work(len(polynomial) + 1)
        if self._termwise(polynomial).above(0, strict):
            return True
        atoms = sorted({atom for monomial in polynomial for atom in monomial})
        if not 0 < len(atoms) <= HIGHEST_POWER:
            return False
        coefficients = _coefficients(polynomial, atoms[0])
        bounds = self._ranges[atoms[0]]
        if not any(coefficients[1::2]) and not bounds.above(0):
            coefficients, bounds = coefficients[::2], bounds.power(2)
        return self._from_ends(coefficients, bounds, strict) or self._square(coefficients, strict)

    def _termwise(self, polynomial: Polynomial) -> Bounds:
        total = Bounds.point(0)
        for monomial, coefficient in polynomial.items():
            powers = (self._ranges[atom].power(count) for atom, count in Counter(monomial).items())
            total += reduce(Bounds.__mul__, powers, Bounds.point(coefficient))
        return total

    def _from_ends(self, coefficients: list[Polynomial], bounds: Bounds, strict: bool) -> bool:
        """In a basis that is positive on the interval, positive coefficients are enough."""
        low, high = bounds.low.value, bounds.high.value
        if not isinstance(low, Fraction):
            mirrored = [_combine([((-1) ** k, each)]) for k, each in enumerate(coefficients)]
            return isinstance(high, Fraction) and self._from_ends(mirrored, -bounds, strict)
        basis = _taylor(coefficients, low)
        if isinstance(high, Fraction):
            basis = _bernstein(basis, high - low)
        if not all(self._positive(each, False) for each in basis):
            return False
        reached = [basis[0]] * bounds.low.closed + [basis[-1]] * bounds.high.closed
        quantifier = all if reached else any
        return not strict or quantifier(self._positive(each, True) for each in reached or basis)

    def _square(self, coefficients: list[Polynomial], strict: bool) -> bool:
        """A quadratic that opens upwards and has no two real roots."""
        if len(coefficients) != 3:
            return False
        c, b, a = coefficients
        gap = _combine([(4, self._times(a, c)), (-1, self._times(b, b))])
        return self._positive(a, True) and self._positive(gap, strict)


def _coefficients(polynomial: Polynomial, atom: int) -> list[Polynomial]:
    """Of each power of one atom, from the zeroth."""
    degree = max(monomial.count(atom) for monomial in polynomial)
    coefficients: list[Polynomial] = [{} for _ in range(degree + 1)]
    for monomial, value in polynomial.items():
        coefficients[monomial.count(atom)][tuple(a for a in monomial if a != atom)] = value
    return coefficients


def _taylor(coefficients: list[Polynomial], origin: Fraction) -> list[Polynomial]:
    count = len(coefficients)
    return [
        _combine((comb(k, j) * origin ** (k - j), coefficients[k]) for k in range(j, count))
        for j in range(count)
    ]


def _bernstein(coefficients: list[Polynomial], width: Fraction) -> list[Polynomial]:
    degree = len(coefficients) - 1
    return [
        _combine((comb(j, k) * width**k / comb(degree, k), coefficients[k]) for k in range(j + 1))
        for j in range(degree + 1)
    ]
