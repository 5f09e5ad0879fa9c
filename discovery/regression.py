"""Regression of one response on some inputs, with prediction at new rows.

Curves and products of inputs enter only where the data ask for them.

>>> inputs = np.random.default_rng(0).uniform(-2, 2, size=(1000, 2))
>>> fit = regression(inputs[:, 0] * inputs[:, 1] + inputs[:, 0] ** 2, inputs)
>>> fit.predict(np.array([[1.0, -1.0], [1.0, 1.0]])).round(1) + 0
array([0., 2.])
"""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

import numpy as np
from scipy.special import expit

from kdc.core.arrays import Bools, Floats
from kdc.geometry.estimated.axis import Axis
from kdc.geometry.estimated.splines.basis import Design
from kdc.geometry.estimated.splines.regression import Regression, logistic, squares
from kdc.geometry.estimated.splines.selection import Growth, regress


class Shape(Enum):
    """How far a fit may go. A skewed positive input is taken on the log scale."""

    LINEAR = Growth(finest=0, products=False)
    ADDITIVE = Growth(products=False)
    INTERACTING = Growth()


@dataclass(frozen=True, eq=False)
class Fit:
    design: Design
    """At the rows of the fit."""
    terms: Regression
    axis: Axis | None
    """The scale of a real response, and None for a yes/no one."""

    def predict(self, inputs: Floats | None = None) -> Floats:
        """The mean, or the chance of yes, at `inputs[row, input]` or at the rows of the fit."""
        design = self.design if inputs is None else self.design.at(inputs)
        predictor = self.terms.predict(design)[0]
        return np.asarray(self.axis.inverse(predictor) if self.axis else expit(predictor))


def regression(
    response: Floats | Bools,
    inputs: Floats | Design,
    shape: Shape = Shape.INTERACTING,
    categorical: Collection[int] = (),
    select: bool = False,
) -> Fit:
    """Least squares, or logistic regression if the response is an array of booleans.

    A missing input counts as an average one. Each input has at least its line, unless `select`
    leaves that to the data too.
    """
    design = inputs if isinstance(inputs, Design) else Design.fit(inputs, categorical)
    lines = [] if select else design.lines(range(len(design.inputs)))
    values = response.astype(np.float64)
    axis = None if response.dtype == np.bool_ else Axis.affine(values)
    loss = squares(axis(values)) if axis else logistic(values > 0)
    return Fit(design, regress(design, loss, shape.value, lines), axis)


def linear_residuals(responses: Floats, inputs: Floats) -> Floats:
    """What exact least squares leaves of centred `responses[row]` or `[row, response]`."""
    if not inputs.shape[1]:
        return responses
    slopes = np.linalg.lstsq(inputs.T @ inputs, inputs.T @ responses)[0]
    return np.asarray(responses - inputs @ slopes)
