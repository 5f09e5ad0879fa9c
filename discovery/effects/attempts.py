"""Each way to an estimate: its rows, its estimator, and what it takes for granted."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from kdc.core.arrays import Bools
from kdc.core.graph.identification.routes import Plan, Route
from kdc.core.graph.mixed import MixedGraph
from kdc.core.table import Table
from kdc.discovery.effects.adjustment import by_adjustment
from kdc.discovery.effects.front_door import by_front_door
from kdc.discovery.effects.instrument import by_instrument, by_widening
from kdc.discovery.effects.interval import Interval
from kdc.discovery.effects.plug_in import by_formula
from kdc.discovery.effects.sample import Contrast, Sample
from kdc.io.tables.spelling import listing

Estimator = Callable[[Sample, Contrast, float], Interval]

ONE_POPULATION = "the regimes draw on one population"


@dataclass(frozen=True)
class Attempt:
    plan: Plan
    estimator: Estimator = field(compare=False)
    method: str
    assumptions: tuple[str, ...]
    regimes: tuple[str, ...] = ()
    """The experiments whose rows it uses."""
    control: bool = True
    """It uses the observational rows."""
    local: bool = False
    """It measures the effect only where instruments move the treatment, as if it were a line."""

    def rows(self, table: Table) -> Bools:
        used = [
            each.label in self.regimes or (self.control and regime == table.control)
            for regime, each in enumerate(table.experiments)
        ]
        return np.array(used)[table.regime]


@dataclass(frozen=True, eq=False)
class Attempts:
    table: Table
    graph: MixedGraph
    """With every edge that may be there."""
    kinds: Mapping[str, str]
    """How some regimes change the treatment: "do", "shift", "scale" or "policy"."""
    treatment: str
    outcome: str

    def observational(self, plan: Plan) -> Attempt:
        treatment, outcome, attempt = self.treatment, self.outcome, partial(Attempt, plan)
        covariates, through = listing(plan.covariates), listing(plan.through)
        given = covariates and f" given {covariates}"
        overlap = [f"each compared value of {treatment} can occur at any {covariates}"]
        overlap *= bool(given)
        if plan.route is Route.ADJUSTMENT:
            method = f"adjustment for {covariates}" if given else "plain regression"
            unconfounded = f"nothing confounds {treatment} and {outcome}{given}"
            return attempt(by_adjustment, method, (unconfounded, *overlap))
        if plan.route is Route.FRONT_DOOR:
            carried = f"{treatment} affects {outcome} only through {through}"
            untouched = f"no hidden cause links {through} to {treatment} or to {outcome}{given}"
            method = f"the front door through {through}{given}"
            return attempt(by_front_door, method, (carried, untouched, *overlap))
        if plan.formula is not None:
            names = (*plan.covariates, treatment, outcome)
            estimator = partial(by_formula, formula=plan.formula, names=names)
            positive = f"every combination of {listing(names[:-1])} can occur"
            return attempt(estimator, f"the formula {plan.formula_text}", (positive,))
        excluded = f"nothing but {treatment} links {through} to {outcome}{given}"
        method = f"the instrument{'s' * (len(plan.through) > 1)} {through}{given}"
        return attempt(by_instrument, method, (excluded, self._uniform), local=True)

    def randomised(self) -> Iterator[Attempt]:
        """The experiments that cut the treatment off from its causes need no control."""
        if hard := self._of_kind("do"):
            blind = f"the experiment set {self.treatment} without regard to anything else"
            premises = blind, _spared(hard)
            plan, method = Plan(Route.EXPERIMENT), _named(hard)
            yield Attempt(plan, by_adjustment, method, premises, hard, control=False)

    def pooled(self, plan: Plan) -> Iterator[Attempt]:
        """An experiment on the treatment alone leaves the graph as it is, so its plans still hold.

        They then speak for everyone, and for any curve, as an instrument cannot.
        """
        alone = {each.label for each in self.table.experiments if len(each.targets or ()) == 1}
        regimes = tuple(r for r, kind in self._usable.items() if r in alone and kind != "policy")
        if regimes and plan.route in (Route.ADJUSTMENT, Route.FRONT_DOOR, Route.FORMULA):
            plain = self.observational(plan)
            method = f"{_named(regimes)} with the control, and {plain.method}"
            premises = (*plain.assumptions, _spared(regimes), ONE_POPULATION)
            yield replace(plain, method=method, assumptions=premises, regimes=regimes)

    def against_control(self) -> Iterator[Attempt]:
        """Which regime a row is in moves the treatment, and nothing else that matters."""

        def attempt(regimes: tuple[str, ...], estimator: Estimator, method: str) -> Attempt:
            premises = _spared(regimes), ONE_POPULATION, self._uniform
            return Attempt(Plan(Route.EXPERIMENT), estimator, method, premises, regimes, local=True)

        if regimes := tuple(self._usable):
            yield attempt(regimes, by_instrument, f"{_named(regimes)} as an instrument")
        if scaled := self._of_kind("scale"):
            yield attempt(scaled, by_widening, f"the change of spread in {_named(scaled)}")

    @cached_property
    def _usable(self) -> dict[str, str | None]:
        """The regimes that reach the outcome through the treatment alone, each with its kind.

        One in which the treatment is constant sets it.
        """
        table, treatment = self.table, self.treatment
        causes = self.graph.cut_into(treatment).ancestors(self.outcome) - {treatment}
        values = table.values[:, table.index(treatment)]
        found: dict[str, str | None] = {}
        for regime, each in enumerate(table.experiments):
            if treatment in (targets := each.targets or ()) and causes.isdisjoint(targets):
                seen = values[(table.regime == regime) & ~np.isnan(values)]
                constant = len(seen) > 1 and np.ptp(seen) == 0
                found[each.label] = self.kinds.get(each.label, "do" if constant else None)
        return found

    def _of_kind(self, wanted: str) -> tuple[str, ...]:
        return tuple(label for label, kind in self._usable.items() if kind == wanted)

    @property
    def _uniform(self) -> str:
        return f"the effect is the same for those whose {self.treatment} is moved as for the rest"


def _named(regimes: tuple[str, ...]) -> str:
    return f"the experiment{'s' * (len(regimes) > 1)} {listing(regimes)}"


def _spared(regimes: tuple[str, ...]) -> str:
    return f"{listing(regimes)} changed nothing but {'their' if regimes[1:] else 'its'} targets"
