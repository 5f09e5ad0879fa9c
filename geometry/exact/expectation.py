"""Means under a regime: in closed form where there is one, and else by quadrature."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import sympy as sp

from kdc.core.arrays import Floats
from kdc.core.exact.algebra import collect_in, split_exponent
from kdc.core.exact.limit import OutOfReach
from kdc.core.model.distributions import FAMILIES
from kdc.geometry.exact.algebra.compiling import Evaluator
from kdc.geometry.exact.algebra.integrals import CHUNK
from kdc.geometry.exact.algebra.rules import lattice_rule, nested_rule
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.laws.sources import Score, Source
from kdc.geometry.exact.laws.system import Equation, System, sources_of
from kdc.geometry.exact.quantity import ROUNDING, Quantity, Undefined

Columns = Mapping[Expr, Floats]

TOLERANCE = 2e-3  # the relative error at which refining stops
REPEATS = 8  # shifted copies of the lattice, whose spread measures its error
STANDARD_ERRORS = 3
POINTS = (256, 1024, 4096, 16384)  # in each copy, in turn
PILOT_POINTS = 64  # in each copy, for choosing the rule over the latents
MOST_NODES = 4000  # of that rule
MOST_WORK = 4_000_000  # points times nodes: about a second
UNSETTLED = 0.1  # an error above this share of the integrand's size shows tails that are too heavy
MOST_LOST = 0.01  # the share of points at which the integrand may fail to be a number


def closed_mean(system: System, expression: Expr) -> Expr:
    """Sum over finite sources, and take the moments of the others. Or raise `OutOfReach`."""
    ancestors = system.ancestors(expression.free_symbols)
    for count in reversed(range(len(ancestors))):
        equation, earlier = ancestors[count], sources_of(ancestors[:count])
        if equation.sources and not equation.discrete:
            _powers(expression, equation.symbol)  # give up before formulas nest
        expression = expression.xreplace({equation.symbol: equation.value})
        for source in reversed(equation.sources):
            if source not in earlier:
                expression = _over_source(expression, source)
    for score in sorted(expression.atoms(Score), key=sp.default_sort_key):
        expression = _over_score(expression, score)
    if expression.has(sp.nan, sp.zoo, sp.oo):
        raise Undefined("the mean is infinite, as the tails are too heavy")
    return expression


def _powers(expression: Expr, x: Expr) -> list[tuple[Expr, int, Expr]]:
    """The expression as a sum of `coefficient * x**power * exp(rate * x)`."""
    terms = []
    for key, coefficient in collect_in(expression, {x}).items():
        rest, exponent = split_exponent(key)
        factor, power = rest.as_coeff_exponent(x)
        rate = exponent.diff(x)
        if factor.has(x) or rate.has(x) or not (power.is_Integer and power >= 0):
            raise OutOfReach("the mean has no closed form")
        terms.append((coefficient * factor * sp.exp(exponent.subs(x, 0)), int(power), rate))
    return terms


def _over_source(expression: Expr, source: Source) -> Expr:
    if source.masses:
        return source.summed(expression)
    if source.family == "Normal":
        return expression.xreplace({source.symbol: source.quantile})
    terms, moment = _powers(expression, source.symbol), FAMILIES[source.family].moment
    if any(rate != 0 for *_, rate in terms):
        raise OutOfReach("the mean has no closed form")
    return sp.Add(*(factor * moment(sp, power, *source.arguments) for factor, power, _ in terms))


def _over_score(expression: Expr, score: Expr) -> Expr:
    """Tilting a standard normal by exp(rate * x) moves its mean to the rate."""
    moment = FAMILIES["Normal"].moment
    return sp.Add(
        *(
            factor * sp.exp(rate**2 / 2) * moment(sp, power, rate, 1)
            for factor, power, rate in _powers(expression, score)
        )
    )


@dataclass(frozen=True)
class Integrand:
    """A function of the symbols that it `reads`, computed with a rule of some level for latents."""

    reads: frozenset[Expr]
    values: Callable[[Columns, int], Floats]
    nodes: Callable[[int], int]

    @staticmethod
    def of(expression: Expr) -> "Integrand":
        latents = max((len(each.variables) for each in expression.atoms(sp.Integral)), default=0)
        return Integrand(
            frozenset(expression.free_symbols),
            lambda columns, level: Evaluator(columns, level=level).together([expression])[0],
            lambda level: len(nested_rule(latents, level).weights),
        )

    def capped(self) -> "Integrand":
        """At most 1. The mean of this is 0 when the other is, and it has no heavy tail."""
        return replace(self, values=lambda columns, n: np.minimum(self.values(columns, n), 1))

    def at(self, points: "Points", level: int) -> Floats:
        """`[copy, point]`"""
        values, step = np.empty(points.weights.size), max(CHUNK // self.nodes(level), 1)
        read = {symbol: each for symbol, each in points.columns.items() if symbol in self.reads}
        with np.errstate(all="ignore"):
            for start in range(0, len(values), step):
                rows = slice(start, start + step)
                values[rows] = self.values({key: each[rows] for key, each in read.items()}, level)
        return values.reshape(points.weights.shape)


@dataclass(frozen=True, eq=False)
class Points:
    """Weighted points that stand for a regime's law. `weights[copy, point]` sum to 1 by copy."""

    columns: Columns
    weights: Floats

    @staticmethod
    def of(system: System, symbols: Iterable[Expr], count: int) -> "Points":
        symbols = frozenset(symbols)
        ancestors = system.ancestors(symbols)
        scores = {source.score for source in sources_of(ancestors)}
        scores |= {symbol for symbol in symbols if isinstance(symbol, Score)}
        return _points(ancestors, frozenset(scores), count)

    def means(self, values: Floats) -> Floats:
        """By copy, without the points at which the value is no number."""
        return np.asarray(np.sum(self.weights * values, axis=1, where=np.isfinite(values)))

    def share(self, chosen: np.typing.NDArray[np.bool_]) -> float:
        return float(self.weights[chosen].sum()) / REPEATS


@lru_cache(maxsize=len(POINTS) + 1)  # the residuals of one regime often read the same variables
def _points(ancestors: tuple[Equation, ...], scores: frozenset[Expr], count: int) -> Points:
    generator = np.random.default_rng(count)
    rules = [lattice_rule(len(scores), count, generator) for _ in range(REPEATS)]
    nodes = np.hstack([rule.nodes for rule in rules])
    columns = dict(zip(sorted(scores, key=sp.default_sort_key), nodes, strict=True))
    for equation in ancestors:
        if equation.open:
            raise OutOfReach(f"the mechanism of {equation.name} is left open")
        at = Evaluator(columns)
        for source in equation.sources:
            at.known[source.symbol] = at(source.quantile)
        columns[equation.symbol] = np.broadcast_to(at(equation.value), REPEATS * count)
    return Points(columns, np.array([rule.weights for rule in rules]))


def quadrature(system: System, integrand: Integrand) -> Quantity:
    """The mean, with an error that adds the lattice's, the inner rule's and that of lost points."""
    level, inner_error = _inner_level(system, integrand)
    affordable = [n for n in POINTS if n * REPEATS * integrand.nodes(level) <= MOST_WORK]
    for count in affordable or POINTS[:1]:
        points = Points.of(system, integrand.reads, count)
        values = integrand.at(points, level)
        if (lost := points.share(~np.isfinite(values))) > MOST_LOST:
            raise OutOfReach("quadrature fails, as the two regimes hardly overlap")
        value, error = _mean_and_error(points.means(values))
        if error <= max(TOLERANCE * abs(value), inner_error, ROUNDING):
            break
    if not error <= UNSETTLED * points.means(np.abs(values)).mean() + ROUNDING:
        raise OutOfReach("quadrature does not settle: rare points decide the mean, if it is finite")
    error += inner_error + lost * np.abs(values[np.isfinite(values)]).max()
    return Quantity("numeric", value=value, error=float(error), note="by quadrature")


def _mean_and_error(copies: Floats) -> tuple[float, float]:
    with np.errstate(all="ignore"):
        return float(copies.mean()), float(STANDARD_ERRORS * copies.std(ddof=1) / np.sqrt(REPEATS))


def _inner_level(system: System, integrand: Integrand) -> tuple[int, float]:
    """The first level of the rule over latents that the next one confirms, and their distance."""
    if integrand.nodes(0) == integrand.nodes(1):
        return 0, 0.0
    points = Points.of(system, integrand.reads, PILOT_POINTS)
    level, coarse = 0, integrand.at(points, 0)
    while True:
        fine = integrand.at(points, level + 1)
        change = sum(map(abs, _mean_and_error(points.means(fine - coarse))))
        allowed = max(TOLERANCE / 2 * points.means(np.abs(fine)).mean(), ROUNDING**2)
        if change <= allowed and np.isfinite(coarse).all():
            return level, 2 * change
        level, coarse = level + 1, fine
        if integrand.nodes(level + 1) > MOST_NODES:
            return level, change
