"""Integrals that certainly exist, but have no closed form.

Algebra treats each as an unknown number, so equal ones cancel. Quadrature can enclose them.
"""

from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Atom, Expr, S, Symbol, oo

from kdc.core.exact.algebra import affine, collect_in
from kdc.core.exact.calculus import integral

BOUNDED = (sympy.sin, sympy.cos, sympy.tanh, sympy.erf, sympy.atan)  # each below 2 in size
VARIABLE = Symbol("`z", real=True)
_SIZE = Symbol("`size", positive=True)


@dataclass(frozen=True)
class Shape:
    """The integral of a function of `VARIABLE`, and a bound on its size, in terms of `places`."""

    function: Expr
    low: Expr
    high: Expr
    bound: Expr
    places: tuple[Symbol, ...]


class _Sealed(Atom):  # type: ignore[misc]
    """A shape that SymPy cannot see into, and so can neither round nor rewrite."""

    shape: Shape

    def __new__(cls, shape: Shape) -> "_Sealed":
        sealed: _Sealed = super().__new__(cls)
        sealed.shape = shape
        return sealed

    def _hashable_content(self) -> tuple[Expr, ...]:
        return self.shape.function, self.shape.low, self.shape.high

    def _sympystr(self, printer: Any) -> str:
        return str(self._hashable_content())


class Average(Expr):  # type: ignore[misc]
    """A sealed shape, and a value for each of its places."""

    is_real = is_commutative = True

    @classmethod
    def of(cls, integrand: Expr, variable: Symbol, low: Expr, high: Expr) -> Expr | None:
        """None unless a majorant shows that it converges."""
        constant, function = integrand.as_independent(variable, as_Add=False)
        if function.has(sympy.I):
            return None
        function = function.xreplace({variable: VARIABLE})
        if (bound := _bound(function, low, high)) is None:
            return None
        parts = sympy.Tuple(function, low, high, bound)
        symbols = sorted(parts.free_symbols - {VARIABLE}, key=_age)
        places = {each: Symbol(f"`{at}", **each.assumptions0) for at, each in enumerate(symbols)}
        function, low, high, bound = parts.xreplace(places)
        shape = Shape(function, low, high, bound, tuple(places.values()))
        return constant * cls(_Sealed(shape), *symbols)

    @property
    def shape(self) -> Shape:
        """With the values in their places."""
        sealed: Shape = self.args[0].shape
        values = dict(zip(sealed.places, self.args[1:], strict=True))
        parts = (sealed.function, sealed.low, sealed.high, sealed.bound)
        function, low, high, bound = (part.xreplace(values) for part in parts)
        return Shape(function, low, high, bound, ())

    def _sympystr(self, printer: Any) -> str:
        return str(unsealed(self))


def _age(symbol: Symbol) -> tuple[int, str]:
    return getattr(symbol, "dummy_index", 0), symbol.name


def unsealed(expression: Expr, depth: int = 0) -> Expr:
    """With SymPy's own integrals, which it can print and evaluate."""

    def opened(average: Average) -> Expr:
        shape, variable = average.shape, Symbol(f"z_{depth + 1}", real=True)
        function = unsealed(shape.function.xreplace({VARIABLE: variable}), depth + 1)
        return sympy.Integral(function, (variable, shape.low, shape.high))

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
    found = integral(above, _SIZE, S.Zero, length)
    if found is None and length.is_number and length.is_finite:
        flat = above.replace(sympy.exp, lambda power: sympy.exp(_largest(power, length)))
        return integral(flat, _SIZE, S.Zero, length)
    return found


def _largest(polynomial: Expr, length: Expr) -> Expr:
    terms = collect_in(polynomial, [_SIZE]).items()
    return sympy.Add(*(abs(weight) * key.xreplace({_SIZE: length}) for key, weight in terms))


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
