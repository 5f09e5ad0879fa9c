"""Mechanisms as charts: the noise is the variable's coordinate given its inputs."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.core.errors import InputError
from kdc.discovery.bridge.stepwise import TERM_COST
from kdc.discovery.functional.additive import TERMS, Additive
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.groups import Group, Groups
from kdc.discovery.functional.mechanisms import Inputs, Mechanism, Mechanisms
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import likeliest, related
from kdc.discovery.result import Result
from kdc.geometry.estimated.splines.basis import Design
from kdc.geometry.estimated.splines.chart import Chart, Form, fit_chart

FEWEST_ROWS = 30  # a smaller sample is left to additive curves


class Charts(Mechanisms):
    """A variable that is no number has no chart, and is left to additive curves."""

    def __init__(self, data: Observations, form: Form) -> None:
        if data.settings.engine not in (None, "spline"):
            raise InputError(
                f"This method restricts the form of the spline engine's charts, and cannot run on "
                f"the engine {data.settings.engine!r}."
            )
        super().__init__(data)
        self.form, self.curves = form, Additive(data, TERMS)
        self.design = Design.fit(data.values.T, np.flatnonzero(data.nominal).tolist())
        self._searched: dict[int, list[tuple[set[int], Inputs]]] = {}
        self._charts: dict[tuple[int, Inputs], Chart] = {}

    def related(self) -> Bools:
        """Also the pairs that only the spread of the noise, or a product, relates."""
        pairs, known = related(self.curves), self.data.known
        if self.form.scale or self.form.products:
            for variable in range(len(self.data)):
                if not self.data.budget.spent("Screening the pairs", variable / len(self.data)):
                    either = np.flatnonzero(known.allowed[:, variable]).tolist()
                    pairs[list(self.select(variable, either).inputs), variable] = True
        return pairs | pairs.T

    def prune(self, variable: int, candidates: Iterable[int]) -> Mechanism:
        """Drop the weakest input while it is not worth its price, on the rows that have it."""
        fit, required = self.select(variable, candidates), self.data.known.required[:, variable]
        while not self.data.budget.exhausted and (
            losses := {
                each: self.worth(fit) - self.worth(self.fit(variable, {*fit.inputs} - {each}, each))
                for each in fit.inputs
                if not required[each]
            }
        ):
            weakest = min(losses, key=losses.__getitem__)
            if losses[weakest] > self.data.price - TERM_COST:
                break
            fit = self.fit(variable, {*fit.inputs} - {weakest})
        return fit

    def findings(self, parents: dict[int, Inputs]) -> Findings:
        """A search that was stopped is weighed with additive curves, which take no time."""
        models = self.curves if self.data.budget.exhausted else self
        return Findings(models, Additive(self.data, terms=1), parents)

    def _charted(self, variable: int, rows: Bools | slice) -> bool:
        values = self.data.values[variable, rows]
        return bool(self.data.numeric[variable] and len(values) >= FEWEST_ROWS and np.ptp(values))

    def _design(self, inputs: Inputs, rows: Bools | slice) -> Design:
        design = self.design.select(inputs)
        return design if isinstance(rows, slice) else design.take(rows)

    def _fit(self, variable: int, inputs: Inputs, gapped: Inputs) -> Mechanism:
        rows = self.data.complete([variable, *inputs, *gapped])
        if not self._charted(variable, rows):
            return self.curves.fit(variable, inputs, *gapped)
        design, response = self._design(inputs, rows), self.data.values[variable, rows]
        chart = None if gapped else self._charts.pop((variable, inputs), None)
        chart = chart or fit_chart(response, design, self.form, design.lines(range(len(inputs))))
        coordinates = chart(response, design)
        z = coordinates.z
        likelihood = float(coordinates.log_slope.sum() + (len(z) - z @ z) / 2)
        size = len(chart.regression.coefficients) - 2  # every mechanism has a mean and a spread
        return Mechanism(variable, inputs, len(z), size, likelihood, partial(self._spread, z, rows))

    def _spread(self, noise: Floats, rows: Bools | slice) -> Floats:
        whole = np.full(self.data.rows, np.nan)
        whole[rows] = noise
        return whole

    def _select(self, variable: int, candidates: Inputs) -> Inputs:
        """Candidates that a larger search did not take would not be taken by a smaller one."""
        rows = self.data.complete([variable])
        if not candidates or not self._charted(variable, rows) or self.data.budget.exhausted:
            return self.curves.select(variable, candidates).inputs
        for offered, chosen in self._searched.setdefault(variable, []):
            if set(chosen) <= set(candidates) <= offered:
                return chosen
        design, required = self._design(candidates, rows), self.data.known.required[:, variable]
        forced = design.lines(np.flatnonzero(required[list(candidates)]).tolist())
        chart = fit_chart(self.data.values[variable, rows], design, self.form, forced)
        chosen = tuple(candidates[each] for each in chart.inputs)
        self._searched[variable].append((set(candidates), chosen))
        if chosen == candidates and not self.data.incomplete[list(chosen)].any():
            self._charts[variable, chosen] = chart
        return chosen


def by_likelihood(data: Observations, form: Form) -> Result:
    """The order in which the charts are likeliest, starting from that of additive curves."""
    charts = Charts(data, form)
    pairs = charts.related()
    search = likeliest(charts, pairs, likeliest(charts.curves, pairs, range(len(data))).order)
    parents = {k: charts.prune(k, fit.inputs).inputs for k, fit in search.mechanisms.items()}
    order = [data.names[each] for each in search.order]
    return charts.findings(parents).result(colliders=True, order=order)


def by_independence(data: Observations, form: Form) -> Result:
    """Take off the bottom the group whose noise, given the others, depends least on them."""
    charts, groups = Charts(data, form), Groups(data)

    def misfit(group: Group, _: list[int], others: list[int]) -> float:
        fits = [charts.select(each, [*groups.past, *others]) for each in group]
        inputs = sorted({each for fit in fits for each in fit.inputs})
        return charts.joint_misfit([charts.curves.fit(each) for each in inputs], fits)

    order = groups.peel(misfit, top=False)
    return charts.findings(groups.parents(charts, order)).result(order=groups.named(order))
