"""Integrals that certainly exist, but have no closed form.

Algebra treats each as an unknown number, so equal ones cancel. Quadrature can enclose them.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import sympy
from sympy import Atom, Expr, S, Symbol, oo

from kdc.core.exact.algebra import affine, collect_in
from kdc.core.exact.calculus import integral, poisson_mean
from kdc.core.model.distributions import FAMILIES

BOUNDED = (sympy.sin, sympy.cos, sympy.tanh, sympy.erf, sympy.atan)  # each below 2 in size
VARIABLE = Symbol("`z", real=True)
_SIZE = Symbol("`size", positive=True)
poisson_mass = FAMILIES["Poisson"].density


class Shape(NamedTuple):
    """The integral of a function of `VARIABLE`, with a bound on its size.

    Where `rate` is not None, it is instead the function's mean over a Poisson count.
    """

    function: Expr
    low: Expr
    high: Expr
    bound: Expr
    rate: Expr | None = None

    def replaced(self, values: Mapping[Symbol, Expr]) -> "Shape":
        return Shape(*(part if part is None else part.xreplace(values) for part in self))


class _Sealed(Atom):  # type: ignore[misc]
    """A shape that SymPy cannot see into, and so can neither round nor rewrite."""

    shape: Shape
    places: tuple[Symbol, ...]

    def __new__(cls, shape: Shape, places: tuple[Symbol, ...]) -> "_Sealed":
        sealed: _Sealed = super().__new__(cls)
        sealed.shape, sealed.places = shape, places
        return sealed

    def _hashable_content(self) -> tuple[Expr, ...]:
        return tuple(part for part in self.shape if part is not None)

    def _sympystr(self, printer: Any) -> str:
        return str(self._hashable_content())


class Average(Expr):  # type: ignore[misc]
    """A sealed shape, and a value for each of its places."""

    is_real = is_commutative = True

    @classmethod
    def of(cls, integrand: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
        """None unless a majorant shows that it converges."""
        constant, function = integrand.as_independent(variable, as_Add=False)
        function = function.xreplace({variable: VARIABLE})
        if function.has(sympy.I) or (bound := _bound(function, low, high)) is None:
            return None
        return constant * cls._sealing(Shape(function, low, high, bound))

    @classmethod
    def over_counts(cls, term: Expr, count: Symbol, rate: Expr) -> "Average | None":
        function = term.xreplace({count: VARIABLE})
        above = None if term.has(sympy.I) else majorant_at_counts(function)
        bound = None if above is None else poisson_mean(above, VARIABLE, rate)
        return None if bound is None else cls._sealing(Shape(function, S.Zero, oo, bound, rate))

    @classmethod
    def _sealing(cls, shape: Shape) -> "Average":
        found = set().union(*(part.free_symbols for part in shape if part is not None))
        symbols = sorted(found - {VARIABLE}, key=_age)
        places = {each: Symbol(f"`{at}", **each.assumptions0) for at, each in enumerate(symbols)}
        return cls(_Sealed(shape.replaced(places), tuple(places.values())), *symbols)

    @property
    def shape(self) -> Shape:
        """With the values in their places."""
        sealed: _Sealed = self.args[0]
        return sealed.shape.replaced(dict(zip(sealed.places, self.args[1:], strict=True)))

    def _sympystr(self, printer: Any) -> str:
        return str(unsealed(self))


def _age(symbol: Symbol) -> tuple[int, str]:
    return getattr(symbol, "dummy_index", 0), symbol.name


def unsealed(expression: Expr, depth: int = 1) -> Expr:
    """With SymPy's own integrals and sums, which it can print and evaluate."""

    def opened(average: Average) -> Expr:
        function, low, high, _, rate = average.shape
        variable = Symbol(f"z_{depth}", real=True, integer=rate is not None or None)
        function = unsealed(function.xreplace({VARIABLE: variable}), depth + 1)
        if rate is None:
            return sympy.Integral(function, (variable, low, high))
        return sympy.Sum(function * poisson_mass(sympy, variable, rate), (variable, low, high))

    return expression.xreplace({each: opened(each) for each in expression.atoms(Average)})


def _bound(function: Expr, low: Expr, high: Expr) -> Expr | None:
    """One on the integral of the function's size: outwards from zero, or else from an end."""
    reach = sympy.Max(abs(low), abs(high)) if low.is_number and high.is_number else oo
    sides = [side for side, end in ((-1, -low), (1, high)) if not end.is_nonpositive]
    if None not in (halves := [mass(function, S.Zero, side, reach) for side in sides]):
        return sympy.Add(*halves)
    ends = ((end, side) for end, side in ((low, 1), (high, -1)) if not end.is_infinite)
    bounds = (mass(function, end, side, high - low) for end, side in ends)
    return next((each for each in bounds if each is not None), None)


def mass(function: Expr, start: Expr, side: int, length: Expr) -> Expr | None:
    """A bound on the integral of the function's size, over a length to one side of the start."""
    if (above := majorant(function.xreplace({VARIABLE: start + side * _SIZE}))) is None:
        return None
    if (found := integral(above, _SIZE, S.Zero, length)) is not None:
        return found
    plain = sympy.powsimp(above).replace(sympy.exp, lambda power: sympy.exp(_line(power, length)))
    return integral(plain, _SIZE, S.Zero, length)


def _line(exponent: Expr, length: Expr) -> Expr:
    """A line above a polynomial: level over a finite length, and falling above a parabola."""
    terms = collect_in(exponent, [_SIZE])
    if length.is_number and length.is_finite:
        return sympy.Add(*(abs(by) * key.xreplace({_SIZE: length}) for key, by in terms.items()))
    offset, linear, square = (terms.pop(_SIZE**degree, S.Zero) for degree in range(3))
    if terms or not square.is_negative:
        return exponent
    return offset - (linear + 1) ** 2 / (4 * square) - _SIZE


def majorant_at_counts(function: Expr) -> Expr | None:
    """In `VARIABLE`. The value at the count 0 is added, since a size is above zero."""
    above = majorant(function.xreplace({VARIABLE: _SIZE}))
    first = majorant(function.xreplace({VARIABLE: S.Zero}))
    if above is None or first is None or first.has(S.NaN, S.ComplexInfinity):
        return None
    return above.xreplace({_SIZE: VARIABLE}) + first


def majorant(function: Expr) -> Expr | None:
    """A sum of powers times exponentials that is at least the size of the function."""
    if function.func in BOUNDED:
        return S(2)
    if isinstance(function, Average):
        return majorant(function.shape.bound)
    if not function.has(_SIZE):
        return abs(function)
    if function.is_Add or function.is_Mul or function.func is sympy.Abs:
        parts = list(map(majorant, function.args))
        return None if None in parts else function.func(*parts)
    if function.is_Piecewise:
        parts = [majorant(value) for value, _ in function.args]
        return None if None in parts else sympy.Add(*parts)
    if function.func is sympy.floor:
        return majorant(1 + abs(function.args[0]))
    if function.func in (sympy.sinh, sympy.cosh):
        return majorant(function.rewrite(sympy.exp))
    if function.func is sympy.log and function.args[0].is_positive:
        return _logarithm(function.args[0])
    base, power = function.as_base_exp()
    if base is S.Exp1:
        return _exponential(power)
    if base == _SIZE and not power.has(_SIZE):
        return function
    return _power(base, power) if function.is_Pow and not power.has(_SIZE) else None


def _exponential(exponent: Expr) -> Expr | None:
    kept = []
    for term in sympy.Add.make_args(exponent):
        polynomial = term.as_poly(_SIZE)
        if polynomial is not None and polynomial.degree() <= 2:
            kept.append(term)
        elif not term.is_nonpositive:
            if (bound := majorant(term)) is None or not affine(bound, [_SIZE]):
                return None
            kept.append(bound)
    return sympy.exp(sympy.Add(*kept))


def _power(base: Expr, power: Expr) -> Expr | None:
    if power.is_negative:
        if (base - 1).func is sympy.exp and (base - 1).exp.diff(_SIZE).is_positive:
            return _exponential(sympy.expand((base - 1).exp * power))
        floor, rest = base.as_independent(_SIZE, as_Add=True)
        return floor**power if floor.is_positive and rest.is_nonnegative else None
    bound = majorant(base)
    if bound is None or not power.is_Rational:
        return None
    return bound**power if power.is_Integer else (1 + bound) ** sympy.ceiling(power)


def _logarithm(argument: Expr) -> Expr | None:
    """|log u| is below sqrt(u) + 1/sqrt(u), and log(1 + exp(u)) is below 1 + |u|."""
    if (argument - 1).func is sympy.exp:
        return majorant(1 + abs((argument - 1).exp))
    return majorant(sympy.sqrt(argument) + 1 / sympy.sqrt(argument))
