"""Running mechanisms exactly. Finite choices fork the run, and other draws stay symbols."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product
from math import prod

import sympy
from sympy import Expr, S, Symbol

from kdc.core.exact.algebra import Terms, affine, collect_in, reduced
from kdc.core.exact.decide import is_zero
from kdc.core.exact.enclosure import sign
from kdc.core.exact.limit import OutOfReach
from kdc.core.exact.noise import Noises, ancestors, fresh, pinned, rewritten, straightened, variance
from kdc.core.exact.symbols import apply, to_sympy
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

    def observe(self, gap: Expr) -> "World | None":
        """The world given that the gap is zero, weighted by the chance of that, if there is one."""
        gap = straightened(gap, self.noises) if self.noises else gap
        present = [symbol for symbol in self.noises if gap.has(symbol)]
        if not present:
            return self if _vanishes(gap) else None
        read = ancestors(present, self.noises)
        free = [symbol for symbol in present if symbol not in read]
        if line := _linear_part(gap, [each for each in free if self.noises[each].is_normal]):
            slopes, rest = line
            density = FAMILIES["Normal"].density(sympy, rest, 0, sympy.sqrt(variance(slopes)))
            return self._changed(pinned(slopes, -rest), density * WIDTH)
        counts_only = all(self.noises[symbol].is_count for symbol in present)
        for symbol in reversed(free):
            if self.noises[symbol].is_count == counts_only and (
                line := _linear_part(gap, [symbol])
            ):
                return self._solved(symbol, line[0][symbol], line[1])
        raise OutOfReach("an observed value cannot be solved for any of the noises behind it")

    def _solved(self, symbol: Symbol, slope: Expr, rest: Expr) -> "World | None":
        noise, root = self.noises[symbol], -rest / slope
        if noise.is_count and root.is_integer is None:
            raise OutOfReach("an observed count may not be a whole number")
        low, high = noise.support
        inside = apply("<=", [low, root]) * apply("<=", [root, high])
        if inside == 0 or (noise.is_count and not root.is_integer):
            return None
        stretch = S.One if noise.is_count else WIDTH / abs(slope)
        return self._changed({symbol: root}, inside * noise.density(root) * stretch)

    def _changed(self, change: dict[Symbol, Expr], likelihood: Expr) -> "World":
        def changed(value: Expr) -> Expr:
            return (
                straightened(value.xreplace(change), self.noises) if value.has(*change) else value
            )

        values = {name: changed(value) for name, value in self.values.items()}
        return World(values, rewritten(self.noises, change), changed(self.weight) * likelihood)

    def weighted(self, factor: Expr) -> "World":
        return replace(self, weight=self.weight * factor)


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
                return reduce(lambda *pair: _call(function, pair), map(of, arguments))
            case Call(function, arguments):
                return _call(function, map(of, arguments))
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


def _call(function: str, arguments: Iterable[Outcomes]) -> Outcomes:
    def value(*operands: Expr) -> Outcomes:
        result = apply(function, operands)
        if function in COMPARISONS and not result.is_Integer:
            return {S.One: result, S.Zero: 1 - result}
        return {result: S.One}

    return _bind(arguments, value)


def _draw(family: str, arguments: Sequence[Expr], noises: Noises) -> Outcomes:
    if family == "Bernoulli":
        return {S.Zero: 1 - arguments[0], S.One: arguments[0]}
    if family == "Categorical":
        return {sympy.Integer(state): chance for state, chance in enumerate(arguments)}
    return {fresh(noises, family, arguments): S.One}
