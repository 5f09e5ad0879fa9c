"""The steps of BRIDGE, joined."""

from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Bools
from kdc.core.knowledge import Constraints
from kdc.discovery.bridge import targets
from kdc.discovery.bridge.directions import Directions
from kdc.discovery.bridge.model import Fitter, Model
from kdc.discovery.bridge.order import OrderScore, first_order, influence, search
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.screen import Screen, screen
from kdc.discovery.bridge.survey import survey
from kdc.discovery.problem import Problem

ALPHA = 0.01  # the default bound on the chance of any false bidirected edge
TARGET_ROUNDS = 3


@dataclass(frozen=True)
class Steps:
    """Each can be left out, to measure what it is worth."""

    influence: bool = True
    """Otherwise the order rests on the score alone."""
    screen: bool = True
    """Otherwise every earlier variable is a candidate."""
    residuals: bool = True
    """Otherwise no change in a conditional law names a candidate or a target."""
    noise_terms: bool = True
    """Otherwise parents are chosen as if nothing were hidden."""


class Bridge:
    """One run. Variables are numbered as in `sample`."""

    def __init__(self, problem: Problem, steps: Steps | None = None) -> None:
        self.problem, self.steps = problem, steps or Steps()
        self.alpha = problem.settings.alpha or ALPHA
        self.sample = Sample(problem.table)
        columns = self.sample.columns
        self.known = Constraints(
            **{name: each[columns][:, columns] for name, each in vars(problem.constraints).items()}
        )
        self.declared = problem.table.targeted[:, columns]
        self.survey = survey(self.sample, self.declared, problem.budget)

    def screen(self, hit: Bools | None = None) -> Screen:
        """Influence, order and screen, for these targets or for a first guess at them."""
        sample, steps, budget = self.sample, self.steps, self.problem.budget
        if hit is None:
            hit = (
                targets.first_guess(self.survey, self.declared)
                if steps.residuals
                else self.declared
            )
        moves = influence(sample, self.survey, hit)
        score = OrderScore(sample, self.survey, hit, self.known, moves * steps.influence)
        order = search(score, first_order(score.weights), budget)
        if np.count_nonzero(~hit.any(axis=0)) > 1:
            directions = Directions(sample, hit, self.survey.drift)
            score.weights += directions.corrections(score.parents(order))
            order = search(score, order, budget)
        near = score.neighbours if steps.screen else None
        return screen(sample, self.survey, hit, moves, order, near, self.known, steps.residuals)

    def model(self) -> Model:
        """Fit, and fit again for as long as the noise terms point to other targets."""
        fitter = Fitter(self.sample, self.survey, self.known, self.alpha, self.problem.budget)
        model = fitter.model(self.screen(), self.steps.noise_terms)
        for _ in range(TARGET_ROUNDS if self.steps.residuals else 0):
            hit = model.screen.hit
            revised = targets.revise(self.sample, self.survey, self.declared, hit, model.mechanisms)
            if (revised == hit).all() or self.problem.budget.spent("Learning the targets"):
                break
            model = fitter.model(self.screen(revised), self.steps.noise_terms)
        return model
