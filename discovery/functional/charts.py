"""Mechanisms as charts: the noise is the variable's coordinate given its inputs."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.core.errors import InputError
from kdc.discovery.bridge.gram.stepwise import TERM_COST
from kdc.discovery.functional.additive import TERMS, Additive
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.groups import Group, Groups
from kdc.discovery.functional.mechanisms import Inputs, Mechanism, Mechanisms
from kdc.discovery.functional.noise import negentropy
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import related
from kdc.discovery.result import Result
from kdc.geometry.estimated.splines.basis import Design
from kdc.geometry.estimated.splines.chart import Form, fit_chart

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
        self.responses = _unrounded(data)
        self._searched: dict[int, list[tuple[set[int], Inputs]]] = {}
        self._charts: dict[tuple[int, Inputs], Mechanism] = {}

    def related(self) -> Bools:
        """Also the pairs that only the spread of the noise, or a product, relates."""
        curves, data = self.curves, self.data
        pairs, joinable = related(curves), data.known.allowed | data.known.allowed.T
        for variable in np.flatnonzero(data.numeric).tolist():
            if (self.form.scale or self.form.products) and not data.budget.spent("Screening"):
                fit = curves.fit(variable, np.flatnonzero(pairs[variable]).tolist())
                for each in np.flatnonzero(joinable[variable] & ~pairs[variable]).tolist():
                    p_value = curves.misfit(curves.fit(each), fit)
                    pairs[variable, each] = p_value < data.level / len(data)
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

    def _charted(self, variable: int, rows: Bools | slice) -> bool:
        values = self.data.values[variable, rows]
        return bool(self.data.numeric[variable] and len(values) >= FEWEST_ROWS and np.ptp(values))

    def _fit(self, variable: int, inputs: Inputs, gapped: Inputs) -> Mechanism:
        rows = self.data.complete([variable, *inputs, *gapped])
        if not self._charted(variable, rows):
            return self.curves.fit(variable, inputs, *gapped)
        if not gapped and (variable, inputs) in self._charts:
            return self._charts[variable, inputs]
        return self._chart(variable, inputs, inputs, rows)

    def _chart(
        self, variable: int, offered: Inputs, forced: Inputs, rows: Bools | slice
    ) -> Mechanism:
        design, response = self.design.select(offered), self.responses[variable, rows]
        design = design if isinstance(rows, slice) else design.take(rows)
        chart = fit_chart(response, design, self.form, design.lines(map(offered.index, forced)))
        coordinates = chart(response, design)
        z, inputs = coordinates.z, tuple(sorted({*forced, *(offered[k] for k in chart.inputs)}))
        likelihood = float(coordinates.log_slope.sum() + (len(z) - z @ z) / 2)
        size = len(chart.regression.coefficients) - 2  # every mechanism has a mean and a spread
        return Mechanism(variable, inputs, len(z), size, likelihood, partial(self._spread, z, rows))

    def _shape(self, mechanism: Mechanism) -> float:
        """A chart rounds off sharp edges, which would favour the direction that has none."""
        if not self.data.smooth[mechanism.variable]:
            return 0.0
        return mechanism.rows * negentropy(self.noise(mechanism))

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
        required = tuple(each for each in candidates if self.data.known.required[each, variable])
        fit = self._chart(variable, candidates, required, rows)
        self._searched[variable].append((set(candidates), fit.inputs))
        if not self.data.incomplete[list(fit.inputs)].any():
            self._charts.setdefault((variable, fit.inputs), fit)
        return fit.inputs


def _unrounded(data: Observations) -> Floats:
    """Tied values spread over their rounding interval, lest a density gain by spiking on them.

    The draws follow the sorted rows, so the order of the rows changes nothing.
    """
    values, draws = data.values.copy(), np.empty_like(data.values)
    rng = np.random.default_rng(data.settings.seed)
    draws[:, np.lexsort(values)] = rng.uniform(-0.5, 0.5, values.shape)
    for row, draw in zip(values, draws, strict=True):
        distinct, counts = np.unique(row[~np.isnan(row)], return_counts=True)
        if 1 < len(distinct) < counts.sum():
            gaps = np.diff(distinct)
            nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
            row += draw * np.interp(row, distinct, nearest * (counts > 1))
    return values


def by_likelihood(data: Observations, form: Form) -> Result:
    """The order in which the charts are likeliest, starting from that of additive curves.

    The reverse of an additive mechanism is often close to a location-scale one. So a spread is let
    vary only if the curves leave dependent noise.
    """
    charts, lines, groups = Charts(data, form), Additive(data, terms=1), Groups(data)
    pairs = charts.related()
    order = groups.likeliest(charts.curves, pairs, groups.members)
    findings = Findings(charts.curves, lines, groups.parents(charts.curves, order, pairs))
    if not data.budget.exhausted and not (form.scale and _independent(findings, pairs, order)):
        order = groups.likeliest(charts, pairs, order)
        parents = groups.parents(charts, order, pairs)
        findings = Findings(charts.curves if data.budget.exhausted else charts, lines, parents)
    if data.settings.groups:
        return findings.result(order=groups.named(order))
    return findings.result(colliders=True, order=[name for (name,) in groups.named(order)])


def _independent(findings: Findings, pairs: Bools, order: Sequence[Group]) -> bool:
    """Whether each variable's noise is independent of the related ones in earlier groups."""
    models, rank = findings.models, np.full(len(pairs), -1)
    for place, group in enumerate(order):
        rank[list(group)] = place
    tested = np.argwhere(pairs & (rank[:, None] < rank)).tolist()
    p_values = (models.misfit(models.fit(a), findings.mechanism(b)) for a, b in tested)
    return all(p_value > models.data.level / len(tested) for p_value in p_values)
