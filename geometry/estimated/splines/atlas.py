"""The spline and Gaussian engines.

Outside its targets, a regime is fitted together with the control: what the two share is learned
from both, and terms that multiply the regime's indicator hold the difference. No other regime is
pooled in, since that would assume the invariance under test.
"""

from itertools import compress

import numpy as np

from kdc.core.arrays import Floats
from kdc.core.table import Table
from kdc.geometry.estimated.atlas import Atlas, indicated
from kdc.geometry.estimated.comparison import Comparison, Pool
from kdc.geometry.estimated.coordinates import Coordinates
from kdc.geometry.estimated.delta import Measurement, Tangent, measure, room_for_differences
from kdc.geometry.estimated.invariance import Invariance, Untestable
from kdc.geometry.estimated.splines.basis import CONSTANT, Design
from kdc.geometry.estimated.splines.chart import FLEXIBLE, Chart, Form, fit_best_chart
from kdc.geometry.estimated.splines.regression import Effect, Regression, chain
from kdc.geometry.estimated.splines.selection import contained, refinements
from kdc.geometry.estimated.splines.transform import (
    BODY,
    DETAIL,
    LOCATION,
    SCALE,
    TAILS,
    likelihood,
    transform,
)

SPARE_INPUTS = 4
MOST_SPARE = 100  # coefficients
ROWS_PER_SPARE = 12
LEAST_NOISE = 1e-5  # of a variable's spread: with less it is a function of its predecessors


class SplineAtlas(Atlas):
    """Charts are fitted when they are first needed."""

    def __init__(self, table: Table, form: Form = FLEXIBLE) -> None:
        super().__init__(table)
        self.form = form
        self._alone: dict[tuple[int, int], tuple[Chart, tuple[int, ...]]] = {}
        self._together: dict[tuple[int, int], tuple[Chart, tuple[int, ...]]] = {}

    def coordinates(self, regime: int, variable: int, values: Floats) -> Coordinates:
        if regime != self.control and not self.table.targeted[regime, variable]:
            return self.beside(regime, variable, values)[1]
        if (regime, variable) not in self._alone:
            both = Pool(self.table, regime).compare(variable, range(variable))
            chart = fit_best_chart(
                both.response[both.group], both.design.take(both.group), self.form
            )
            self._alone[regime, variable] = chart, both.inputs
        chart, inputs = self._alone[regime, variable]
        return chart(values[:, variable], values[:, inputs])

    def beside(self, regime: int, variable: int, values: Floats) -> tuple[Coordinates, Coordinates]:
        if regime == self.control or self.table.targeted[regime, variable]:
            return super().beside(regime, variable, values)
        if (regime, variable) not in self._together:
            both = Pool(self.table, regime).compare(variable, range(variable))
            self._together[regime, variable] = self._fit(both), both.inputs
        chart, inputs = self._together[regime, variable]
        response, given = values[:, variable], values[:, inputs]
        return chart(response, indicated(given, False)), chart(response, indicated(given, True))

    def test(self, comparison: Comparison) -> Invariance:
        return comparison.test(self.form)

    def measure(self, comparison: Comparison) -> Measurement:
        chart, group = self._fit(comparison), comparison.group
        design, response = chart.design, chart.axis(comparison.response)
        if np.median(chart.regression.predict(design)[SCALE]) < np.log(LEAST_NOISE):
            raise Untestable("the variable is a function of its predecessors, so it has no chart")
        fit = chart.regression.including(design, _differences(chart, comparison))
        fit = fit.refit(design, likelihood(response))
        wide = fit.including(design, _spare(fit, design, self.form))
        as_control = design.at(indicated(comparison.design.values[group], False))
        own, control = _tangent(wide, response, design), _tangent(wide, response[group], as_control)
        unsupported = comparison.unsupported() & self.form.curves  # a line is known everywhere
        return measure(own, control, group, unsupported, len(fit.coefficients), wide.prior(design))

    def _fit(self, comparison: Comparison) -> Chart:
        design = comparison.design.contrasting(comparison.group)
        return fit_best_chart(comparison.response, design, self.form)


def _differences(chart: Chart, comparison: Comparison) -> list[Effect]:
    """Ways in which the regime may differ that stay in the fit, significant or not.

    Leaving out a difference because it is small would shrink R and hide its uncertainty.
    """
    design, indicator = chart.design, (len(comparison.inputs), 0)
    inputs = dict.fromkeys([*comparison.suspects, *chart.inputs, *range(len(comparison.inputs))])
    wanted = [
        Effect(LOCATION, CONSTANT),
        Effect(SCALE, CONSTANT),
        *(Effect(LOCATION, line) for line in design.lines(inputs) if indicator not in line),
    ]
    sizes = np.cumsum([effect.size(design) for effect in wanted])
    return [
        Effect(channels, part)
        for (channels, term), size in zip(wanted, sizes, strict=True)
        if size <= room_for_differences(comparison.group)
        for part in contained((*term, indicator))
    ]


def _spare(fit: Regression, design: Design, form: Form) -> list[Effect]:
    """The next terms of each part of the chart that the data found a use for, in both regimes."""
    indicator, parts = (len(design.inputs) - 1, 0), [LOCATION]
    if any(fit.terms(part) for part in (TAILS, BODY, DETAIL)):
        parts += [SCALE, TAILS, BODY]
    elif set(fit.terms(SCALE)) - {CONSTANT, (indicator,)}:
        parts += [SCALE]
    inputs = [each for each in fit.inputs if each != indicator[0]][:SPARE_INPUTS]
    wanted = []
    for part in parts:
        growth = form.growth(part)
        terms = [CONSTANT, *(((at, min(growth.finest, 1)),) for at in inputs if growth.finest >= 0)]
        terms += [*fit.terms(part), *refinements(design, fit.terms(part), growth)]
        shared = [term for term in terms if indicator not in term]
        wanted += [Effect(part, each) for term in shared for each in contained((*term, indicator))]
    new = [effect for effect in dict.fromkeys(wanted) if effect not in fit.effects]
    new.sort(key=lambda effect: effect.size(design))
    sizes = np.cumsum([effect.size(design) for effect in new])
    return list(compress(new, sizes <= min(MOST_SPARE, design.rows / ROWS_PER_SPARE)))


def _tangent(fit: Regression, response: Floats, design: Design) -> Tangent:
    z, log_slope, *slopes = transform(response, fit.predict(design))
    return Tangent(Coordinates(z, log_slope), *chain(design, fit.effects, *slopes))
