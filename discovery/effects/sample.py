"""The rows that one estimate rests on, and regressions that never predict their own rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.table import Kind, Table
from kdc.discovery.effects.nuisance import nuisance
from kdc.geometry.estimated.splines.basis import Design

FOLDS = 5
LEAST_ROWS = 20  # below this a normal interval means little
LEAST_FREE_SHARE = 1e-3  # of a variance; any less is the error of a fit to an exact relation
LEAST_GROUP = 5  # rows at a value of the treatment, so that each fold's fit sees some

Contrast = tuple[float, float] | None
"""The treatment's value before and after, or None for the slope."""


class Unsuitable(Exception):
    """These rows cannot give an estimate by this route. The message is a clause that says why."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete rows."""

    treatment: Floats
    outcome: Floats
    discrete: bool
    """The treatment has a few states."""
    covariates: Design
    through: Design
    """The mediators or the instruments."""
    weights: Floats
    """Their mean is 1. They make up for the rows that were not complete."""
    folds: Ints
    seed: int

    def mean(self, values: Floats | Bools) -> float:
        return float(self.weights @ values) / len(values)

    def weighted(self, scores: Floats) -> Floats:
        """Scores whose plain mean has the value and the error of the weighted mean of these."""
        centre = self.mean(scores)
        return centre + self.weights * (scores - centre)

    @property
    def treated(self) -> Design:
        """The covariates, then the treatment."""
        return joined(self.covariates, Design.fit(self.treatment[:, None], range(self.discrete)))

    def predictor(self, response: Floats | Bools, design: Design) -> Callable[[Floats], Floats]:
        """A function of `inputs[row, input]` that gives each row a fit to the other folds.

        Those take each row about as many times as its weight says.
        """
        folds = [self.folds == fold for fold in range(FOLDS)]
        chances = np.random.default_rng(self.seed).random(design.rows)
        drawn = np.repeat(np.arange(design.rows), (self.weights + chances).astype(np.int64))
        values, training = design.values, (drawn[~fold[drawn]] for fold in folds)
        fits = [nuisance(response[rows], design.at(values[rows])) for rows in training]

        def predict(inputs: Floats) -> Floats:
            means = np.empty(design.rows)
            for fold, fit in zip(folds, fits, strict=True):
                means[fold] = fit.predict(inputs[fold])
            return means

        return predict

    def expected(self, response: Floats | Bools, design: Design) -> Floats:
        """The cross-fitted mean of each row, which never strays beyond what was seen."""
        means = self.predictor(response, design)(design.values)
        return means.clip(float(response.min()), float(response.max()))

    def free(self, values: Floats, design: Design, complaint: str) -> Floats:
        """What the design leaves of the values. Nothing can be learned if that is nothing."""
        left = values - self.expected(values, design)
        if left.var() <= LEAST_FREE_SHARE * values.var():
            raise Unsuitable(complaint)
        return left

    def free_treatment(self) -> Floats:
        return self.free(self.treatment, self.covariates, "the covariates fix the treatment")


def joined(*designs: Design) -> Design:
    return Design(tuple(each for design in designs for each in design.inputs), designs[0].rows)


def design_of(table: Table, names: Sequence[str]) -> Design:
    chosen = table.select(names)
    unordered = [at for at, column in enumerate(chosen.columns) if column.kind is Kind.CATEGORICAL]
    return Design.fit(chosen.values, unordered)


def regime_design(table: Table) -> Design:
    return Design.fit(table.regime[:, None].astype(np.float64), categorical=[0])


def with_value(design: Design, column: int, value: Floats | float) -> Floats:
    """The design's values, with another value of one input."""
    values = design.values.copy()
    values[:, column] = value
    return values
