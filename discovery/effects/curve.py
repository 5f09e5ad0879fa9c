"""The part of a regression that depends on some inputs, with the rest as a nuisance.

The model is y = coefficients . features(inputs) + g(controls) + noise. A term of the controls is
kept if it predicts y or any feature (double selection), so one that is missed does little harm.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Floats
from kdc.discovery.effects.nuisance import nuisance
from kdc.discovery.effects.sample import Sample, joined, with_value
from kdc.geometry.estimated.splines.basis import Design, Term

FINE_LEVELS = 3  # of the spline basis, or eight knots: always in, given the rows for it
FINE_ROWS = 200
ROWS_PER_COEFFICIENT = 4  # of the controls' terms, at the least
RANK_TOLERANCE = 1e-10  # relative; it drops features that others determine
BEND_LEVEL = 0.01  # the chance of taking a line for a curve
BEND_PLACES = 8  # at which that is checked
TAIL = 0.05  # of the rows, beyond each outer landmark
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
    def fit(
        cls, sample: Sample, controls: Design, focus: Design, additive: bool = False
    ) -> "Curve":
        """An `additive` curve has one shape at all values of the controls."""
        response, design, first = sample.outcome, joined(controls, focus), len(controls.inputs)
        chosen = _undersmoothed(response, design, first, products=not additive)
        terms = [term for term in chosen if term and term[-1][0] >= first]
        features = design.matrix(terms)
        others = [term for term in chosen if term not in terms]
        for feature in [response, *features] if additive else features:
            wider = list(dict.fromkeys([*others, *_selected(feature, controls)]))
            if sum(map(design.width, wider)) * ROWS_PER_COEFFICIENT <= design.rows:
                others = wider
        matrix = np.vstack([features, design.matrix(others)])
        weighted = matrix * sample.weights
        solver = np.linalg.pinv(weighted @ matrix.T, RANK_TOLERANCE, hermitian=True) @ weighted
        leverage = np.minimum(np.einsum("ij,ij->j", solver, matrix), MOST_LEVERAGE)
        coefficients, duals = solver @ response, solver[: len(features)] * design.rows
        influence = duals * (response - coefficients @ matrix) / (1 - leverage)
        centred = influence - influence.mean(axis=1, keepdims=True)
        return cls(design, terms, coefficients[: len(features)], centred, duals)

    @classmethod
    def of_treatment(cls, sample: Sample, controls: Design, additive: bool = False) -> "Curve":
        return cls.fit(sample, controls, Design.fit(sample.treatment[:, None]), additive)

    def features(self, column: int, value: Floats | float) -> Floats:
        """`[feature, row]`, with another value of one input."""
        return self.design.at(with_value(self.design, column, value)).matrix(self.terms)


def bent(sample: Sample, controls: Design) -> bool:
    """Whether the outcome is clearly no line in the treatment, with the controls held fixed."""
    if len(places := landmarks(sample.treatment, BEND_PLACES)) < 3:
        return False
    curve = Curve.of_treatment(sample, controls, additive=True)
    heights = np.array([curve.features(-1, at).mean(axis=1) for at in places])
    bends = np.diff(np.diff(heights, axis=0) / np.diff(places)[:, None], axis=0)
    values, errors = bends @ curve.coefficients, bends @ curve.influence / curve.design.rows
    precision = np.linalg.pinv(errors @ errors.T, RANK_TOLERANCE, hermitian=True)
    return bool(chdtrc(len(values), values @ precision @ values) < BEND_LEVEL)


def landmarks(values: Floats, count: int) -> list[float]:
    """Round values that span most of these. They occur, if the values are few.

    >>> landmarks(np.linspace(0, 30, 1000), 4), landmarks(np.repeat([0.125, 2.0, 7.5], 50), 4)
    ([1.5, 10.5, 19.5, 28.5], [0.125, 2.0, 7.5])
    """
    marks = np.quantile(values, np.linspace(TAIL, 1 - TAIL, count), method="nearest")
    tied = (values == marks[:, None]).sum(axis=1) > 1
    digits = 1 - int(np.floor(np.log10(values.std())))
    return sorted({*(np.where(tied, marks, marks.round(digits)) + 0.0).tolist()})


def _selected(response: Floats, design: Design, products: bool = True) -> list[Term]:
    return nuisance(response, design, products).terms.terms()


def _undersmoothed(response: Floats, design: Design, first: int, products: bool) -> list[Term]:
    """The terms that the data ask for, and finer curves than that of the inputs from `first` on.

    The curve that predicts best has a bias as large as its noise, which no interval would show.
    """
    terms = _selected(response, design, products)
    for at in range(first, len(design.inputs)):
        asked = sum(len(term) == 1 and term[0][0] == at for term in terms)
        finer = asked if asked == FINE_LEVELS else asked + 1  # so many may be there unasked
        levels = max(finer, FINE_LEVELS * (design.rows >= FINE_ROWS))
        terms += [((at, level),) for level in range(asked, min(levels, len(design.widths[at])))]
    return terms
