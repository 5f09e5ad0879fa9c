"""Rearranging expressions around a few symbols, without expanding what is free of them."""

from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import product

import sympy
from sympy import Expr, S, Symbol

from kdc.core.exact.rational import lowest_terms

Terms = dict[Expr, Expr]
"""A sum: each key times its coefficient."""


def collect(expression: Expr, matters: Callable[[Expr], bool]) -> Terms:
    """Multiply out the parts that matter; the rest ends up in the coefficients.

    >>> x, a = sympy.symbols("x a")
    >>> collect((x + a + 1) ** 2, lambda part: part.has(x))
    {1: (a + 1)**2, x: 2*a + 2, x**2: 1}
    """
    if not matters(expression):
        return {S.One: expression}
    if expression.is_Add:
        parts = (collect(term, matters).items() for term in expression.args)
        return _summed([pair for part in parts for pair in part])
    if expression.is_Mul:
        factors = [collect(factor, matters) for factor in expression.args]
    elif expression.is_Pow and expression.exp.is_Integer and expression.exp > 1:
        factors = [collect(expression.base, matters)] * int(expression.exp)
    else:
        return {expression: S.One}
    result = factors[0]
    for factor in factors[1:]:
        pairs = product(result.items(), factor.items())
        result = _summed([(key * other, weight * by) for (key, weight), (other, by) in pairs])
    return result


def _summed(pairs: list[tuple[Expr, Expr]]) -> Terms:
    parts = defaultdict(list)
    for key, coefficient in pairs:
        parts[key].append(coefficient)
    sums = {key: sympy.Add(*coefficients) for key, coefficients in parts.items()}
    return {key: total for key, total in sums.items() if total != 0}


def collect_in(expression: Expr, symbols: Collection[Symbol]) -> Terms:
    return collect(expression, lambda part: not part.free_symbols.isdisjoint(symbols))


def total(terms: Terms) -> Expr:
    return sympy.Add(*(key * coefficient for key, coefficient in terms.items()))


def affine(expression: Expr, symbols: Collection[Symbol]) -> tuple[Terms, Expr] | None:
    """The slope along each symbol and the intercept, if all are free of the symbols."""
    slopes = collect_in(expression, symbols)
    intercept = slopes.pop(S.One, S.Zero)
    return (slopes, intercept) if all(key in symbols for key in slopes) else None


def split_exponent(term: Expr) -> tuple[Expr, Expr]:
    """The rest and the exponent of a product `rest * exp(exponent)`."""
    rest, exponent = S.One, S.Zero
    for factor in sympy.Mul.make_args(term):
        base, power = factor.as_base_exp()
        if base is S.Exp1:
            exponent += power
        else:
            rest *= factor
    return rest, exponent


def reduced(expression: Expr) -> Expr:
    """Lowest terms, where it is a ratio of polynomials."""
    if expression.is_Atom or not expression.free_symbols or not expression.is_rational_function():
        return expression
    return lowest_terms(expression)


def tidy(expression: Expr) -> Expr:
    """A sum over distinct exponentials, each with its exponent and coefficient in lowest terms."""
    pairs = []
    for key, coefficient in collect(expression, lambda part: part.has(sympy.exp)).items():
        rest, exponent = split_exponent(key)
        pairs.append((rest * sympy.exp(reduced(exponent)), coefficient))
    return total({key: reduced(coefficient) for key, coefficient in _summed(pairs).items()})
