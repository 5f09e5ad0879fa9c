"""Fitting the equations of variables that share hidden causes.

Each response is a function of its parents, plus standard normal latents, plus noise. The equations
take turns, as in residual iterative conditional fitting: what the residuals of the others say about
the latents is one more input of a regression. So an arrow is told from a hidden cause on the same
pair, wherever a regime, a further parent or a curve allows it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from kdc.api.fitting.regression import CHANCE, MEAN, Family, Line, chosen, fit
from kdc.api.fitting.terms import computed
from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.model.expressions import Expression

TURNS, SEARCHING_TURNS = 40, 3
SETTLED = 1e-3  # a change in a loading, as a share of the noise, too small to be written
SEARCH_ROWS = 10_000  # enough to choose terms on; their weights are fitted to all rows
MOST_SHARED = 0.95  # of a variance, so that each variable keeps some noise of its own
NEAR = 0.15  # a gain this close to 0 or 1 is within the error of the mechanism itself
CLEAR = 3  # standard errors
PROBIT = np.pi / 8  # sigmoid(x) is close to the normal distribution function of x * sqrt(PROBIT)


class Change(NamedTuple):
    """In a regime the predictor is `offset + gain * predictor`: 1 for a shift, 0 for a `do`."""

    offset: float
    gain: float
    variance: float
    """Of the residual, the latents' part included."""


@dataclass(eq=False)
class Equation:
    """For a yes/no response all is on the scale of log odds, with the latents averaged out."""

    family: Family
    response: Floats
    columns: Mapping[str, Floats]
    """Those of the parents."""
    lines: Sequence[Expression]
    candidates: Sequence[Expression]
    latents: Sequence[int]
    natural: Bools
    """The complete rows in which no regime targets the variable."""
    targeted: Mapping[int, Bools]
    """The complete rows of each regime that does."""
    terms: list[Expression] = field(init=False)
    line: Line = field(init=False)
    loadings: Floats = field(init=False)
    variance: float = field(init=False)
    changes: dict[int, Change] = field(init=False)
    residual: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.update(np.zeros((len(self.response), len(self.latents))), search=True)
        self.loadings += np.sqrt(self.variance / (len(self.latents) + 1))

    def inputs(self, terms: Sequence[Expression], rows: Ints | slice = slice(None)) -> Floats:
        columns = {name: cells[rows] for name, cells in self.columns.items()}
        values = [computed(term, columns) for term in terms]
        return np.reshape(values, (len(terms), len(self.response[rows]))).T

    def sample(self) -> Ints:
        rows = np.flatnonzero(self.natural)
        return rows[:: len(rows) // SEARCH_ROWS + 1]

    @property
    def centres(self) -> Floats:
        """The mean of each term."""
        return np.asarray(self._design[self.natural].mean(axis=0))

    @property
    def shared(self) -> float:
        """The variance that comes from the latents."""
        return float(self.loadings @ self.loadings)

    def change(self, regime: int) -> Change:
        return self.changes.get(regime, Change(0, 1, self.variance))

    def own_variance(self, change: Change) -> float:
        shared = change.gain**2 * self.shared
        return max(change.variance - shared, (1 - MOST_SHARED) * change.variance)

    def update(self, hidden: Floats, search: bool, plain: bool = True) -> None:
        """`hidden[row, latent]` is what the other equations expect of this one's latents.

        `search` chooses the terms afresh. `plain` takes a regime's gain as 0 or 1 if it can.
        """
        if search:
            rows = self.sample()
            fixed = np.column_stack([self.inputs(self.lines, rows), hidden[rows]])
            picks = chosen(
                self.family, self.response[rows], fixed, self.inputs(self.candidates, rows)
            )
            self.terms = [*self.lines, *(self.candidates[at] for at in picks)]
            self._design = self.inputs(self.terms)
        usual, count = self.natural, len(self.terms)
        inputs = np.column_stack([self._design, hidden])
        both = fit(self.family, self.response[usual], inputs[usual])
        shared = hidden @ both.slopes[count:]
        blur = np.sqrt(1 + PROBIT * shared[usual].var()) if self.family is CHANCE else 1
        self.line = Line(both.constant / blur, both.slopes[:count] / blur, both.errors[:count])
        self.loadings = both.slopes[count:] / blur
        predictor = self.line.at(self._design)
        self.residual = np.zeros(len(self.response))
        self.variance = self._record(predictor, self.natural)
        self.changes = {
            regime: self._change(predictor, shared / blur, rows, plain)
            for regime, rows in self.targeted.items()
        }

    def _record(self, predictor: Floats, rows: Bools) -> float:
        """Store the residuals of these rows, and give their variance."""
        if self.family is MEAN:
            self.residual[rows] = self.response[rows] - predictor[rows]
        else:
            chance = np.clip(expit(predictor[rows]), 1e-6, 1 - 1e-6)
            self.residual[rows] = (self.response[rows] - chance) / np.mean(chance * (1 - chance))
        least = 1e-12 * float(self.response[self.natural].var()) + np.finfo(float).tiny
        return max(float(np.mean(self.residual[rows] ** 2)), least)

    def _change(self, predictor: Floats, shared: Floats, rows: Bools, plain: bool) -> Change:
        """A shift if the data allow it, or else a cut from the parents, or else a new strength."""
        response, signal = self.response[rows], (predictor + shared)[rows]
        gain = 1.0
        if np.ptp(response) == 0:
            gain = 0.0
        elif np.ptp(signal) > 0:
            _, (slope,), (error,) = fit(self.family, response, signal[:, None])
            near = [each for each in (1.0, 0.0) if abs(slope - each) < max(CLEAR * error, NEAR)]
            gain = min(near, key=lambda each: abs(slope - each)) if near and plain else float(slope)
        offset = fit(self.family, response, np.empty((len(response), 0)), gain * predictor[rows])[0]
        variance = self._record(offset + gain * predictor, rows)
        doubt = CLEAR * np.std(self.residual[rows] ** 2) / np.sqrt(len(response))
        same = gain == 1 and abs(variance - self.variance) < max(doubt, 0.02 * self.variance)
        return Change(offset, gain, self.variance if same else variance)


def settle(variables: Sequence[Sequence[Equation]], regime: Ints, latents: int) -> None:
    """Refit each variable's equations, given in causal order, until the loadings agree."""
    equations = list(chain(*variables))
    special = sorted({at for each in equations for at in each.changes})
    groups = {at: regime == at for at in special} | {-1: ~np.isin(regime, special)}

    def turn(search: bool, plain: bool) -> float:
        before = [each.loadings.copy() for each in equations]
        for own in reversed(variables):  # a fit hides an effect's noise from its causes
            others = [each for each in equations if each not in own]
            hidden = _expected(others, groups, latents, own[0].latents)
            for equation in own:
                equation.update(hidden, search, plain)
            _balance(variables, own[0].latents)
        pairs = zip(equations, before, strict=True)
        return max(float(np.abs(e.loadings - old).max() / np.sqrt(e.variance)) for e, old in pairs)

    for plain in (False, True) if latents else ():  # a gain that is fixed early stays wrong
        for count in range(TURNS):
            if turn(count < SEARCHING_TURNS, plain) < SETTLED and count >= SEARCHING_TURNS:
                break


def _expected(
    witnesses: Sequence[Equation], groups: Mapping[int, Bools], latents: int, wanted: Sequence[int]
) -> Floats:
    """The posterior means of the wanted latents, given these equations' residuals."""
    loadings = np.zeros((len(witnesses), latents))
    for row, each in zip(loadings, witnesses, strict=True):
        row[list(each.latents)] = each.loadings
    residuals = np.column_stack([each.residual for each in witnesses])
    means = np.empty((len(residuals), len(wanted)))
    for regime, rows in groups.items():
        changes = [each.change(regime) for each in witnesses]
        reach = loadings * np.array([change.gain for change in changes])[:, None]
        weighted = reach.T / list(map(Equation.own_variance, witnesses, changes))
        weights = np.linalg.solve(np.eye(latents) + weighted @ reach, weighted)
        means[rows] = residuals[rows] @ weights[list(wanted)].T
    return means


def _balance(variables: Sequence[Sequence[Equation]], latents: Sequence[int]) -> None:
    """Two children fix only the product of their loadings, so each gets an equal share."""
    for latent in latents:
        children = [own for own in variables if latent in own[0].latents]
        places = [own[0].latents.index(latent) for own in children]
        shares = [
            sum(each.loadings[at] ** 2 / each.variance for each in own) + 1e-12
            for own, at in zip(children, places, strict=True)
        ]
        for own, at, share in zip(children, places, shares, strict=True):
            for each in own if len(children) == 2 else ():
                each.loadings[at] *= (shares[0] * shares[1] / share**2) ** 0.25
    for each in chain(*variables):
        most = MOST_SHARED * min(each.variance, 1 / PROBIT if each.family is CHANCE else np.inf)
        each.loadings *= np.sqrt(most / max(most, each.shared))
