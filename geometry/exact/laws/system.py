"""A model in one regime, as an equation for each visible variable.

Latents are written out, so an equation reads only visible parents and sources. Two variables are
confounded when they share a source.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import sympy as sp

from kdc.core.exact.symbols import symbol, to_sympy
from kdc.core.graph.mixed import reachable
from kdc.core.model.models import Model, Variable
from kdc.core.model.regimes import Regime
from kdc.core.model.spaces import Space, is_discrete
from kdc.core.model.unfolding import Unfolder
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.laws.sources import Source


class Open(sp.Function):  # type: ignore[misc]
    """A mechanism that the model leaves open. The first argument tells one from another."""

    is_real = True


@dataclass(frozen=True)
class Equation:
    """x = value. `sources` are all those behind the value, each after the ones that it reads."""

    name: str
    space: Space
    value: Expr
    sources: tuple[Source, ...]

    @cached_property
    def symbol(self) -> Expr:
        return symbol(self.name, self.space)

    @cached_property
    def discrete(self) -> bool:
        counts = [source.symbol for source in self.sources if not source.continuous]
        return is_discrete(self.space) or self.value in counts

    @cached_property
    def reads(self) -> frozenset[Expr]:
        return frozenset(self.value.free_symbols).union(*(each.reads for each in self.sources))

    @cached_property
    def open(self) -> bool:
        parts = [self.value, *(part for source in self.sources for part in source.arguments)]
        return any(part.has(Open) for part in parts)

    @cached_property
    def in_scores(self) -> Expr:
        """The value in terms of visible parents and standard normal scores."""
        value = self.value
        for source in reversed(self.sources):
            value = value.xreplace({source.symbol: source.quantile})
        return value


def sources_of(equations: Iterable[Equation]) -> tuple[Source, ...]:
    """Each once, and after those that it reads."""
    return tuple(dict.fromkeys(source for each in equations for source in each.sources))


def behind(expression: Expr, sources: Sequence[Source]) -> tuple[Source, ...]:
    """Those of the sources that an expression reads, directly or through others."""
    reads = {source.symbol: source.reads for source in sources}
    found = reachable(expression.free_symbols, lambda each: reads.get(each, ()))
    return tuple(source for source in sources if source.symbol in found)


@dataclass(frozen=True, eq=False)
class System:
    """`fixed` gives the parameters that are numbers here, and not symbols."""

    model: Model
    fixed: Mapping[Expr, Expr]
    equations: Mapping[str, Equation]
    latents: Mapping[str, Equation]
    targets: tuple[str, ...] = ()

    @staticmethod
    def of(model: Model, fixed: Mapping[Expr, Expr]) -> "System":
        equations: dict[str, Equation] = {}
        latents: dict[str, Equation] = {}
        system = System(model, fixed, equations, latents)
        for variable in model.variables:
            (latents if variable.latent else equations)[variable.name] = system._equation(variable)
        return system

    def under(self, regime: Regime) -> "System":
        changed = self.model.under(regime)
        new = {name: self._equation(changed.variable(name), regime.name) for name in regime.targets}
        targets = tuple(name for name in self.equations if name in new)
        return replace(self, equations={**self.equations, **new}, targets=targets)

    @cached_property
    def districts(self) -> dict[str, tuple[Equation, ...]]:
        """The district of each variable among itself and its predecessors, in order."""
        districts: dict[str, tuple[Equation, ...]] = {}
        latest: dict[Source, str] = {}  # the variable whose district took the source in last
        for name, equation in self.equations.items():
            joined = {latest[source] for source in equation.sources if source in latest}
            earlier = [member for each in joined for member in districts[each]]
            districts[name] = (*sorted(earlier, key=lambda m: self.position[m.name]), equation)
            latest |= {source: name for source, each in latest.items() if each in joined}
            latest |= dict.fromkeys(equation.sources, name)
        return districts

    @cached_property
    def whole_districts(self) -> dict[str, tuple[Equation, ...]]:
        """The district of each variable among all."""
        return {member.name: each for each in self.districts.values() for member in each}

    def ancestors(self, symbols: Iterable[Expr]) -> tuple[Equation, ...]:
        """The equations of the variables among these symbols, and of their ancestors, in order."""
        reads = {each.symbol: each.reads for each in self.equations.values()}
        found = reachable(symbols, lambda each: reads.get(each, ()))
        return tuple(each for each in self.equations.values() if each.symbol in found)

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.equations)}

    @cached_property
    def symbols(self) -> frozenset[Expr]:
        return frozenset(each.symbol for each in self.equations.values())

    def _equation(self, variable: Variable, regime: str = "") -> Equation:
        hidden = [self.latents[name] for name in variable.parents if name in self.latents]
        values = {each.name: each.value for each in hidden} | {
            name: self.equations[name].symbol for name in variable.parents if name in self.equations
        }
        sources, numbers = list(sources_of(hidden)), count()

        def draw(family: str, arguments: Sequence[Expr]) -> Expr:
            if family == "LogNormal":
                return sp.exp(draw("Normal", arguments))
            given = tuple(each.xreplace(self.fixed) for each in arguments)
            sources.append(Source(variable.name, next(numbers), family, given))
            return sources[-1].symbol

        unfolder = Unfolder()
        mechanism = variable.mechanism and unfolder.expression(variable.mechanism)
        for step in (*unfolder.variables, replace(variable, mechanism=mechanism)):
            if step.mechanism is None:
                inputs = [*map(values.get, step.parents), draw("Normal", sp.S((0, 1)))]
                value = Open(sp.Dummy(f"{regime}`{step.name}", 0), *inputs)
            else:
                value = to_sympy(step.mechanism, values, draw)
            values[step.name] = value = value.xreplace(self.fixed)
        return Equation(variable.name, variable.space, value, behind(value, sources))
