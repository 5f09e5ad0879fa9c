"""Each way to an estimate: its rows, its estimator, and what it takes for granted."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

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


@dataclass(frozen=True, eq=False)
class Attempt:
    plan: Plan
    rows: Bools
    estimator: Estimator
    method: str
    assumptions: tuple[str, ...]
    local: bool = False
    """It measures the effect only where instruments move the treatment, as if it were a line."""


def observational(plan: Plan, table: Table, treatment: str, outcome: str, seed: int) -> Attempt:
    covariates, through = listing(plan.covariates), listing(plan.through)
    given = f" given {covariates}" if covariates else ""
    overlap = (f"each compared value of {treatment} can occur at any {covariates}",) * bool(given)
    attempt = partial(Attempt, plan, table.regime == table.control)
    if plan.route is Route.ADJUSTMENT:
        method = f"adjustment for {covariates}" if given else "regression; no adjustment is needed"
        unconfounded = f"nothing confounds {treatment} and {outcome}{given}"
        return attempt(by_adjustment, method, (unconfounded, *overlap))
    if plan.route is Route.FRONT_DOOR:
        carried = f"{treatment} affects {outcome} only through {through}"
        untouched = f"no hidden cause links {through} to {treatment} or to {outcome}{given}"
        method = f"the front door through {through}{given}"
        return attempt(by_front_door, method, (carried, untouched, *overlap))
    if plan.formula is not None:
        names = (*plan.covariates, treatment, outcome)
        estimator = partial(by_formula, formula=plan.formula, names=names, seed=seed)
        positive = f"every combination of {listing(names)} can occur"
        return attempt(estimator, f"the formula {plan.formula_text}", (positive,))
    excluded = f"nothing but {treatment} links {through} to {outcome}{given}"
    method = f"the instrument{'s' * (len(plan.through) > 1)} {through}{given}"
    return attempt(by_instrument, method, (excluded, _uniform(treatment)), local=True)


def experimental(
    table: Table, graph: MixedGraph, kinds: Mapping[str, str], treatment: str, outcome: str
) -> Iterator[Attempt]:
    """Hard experiments alone, then all of them as instruments against the control.

    `kinds` says of some regimes whether they "do", "shift" or "scale" the treatment. One in which
    it is constant sets it. A regime is of no use if it has another way to the outcome in `graph`.
    """
    causes = graph.cut_into(treatment).ancestors(outcome) - {treatment}
    values = table.values[:, table.index(treatment)]
    found: dict[int, str | None] = {}
    for regime, each in enumerate(table.experiments):
        seen = values[(table.regime == regime) & ~np.isnan(values)]
        if (
            treatment in (targets := each.targets or ())
            and causes.isdisjoint(targets)
            and len(seen)
        ):
            found[regime] = "do" if np.ptp(seen) == 0 else kinds.get(each.label)

    def attempt(regimes: list[int], estimator: Estimator, method: str) -> Attempt:
        labels = tuple(table.experiments[regime].label for regime in regimes)
        alike = f"{listing(labels)} changed nothing but {'their' if regimes[1:] else 'its'} targets"
        plan, rows = Plan(Route.EXPERIMENT, through=labels), np.isin(table.regime, regimes)
        return Attempt(plan, rows, estimator, method % listing(labels), (alike,))

    def against_control(regimes: list[int], estimator: Estimator, method: str) -> Attempt:
        plain = attempt(regimes, estimator, method)
        rows = plain.rows | (table.regime == table.control)
        alike = "the regimes draw on one population"
        assumptions = (*plain.assumptions, alike, _uniform(treatment))
        return replace(plain, rows=rows, assumptions=assumptions, local=True)

    if hard := [regime for regime, kind in found.items() if kind == "do"]:
        randomised = attempt(hard, by_adjustment, "the experiment %s")
        blind = f"the experiment set {treatment} without regard to anything else"
        yield replace(randomised, assumptions=(blind, *randomised.assumptions))
    if found:
        yield against_control([*found], by_instrument, "the experiment %s as an instrument")
    if scaled := [regime for regime, kind in found.items() if kind == "scale"]:
        yield against_control(scaled, by_widening, "the change of spread in the experiment %s")


def _uniform(treatment: str) -> str:
    return f"the effect is the same for those whose {treatment} is moved as for the rest"
