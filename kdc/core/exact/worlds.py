"""Running mechanisms exactly. Finite choices fork the run, and other draws stay symbols."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product
from math import prod

import sympy
from sympy import Expr, S, Symbol

from kdc.core.exact.algebra import Terms, affine, collect_in, reduced
from kdc.core.exact.enclosure import sign
from kdc.core.exact.limit import OutOfReach
from kdc.core.exact.noise import (
    SPARE_NOISES,
    Noises,
    ancestors,
    condensed,
    covariance,
    fresh,
    pinned,
    rewritten,
    straightened,
)
from kdc.core.exact.regions import cased, conditions
from kdc.core.exact.signs import is_zero
from kdc.core.exact.symbols import apply, indicator, to_sympy
from kdc.core.exact.unwrapping import plainer, unwrapped
from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import Call, Draw, Expression, Match
from kdc.core.model.functions import COMPARISONS, FUNCTIONS

WIDTH = sympy.Dummy("dx", positive=True)
"""An observed number is an interval of this infinitesimal width, so an atom outweighs a density."""

Outcomes = dict[Expr, Expr]
"""The chance of each value."""


@dataclass(frozen=True)
class Known(Expression):
    """A value that is already SymPy's."""

    value: Expr


@dataclass(frozen=True)
class World:
    """One way through the finite choices so far. Its chance is the mean of `weight`."""

    values: dict[str, Expr]
    noises: Noises = field(default_factory=dict)
    weight: Expr = S.One

    def evaluate(self, expression: Expression) -> Iterator[tuple[Expr, "World"]]:
        """Each value that the expression may take, with the world in which it does."""
        noises = dict(self.noises)
        for value, chance in _outcomes(expression, self.values, noises).items():
            if chance != 0:
                value = straightened(value, noises) if noises else value
                yield value, World(self.values, noises, self.weight * chance)

    def assign(self, name: str, value: Expr) -> "World":
        return World(self.values | {name: value}, self.noises, self.weight)

    def observe(self, gap: Expr, width: Expr = WIDTH) -> Iterator["World"]:
        """The worlds in which the gap is zero, each weighted by the chance of that.

        A continuous gap counts as zero within the infinitesimal width.
        """
        gap = straightened(gap, self.noises) if self.noises else gap
        present = [symbol for symbol in self.noises if gap.has(symbol)]
        if not present:
            yield from [self] * _vanishes(gap)
        elif (solved := self._by_a_noise(gap, present, width)) is not None:
            yield from solved
        elif found := conditions(gap := cased(gap), present):
            for truth, share in ((S.true, indicator(found[0])), (S.false, indicator(~found[0]))):
                yield from self.weighted(share).observe(gap.xreplace({found[0]: truth}), width)
        elif curve := unwrapped(gap, present):
            for root, slope in curve.roots.items() if curve.reached != 0 else ():
                reached = self.weighted(curve.reached)
                yield from reached.observe(curve.inner - root, width / abs(slope))
        else:
            raise OutOfReach("an observed value cannot be solved for any of the noises behind it")

    def _by_a_noise(self, gap: Expr, present: list[Symbol], width: Expr) -> list["World"] | None:
        """None unless the gap is linear in a noise that no other noise in it depends on."""
        read = ancestors(present, self.noises)
        free = [symbol for symbol in present if symbol not in read]
        if line := _linear_part(gap, [each for each in free if self.noises[each].is_normal]):
            slopes, rest = line
            spread = covariance(slopes, slopes, self.noises)
            density = FAMILIES["Normal"].density(sympy, rest, 0, sympy.sqrt(spread))
            return [self._changed(pinned(slopes, -rest, self.noises), density * width)]
        counts_only = all(self.noises[symbol].is_count for symbol in present)
        for symbol in reversed(free):
            line = _linear_part(gap, [symbol])
            if line and self.noises[symbol].is_count == counts_only:
                slope = line[0][symbol]
                return self._solved(symbol, -line[1] / slope, width / abs(slope))
        return None

    def _solved(self, symbol: Symbol, root: Expr, width: Expr) -> list["World"]:
        noise = self.noises[symbol]
        if noise.is_count and root.is_integer is None:
            raise OutOfReach("an observed count may not be a whole number")
        low, high = noise.support
        inside = apply("<=", [low, root]) * apply("<=", [root, high])
        if inside == 0 or (noise.is_count and not root.is_integer):
            return []
        likelihood = inside * noise.density(root) * (S.One if noise.is_count else width)
        return [self._changed({symbol: root}, likelihood)]

    def _changed(self, change: dict[Symbol, Expr], likelihood: Expr) -> "World":
        def changed(value: Expr) -> Expr:
            return (
                straightened(value.xreplace(change), self.noises) if value.has(*change) else value
            )

        values = {name: changed(value) for name, value in self.values.items()}
        return World(values, rewritten(self.noises, change), changed(self.weight) * likelihood)

    def weighted(self, factor: Expr) -> "World":
        return replace(self, weight=self.weight * factor)


def merged(worlds: Iterable[World], live: Container[str]) -> list[World]:
    """Without the values that nothing will read, and with worlds that then agree added up."""
    sums: dict[Hashable, World] = {}
    for world in worlds:
        values = {name: value for name, value in world.values.items() if name in live}
        key = *values.values(), *((at, each.arguments) for at, each in world.noises.items())
        weight = world.weight + sums[key].weight if key in sums else world.weight
        sums[key] = World(values, world.noises, weight)
    return list(map(_condensed, sums.values()))


def _condensed(world: World) -> World:
    if len(world.noises) <= SPARE_NOISES:
        return world
    values, noises = condensed(list(world.values.values()), world.weight, world.noises)
    return World(dict(zip(world.values, values, strict=True)), noises, world.weight)


def _vanishes(gap: Expr) -> bool:
    if gap.is_number and (order := sign(gap)) is not None:
        return order == 0
    if gap.free_symbols and reduced(gap).is_nonzero:
        return False
    if is_zero(gap):
        return True
    raise OutOfReach("whether the condition can hold depends on the values of the symbols")


def _linear_part(gap: Expr, symbols: list[Symbol]) -> tuple[Terms, Expr] | None:
    """Slopes, not all zero, along as many of the noises as enter linearly; later ones first."""
    while symbols:
        curved = [term for term in collect_in(gap, symbols) if term != 1 and term not in symbols]
        if not curved:
            break
        earliest = {next(each for each in symbols if term.has(each)) for term in curved}
        symbols = [symbol for symbol in symbols if symbol not in earliest]
    line = affine(gap, symbols)
    return line if line and any(slope.is_nonzero for slope in line[0].values()) else None


def _outcomes(expression: Expression, values: dict[str, Expr], noises: Noises) -> Outcomes:
    def of(node: Expression) -> Outcomes:
        match node:
            case Known(value):
                return {value: S.One}
            case Match(subject, branches):
                return _bind([of(subject)], lambda state: of(branches[state]))
            case Draw(family, arguments):
                return _bind(map(of, arguments), lambda *each: _draw(family, each, noises))
            case Call(function, arguments) if FUNCTIONS[function].arity is None:
                return reduce(lambda *pair: _call(function, pair, noises), map(of, arguments))
            case Call(function, arguments):
                return _call(function, map(of, arguments), noises)
        return {to_sympy(node, values): S.One}

    return of(expression)


def _bind(arguments: Iterable[Outcomes], then: Callable[..., Outcomes]) -> Outcomes:
    """The outcomes of a step whose arguments are drawn independently."""
    result: Outcomes = defaultdict(lambda: S.Zero)
    for case in product(*(each.items() for each in arguments)):
        chance = prod(each for _, each in case if each is not S.One)
        if chance != 0:
            for value, then_chance in then(*(value for value, _ in case)).items():
                result[value] += chance * then_chance
    return result


def _call(function: str, arguments: Iterable[Outcomes], noises: Noises) -> Outcomes:
    def value(*operands: Expr) -> Outcomes:
        if function not in COMPARISONS:
            return {apply(function, operands): S.One}
        left, right = operands
        truth = apply(function, [plainer(left - right, noises) if noises else left - right, S.Zero])
        return {truth: S.One} if truth.is_Integer else {S.One: truth, S.Zero: 1 - truth}

    return _bind(arguments, value)


def _draw(family: str, arguments: Sequence[Expr], noises: Noises) -> Outcomes:
    if family == "Bernoulli":
        return {S.Zero: 1 - arguments[0], S.One: arguments[0]}
    if family == "Categorical":
        return {sympy.Integer(state): chance for state, chance in enumerate(arguments)}
    return {fresh(noises, family, arguments): S.One}
