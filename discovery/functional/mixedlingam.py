"""LiNGAM for continuous with discrete variables (Zeng et al. 2022).

A continuous variable is linear in its parents, with noise that is not normal. A binary one is
logistic in them, and one with more levels is a sequence of such choices. The order maximises the
penalised likelihood.
"""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from kdc.discovery.bridge.gram.stepwise import TERM_COST
from kdc.discovery.functional.additive import LEVELS, Additive, Equation
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.lingam import causal_order, linear_pairs
from kdc.discovery.functional.mechanisms import Inputs, Mechanism
from kdc.discovery.functional.noise import negentropy
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import likeliest, related
from kdc.discovery.functional.verdict import Link
from kdc.discovery.problem import Problem
from kdc.discovery.regression import Shape, regression
from kdc.discovery.result import Result
from kdc.geometry.estimated.splines.basis import Design


def discover(problem: Problem) -> Result:
    data = Observations(problem, takes=["lags"])
    lines, mixed = Additive(data, terms=1), _Mixed(data)
    linear = causal_order(lines)
    pairs = related(lines) | linear_pairs(lines, linear)
    starts = linear, np.argsort(data.numeric, kind="stable").tolist()
    search = max((likeliest(mixed, pairs, start) for start in starts), key=lambda each: each.score)
    parents = {each: fit.inputs for each, fit in search.mechanisms.items()}
    order = [data.names[each] for each in search.order]
    return _Findings(mixed, lines, parents).result(colliders=True, order=order)


class _Mixed(Additive):
    """Inputs are chosen by least squares, and then weighed by the likelihood of their kind."""

    def __init__(self, data: Observations) -> None:
        super().__init__(data, terms=1)
        self.design = Design.fit(data.values.T, np.flatnonzero(data.nominal).tolist())

    def orients(self, a: int, b: int) -> bool:
        return True

    def decides(self, a: int, b: int) -> bool:
        return bool((self.data.smooth | ~self.data.numeric)[[a, b]].all())

    def _shape(self, mechanism: Mechanism) -> float:
        if not self.data.numeric[mechanism.variable]:
            return 0.0
        return mechanism.rows * negentropy(self.noise(mechanism))

    def _fit(self, variable: int, inputs: Inputs, gapped: Inputs) -> Equation:
        line = super()._fit(variable, inputs, gapped)
        if self.data.numeric[variable]:
            return line
        codes, design = self.data.values[variable], self.design.select(inputs)
        rest, likelihood = ~np.isnan(self.noise(line) + codes), 0.0
        levels = np.unique(codes[rest])[:-1][:LEVELS]
        for level in levels:
            yes = codes[rest] == level
            chance = regression(
                yes, design if rest.all() else design.take(rest), Shape.LINEAR
            ).predict()
            likelihood += xlogy(yes, chance).sum() + xlogy(~yes, 1 - chance).sum()
            rest &= codes != level
        size = line.size // self.outputs[variable] * len(levels)
        return replace(line, likelihood=float(likelihood), size=int(size))


class _Findings(Findings):
    def _arrow(self, cause: int, effect: int) -> Link:
        """A pair with a discrete end has only its reverse to be compared with."""
        link = super()._arrow(cause, effect)
        if self.data.numeric[[cause, effect]].all():
            return link
        return replace(link, identified=link.margin > TERM_COST)
