"""The steps of BRIDGE, joined."""

from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.model import Fitter, Model
from kdc.discovery.bridge.outline import targets
from kdc.discovery.bridge.outline.changes import Changes
from kdc.discovery.bridge.outline.directions import Directions
from kdc.discovery.bridge.outline.influence import backflow, influence, stillness, survival
from kdc.discovery.bridge.outline.order import OrderScore, first_order, search
from kdc.discovery.bridge.outline.screen import Ordering, Screen, Screener
from kdc.discovery.bridge.outline.survey import survey, without_batches
from kdc.discovery.bridge.score.ties import late_roots
from kdc.discovery.problem import Problem

ALPHA = 0.01  # the default bound on the chance of any false bidirected edge
REVISIONS = 3
ROOT_FIRST = 0.2  # nats a row: more than flaws in the form of mechanisms are worth


@dataclass(frozen=True)
class Steps:
    """Each can be left out, to measure what it is worth."""

    influence: bool = True
    """Otherwise the order rests on the score alone."""
    screen: bool = True
    """Otherwise every earlier variable is a candidate."""
    residuals: bool = True
    """Otherwise no change in a conditional law names a candidate or a target, or backs an edge."""
    noise_terms: bool = True
    """Otherwise parents are chosen as if nothing were hidden."""


class Bridge:
    """One run. Variables are numbered as in `sample`."""

    def __init__(self, problem: Problem, steps: Steps | None = None) -> None:
        self.problem, self.steps = problem, steps or Steps()
        self.alpha = problem.settings.alpha or ALPHA
        self.sample = Sample(problem.table)
        columns = self.sample.columns
        self.known = problem.constraints.take(columns)
        self.declared = problem.table.targeted[:, columns]
        self.survey = survey(self.sample, self.declared, problem.budget)
        self.guess = self.declared
        if self.steps.residuals:
            self.guess = targets.first_guess(self.survey, self.declared)
        self.by_activity = targets.by_activity(self.survey, self.declared, self.guess)
        if self.by_activity:
            self.guess = self.guess | targets.first_children(self.survey, self.declared)
        else:
            self.guess = targets.trusting(self.survey, self.declared, self.guess)
        if self.survey.batch[0] and not self.by_activity:
            self.sample, self.survey = without_batches(
                self.sample, self.survey, self.declared, problem.budget
            )
        self._screener = Screener(self.sample, self.survey, self.known, self.steps.residuals)
        self._score: OrderScore | None = None
        self._order: list[int] | None = None

    def sources(self, hit: Bools) -> Bools:
        """What each regime acts on. `hit` holds every variable whose mechanism it changes."""
        if not self.by_activity:
            return hit
        return np.where(self.declared.any(axis=1, keepdims=True), self.declared, hit)

    def screen(self, hit: Bools | None = None, hints: Floats | float = 0.0) -> Screen:
        """Order and screen, for these targets or a first guess, and any more evidence of order."""
        hit = self.guess if hit is None else hit
        hit = hit | self.sources(hit)
        sample, steps, budget = self.sample, self.steps, self.problem.budget
        moves = influence(sample, self.survey, self.sources(hit))
        shown = (moves + stillness(sample, self.survey, hit) + hints) * steps.influence
        score = OrderScore(sample, self.survey, hit, self.known, shown, self._score)
        order = search(score, first_order(score.lead, self._order), budget)
        if np.count_nonzero(~hit.any(axis=0)) > 1:
            score.form = Directions(sample, self.survey, hit, self.by_activity).corrections(
                score.parents(order)
            )
            order = search(score, order, budget) if score.form else order
        self._score, self._order = score, order
        return self._screener(
            Ordering(hit, order, moves, shown, self.by_activity),
            score.neighbours if steps.screen else None,
        )

    def model(self) -> Model:
        """Fit, and fit again for as long as the noise terms point to another order or targets."""
        sample, budget = self.sample, self.problem.budget
        fitter = Fitter(sample, self.survey, self.known, self.alpha, budget)
        model = fitter.model(self.screen(), self.steps.noise_terms)
        hints = np.zeros((len(sample), len(sample)))
        for _ in range(REVISIONS if self.steps.residuals else 0):
            changes, before = self._changes(model), model.screen.hit
            against = self._against(model, changes) * (hints == 0)
            hints += against
            hit = targets.revise(self.survey, self.declared, before, changes, model.arrows())
            if self.by_activity:  # a child's rows are left out whether or not its change shows
                hit |= before | targets.children(self.declared, model.arrows())
            elif self.survey.batch[0]:
                hit = targets.trusting(self.survey, self.declared, hit)
            hit &= before | ~against.any(axis=0)  # a wrong order would explain those changes
            settled = not against.any() and (hit | self.sources(hit) == before).all()
            if settled or budget.spent("Revising the order and the targets"):
                break
            model = fitter.model(self.screen(hit, hints), self.steps.noise_terms)
        return model

    def activities(self, model: Model) -> Bools:
        """`[regime, variable]`: the mechanisms that regimes on the activity of others change."""
        hit = model.screen.hit
        if not self.by_activity:
            return np.zeros_like(hit)
        changed = targets.revise(
            self.survey, self.declared, hit, self._changes(model), model.arrows()
        )
        return changed & ~self.sources(hit)

    def _changes(self, model: Model) -> Changes:
        noise = (each.standard_noise()[0] for each in model.mechanisms)
        return Changes.of(noise, self.sample.bounds, self.sample.control).blurred(
            self.survey.drifts
        )

    def _against(self, model: Model, changes: Changes) -> Floats:
        """`[later, earlier]`: the evidence that the model has the pair in the wrong order."""
        sample, screen, rank = self.sample, model.screen, np.argsort(model.screen.order)
        against = survival(
            sample, [each.persistent for each in model.mechanisms], screen.randomised
        )
        against += backflow(sample, self.survey, changes, screen.hit)
        against += (
            ROOT_FIRST
            * sample.size
            * late_roots(model.mechanisms, screen.regimes)
            * (screen.influence.T == 0)
        )
        return np.asarray(against * (rank[:, None] > rank) * self.steps.influence)
