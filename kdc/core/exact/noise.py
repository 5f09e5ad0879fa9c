"""Continuous and count draws, as symbols whose laws are kept beside them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import sympy
from sympy import Dummy, Expr, S, Symbol

from kdc.core.exact.algebra import Terms, affine, collect, total
from kdc.core.exact.rational import lowest_terms
from kdc.core.model.distributions import FAMILIES, Family
from kdc.core.model.spaces import Numbers

SPARE_NOISES = 8  # normal noises beyond need that are let stand, as formulas are plainer with them


@dataclass(frozen=True)
class Noise:
    """Its arguments may hold other noises. A location-scale family is always centred on zero."""

    family: Family
    arguments: tuple[Expr, ...]

    @property
    def is_normal(self) -> bool:
        return self.family.name == "Normal"

    @property
    def is_count(self) -> bool:
        return isinstance(self.family.space, Numbers) and self.family.space.whole

    @property
    def reads(self) -> set[Symbol]:
        return {symbol for argument in self.arguments for symbol in argument.free_symbols}

    @property
    def support(self) -> tuple[Expr, Expr]:
        low, high = self.family.support(*self.arguments)
        return S(low), S(high)

    def density(self, value: Expr) -> Expr:
        return self.family.density(sympy, value, *self.arguments)


Noises = dict[Symbol, Noise]
"""In the order in which they were drawn."""


def fresh(noises: Noises, name: str, arguments: Sequence[Expr]) -> Expr:
    """Add a noise, and give the draw in terms of it."""
    if name == "LogNormal":
        return sympy.exp(fresh(noises, "Normal", arguments))
    family, location, scale = FAMILIES[name], S.Zero, S.One
    if family.location_scale:
        *shape, location, scale = arguments
        arguments = (*shape, S.Zero, S.One)
    noise = Noise(family, tuple(arguments))
    if noise.is_count:
        symbol = Dummy(name, integer=True, nonnegative=True)
    else:
        symbol = Dummy(name, real=True, positive=noise.support[0].is_nonnegative or None)
    noises[symbol] = noise
    return location + scale * symbol


def ancestors(symbols: Collection[Symbol], noises: Noises) -> set[Symbol]:
    """The noises that the arguments of these read, and those that theirs read."""
    found: set[Symbol] = set()
    pending = [symbol for symbol in symbols if symbol in noises]
    while pending:
        new = (noises[pending.pop()].reads & noises.keys()) - found
        found |= new
        pending += new
    return found


def covariance(one: Terms, other: Terms, noises: Noises) -> Expr:
    """That of two sums of normal noises, each times its slope."""
    products = (
        slope * other[at] * noises[at].arguments[1] ** 2 for at, slope in one.items() if at in other
    )
    return lowest_terms(sympy.Add(*products))


def pinned(slopes: Terms, value: Expr, noises: Noises) -> dict[Symbol, Expr]:
    """Matheron's rule: normal noises, rewritten to have their law given that sum's value."""
    surprise, spread = value - total(slopes), covariance(slopes, slopes, noises)
    gains = {at: covariance(slopes, {at: S.One}, noises) / spread for at in slopes}
    return {at: at + gain * surprise for at, gain in gains.items()}


def condensed(values: Sequence[Expr], weight: Expr, noises: Noises) -> tuple[list[Expr], Noises]:
    """The same joint law, with no more normal noises than values, if these are linear in them.

    It keeps a long chain of linear equations from carrying every noise along.
    """
    held = weight.free_symbols.union(*(noise.reads for noise in noises.values()))
    spare = [at for at, noise in noises.items() if noise.is_normal and at not in held]
    if len(spare) <= len(values) + SPARE_NOISES:
        return list(values), noises
    lines = [line for value in values if (line := affine(value, spare))]
    if len(lines) < len(values) or not all(
        x.is_Rational for each, _ in lines for x in each.values()
    ):
        return list(values), noises
    kept = {at: noise for at, noise in noises.items() if at not in spare}
    axes: dict[Symbol, Terms] = {}
    shorter = []
    for slopes, rest in lines:  # by Gram and Schmidt
        for symbol, axis in axes.items():
            share = covariance(slopes, axis, noises) / covariance(axis, axis, noises)
            slopes = {at: slopes.get(at, 0) - share * axis.get(at, 0) for at in slopes | axis}
            rest += share * symbol
        if spread := covariance(slopes, slopes, noises):
            axes[symbol := Dummy("Normal", real=True)] = slopes
            kept[symbol] = Noise(FAMILIES["Normal"], (S.Zero, sympy.sqrt(spread)))
            rest += symbol
        shorter.append(rest)
    return shorter, kept


def rewritten(noises: Noises, change: Mapping[Expr, Expr]) -> Noises:
    return {
        symbol: Noise(noise.family, tuple(each.xreplace(change) for each in noise.arguments))
        for symbol, noise in noises.items()
    }


def straightened(expression: Expr, noises: Noises) -> Expr:
    """With like terms gathered in every sum of noises, so that what cancels is gone."""

    def is_noisy(part: Expr) -> bool:
        return not noises.keys().isdisjoint(part.free_symbols)

    def is_linear(part: Expr) -> bool:
        if part.is_Mul:
            return sum(map(is_noisy, part.args)) == 1
        return part in noises or (part.is_Add and is_noisy(part))

    def visit(node: Expr) -> Expr:
        if node.is_Atom or not is_noisy(node):
            return node
        if node.is_Relational:
            return node.func(visit(node.lhs - node.rhs), 0)
        if not is_linear(node):
            return node.func(*map(visit, node.args))
        terms = collect(node, is_linear)
        return total({key: lowest(coefficient) for key, coefficient in terms.items()})

    def lowest(coefficient: Expr) -> Expr:
        if not is_noisy(coefficient):
            plain = coefficient.has(sympy.Add) and not coefficient.has(sympy.Piecewise)
            return lowest_terms(coefficient) if plain else coefficient
        return coefficient.func(*map(visit, coefficient.args))

    return visit(expression)
