"""The part of a regression that depends on some inputs, with the rest as a nuisance.

The model is y = coefficients . features(inputs) + g(controls) + noise. A term of the controls is
kept if it predicts y or any feature (double selection), so one that is missed does little harm.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Floats
from kdc.discovery.effects.sample import joined, with_value
from kdc.geometry.estimated.axis import Axis
from kdc.geometry.estimated.splines.basis import Design, Term
from kdc.geometry.estimated.splines.regression import squares
from kdc.geometry.estimated.splines.selection import Growth, regress

FINE_LEVELS = 3  # of the spline basis, or eight knots: always in, given the rows for it
FINE_ROWS = 200
ROWS_PER_COEFFICIENT = 4  # of the controls' terms, at the least
RANK_TOLERANCE = 1e-10  # relative; it drops features that others determine
MOST_LEVERAGE = 0.9  # keeps the error of a row finite where the fit passes through it


@dataclass(frozen=True, eq=False)
class Curve:
    design: Design
    """The controls, then the inputs of interest."""
    terms: list[Term]
    coefficients: Floats
    influence: Floats
    """`[coefficient, row]`: the error of the coefficients is about the mean of this."""
    duals: Floats
    """`[coefficient, row]`: the coefficients are the mean of this times the response."""

    @classmethod
    def fit(cls, response: Floats, controls: Design, focus: Design) -> "Curve":
        design, first = joined(controls, focus), len(controls.inputs)
        chosen = _undersmoothed(response, design, first)
        terms = [term for term in chosen if term and term[-1][0] >= first]
        features = design.matrix(terms)
        nuisance = [term for term in chosen if term not in terms]
        for feature in features:
            wider = list(dict.fromkeys([*nuisance, *_selected(feature, controls)]))
            if sum(map(design.width, wider)) * ROWS_PER_COEFFICIENT <= design.rows:
                nuisance = wider
        matrix = np.vstack([features, design.matrix(nuisance)])
        solver = np.linalg.pinv(matrix @ matrix.T, RANK_TOLERANCE, hermitian=True) @ matrix
        leverage = np.minimum(np.einsum("ij,ij->j", solver, matrix), MOST_LEVERAGE)
        coefficients, duals = solver @ response, solver[: len(features)] * design.rows
        influence = duals * (response - coefficients @ matrix) / (1 - leverage)
        centred = influence - influence.mean(axis=1, keepdims=True)
        return cls(design, terms, coefficients[: len(features)], centred, duals)

    def features(self, column: int, value: Floats | float) -> Floats:
        """`[feature, row]`, with another value of one input."""
        return self.design.at(with_value(self.design, column, value)).matrix(self.terms)


def _selected(response: Floats, design: Design, forced: Iterable[Term] = ()) -> list[Term]:
    return regress(design, squares(Axis.affine(response)(response)), Growth(), forced).terms()


def _undersmoothed(response: Floats, design: Design, first: int) -> list[Term]:
    """The terms that the data ask for, and finer curves than that of the inputs from `first` on.

    The curve that predicts best has a bias as large as its noise, which no interval would show.
    """
    terms = _selected(response, design, design.lines(range(len(design.inputs))))
    for at in range(first, len(design.inputs)):
        asked = sum(len(term) == 1 and term[0][0] == at for term in terms)
        levels = max(asked + 1, FINE_LEVELS if design.rows >= FINE_ROWS else 0)
        terms += [((at, level),) for level in range(asked, min(levels, len(design.widths[at])))]
    return terms
