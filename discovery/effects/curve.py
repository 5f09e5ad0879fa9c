"""The part of a regression that depends on some inputs, with the rest as a nuisance.

The model is y = coefficients . features(inputs) + g(controls) + noise. The coefficients come from
what the controls leave of both sides (Robinson), so a small error in g hardly moves them.
"""

from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Floats
from kdc.discovery.effects.sample import Sample, joined
from kdc.geometry.estimated.axis import Axis
from kdc.geometry.estimated.splines.basis import Design, Term
from kdc.geometry.estimated.splines.regression import squares
from kdc.geometry.estimated.splines.selection import Growth, regress

RANK_TOLERANCE = 1e-8  # relative; it drops features that the controls determine


@dataclass(frozen=True, eq=False)
class Curve:
    design: Design
    """The inputs of interest, then the controls."""
    terms: list[Term]
    coefficients: Floats
    influence: Floats
    """`[coefficient, row]`: the error of the coefficients is about the mean of this."""
    duals: Floats
    """`[coefficient, row]`: the coefficients are about the mean of this times the response."""

    @classmethod
    def fit(cls, sample: Sample, focus: Design, controls: Design) -> "Curve":
        """A coarse curve of each input of interest is always in, since testing for it first would
        leave a bias that the interval does not show."""
        design, count = joined(focus, controls), len(focus.inputs)
        curves: list[Term] = [((at, 1),) for at in range(count) if len(design.widths[at]) > 1]
        standard = Axis.affine(sample.outcome)(sample.outcome)
        forced = [*design.lines(range(len(design.inputs))), *curves]
        chosen = regress(design, squares(standard), Growth(), forced).terms()
        terms = [term for term in chosen if term and term[0][0] < count]
        features = design.matrix(terms)
        both = np.vstack([features, design.matrix(each for each in chosen if each not in terms)])
        pilot = np.linalg.lstsq(both.T, sample.outcome)[0][: len(features)]
        rest = sample.outcome - pilot @ features
        rest -= sample.expected(rest, controls)
        free = features - np.reshape(
            [sample.expected(f, controls) for f in features], features.shape
        )
        duals = np.linalg.pinv(free @ free.T / design.rows, RANK_TOLERANCE) @ free
        step = duals @ rest / design.rows
        return cls(design, terms, pilot + step, duals * (rest - step @ free), duals)

    def features(self, values: Floats) -> Floats:
        """`[feature, row]`, at `values[row, input]`."""
        return self.design.at(values).matrix(self.terms)
