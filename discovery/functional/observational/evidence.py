"""What the noise of fitted equations says about each edge."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Bools, Floats
from kdc.discovery.functional.noise import negentropy, likelihood, misfit
from kdc.discovery.functional.observational.equations import Equation, Equations
from kdc.discovery.functional.verdict import Link, Pair, Verdict, arrows_of, margin, shared_causes
from kdc.discovery.hsic import Dependence
from kdc.discovery.regression import linear_residuals
from kdc.discovery.bridge.stepwise import Selection, block_costs

FEWEST_ROWS = 30
CORRELATED = 10.0
UNTESTED = Dependence(0.0, 1.0, 0.0, 0.0)
from kdc.discovery.functional.observational.bows import *
import os
ONE=float(os.environ.get('ONE',0));BOW=float(os.environ.get("BOW",7));PP=float(os.environ.get("PP",1.5));CP=float(os.environ.get("CP",0));GOF=float(os.environ.get("GOF",1e-4))

class Evidence:
    def __init__(self, equations: Equations, fitted: Mapping[int, Equation], level: float, related) -> None:
        self.equations, self.fitted, self.level = equations, fitted, level
        self.noise = np.array([equations.noise(fitted[each]) for each in range(len(fitted))])
        self.parents = {variable: each.parents for variable, each in fitted.items()}
        self.partners = arrows_of({variable: each.partners for variable, each in fitted.items()})
        self.misfits = {
            pair: self._misfit(*pair)
            for pair in sorted({*arrows_of(self.parents), *self.partners})
            if equations.smooth[list(pair)].all()
        }

        if os.environ.get('NA'):
            for a, b in np.argwhere(np.triu(related)).tolist():
                if (a,b) not in self.misfits and (b,a) not in self.misfits and (t:=self._misfit(a,b)).p_value<1e-5: self.misfits[a,b]=t

    def _both(self, a: int, b: int) -> Floats:
        both = self.noise[[a, b]]
        both = both[:, ~np.isnan(both.sum(axis=0))]
        return both - both.sum(axis=1, keepdims=True) / max(both.shape[1], 1)

    def _misfit(self, a: int, b: int) -> Dependence:
        first, second = self._both(a, b)
        if len(first) < FEWEST_ROWS:
            return UNTESTED
        return misfit(first, linear_residuals(second, first[:, None]))

    @cached_property
    def suspects(self):
        return [pair for pair, test in self.misfits.items() if test.p_value < ONE or test.p_value < self.level and self._misfit(*pair[::-1]).p_value < self.level]

    @cached_property
    def bows(self):
        found = {}
        for a, b in self.suspects:
            first, second = self._both(a, b)
            found[a, b] = bow_misfits(first, second + self.equations.slope(self.fitted[b], a) * first)
        return found

    @cached_property
    def trusted(self) -> bool:
        return sum(each.p_value < 0.01 for each in self.bows.values()) <= 0.25 * len(self.misfits)

    @cached_property
    def confounded(self):
        return {pair: bow for pair, bow in self.bows.items() if self.trusted and bow.p_value > GOF and self.equations.known.confoundable[pair]}

    def prices(self, bows):
        known, price, smooth = self.equations.known, self.equations.price, self.equations.smooth
        arrows = np.full(known.allowed.shape, price)
        partners = np.where(known.confoundable & np.outer(smooth, smooth) & self.trusted, PP * price, np.inf)
        if os.environ.get('RF'):
            shaped = np.array([len(x)*negentropy(x)>20 for x in self.noise])
            for (a,b),t in self.misfits.items():
                if shaped[a] and shaped[b]: partners[a,b]=partners[b,a]=price*(3 if t.p_value>.05 else 1.1)
        for (a, b), bow in self.confounded.items():
            partners[a, b] = partners[b, a] = CP * price
            gain = bow.hidden_only - min(bow.forward, bow.backward)
            for pair, own, other in (((a, b), bow.forward, bow.backward), ((b, a), bow.backward, bow.forward)):
                if bows: arrows[pair] = price * max(1 - gain / BOW, -1) + max(own - other, 0) / 2
        return np.where(known.allowed, arrows, np.inf), partners

    def correlated(self) -> Bools:
        filled = np.nan_to_num(self.noise)
        filled /= np.linalg.norm(filled, axis=1, keepdims=True) + 1e-12
        return self.equations.rows * (filled @ filled.T) ** 2 > CORRELATED

    def _arrow(self, cause: int, effect: int) -> Link:
        equations = self.equations
        given = shared_causes(self.parents, cause, effect)
        rows = equations.present([cause, effect, *given])
        if (cause, effect) not in self.misfits or len(self.noise[0, rows]) < FEWEST_ROWS:
            return Link()

        def fit(variable: int, inputs: Sequence[int]) -> float:
            curves = [equations.curve(each, variable) for each in inputs]
            values = equations.terms[np.concatenate([*curves, equations.own(variable, 1)])][:, rows]
            values -= values.mean(axis=1, keepdims=True)
            starts = np.cumsum([0, *map(len, curves)])
            costs = block_costs(np.zeros(len(inputs)), starts, 1, values.shape[1])
            selection = Selection(values @ values.T, starts, costs, values.shape[1]).climb()
            noise = values[-1] - selection.coefficients()[0] @ values[:-1]
            return likelihood(noise) - costs[np.arange(len(inputs)), selection.sizes].sum()

        return Link(margin=margin(fit, cause, effect, given), misfit=self.misfits[cause, effect].p_value < self.level)

    def verdict(self) -> Verdict:
        arrows = {pair: self._arrow(*pair) for pair in arrows_of(self.parents)}
        arcs = {}
        for pair in self.partners:
            a, b = self._both(*pair)
            r = abs(a @ b) / np.sqrt((a @ a) * (b @ b))
            if len(a) * r * r > 2 * self.equations.price:
                arcs[pair] = Link(r)
        for pair, bow in self.confounded.items():
            arcs[pair] = Link()
            if pair in arrows:
                arrows[pair] = Link(margin=(bow.backward - bow.forward) / 2)
        return Verdict(self.equations.sample.names, self.equations.known, arrows, arcs, hidden=True)
