"""The chart of one variable given others, fitted by maximum likelihood.

>>> generator = np.random.default_rng(0)
>>> inputs, noise = generator.normal(size=(2000, 3)), generator.normal(size=2000)
>>> response = np.sin(inputs[:, 0]) + np.exp(inputs[:, 2] / 2) * noise
>>> chart = fit_chart(response, Design.fit(inputs))
>>> chart.inputs, bool(np.corrcoef(chart(response, inputs).z, noise)[0, 1] > 0.99)
([0, 2], True)
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Floats
from kdc.geometry.estimated.axis import Axis, NormalAxis
from kdc.geometry.estimated.coordinates import Coordinates
from kdc.geometry.estimated.splines.basis import CONSTANT, Design, Term
from kdc.geometry.estimated.splines.regression import Effect, Regression, squares
from kdc.geometry.estimated.splines.selection import Growth, grow, regress
from kdc.geometry.estimated.splines.transform import (
    BODY,
    DETAIL,
    LOCATION,
    SCALE,
    TAILS,
    WARP,
    likelihood,
    transform,
)

TRIAL_ROWS, LEAST_TRIAL_ROWS = 5000, 300  # on which two axes of the response are compared
COEFFICIENT_PRICE = 2.0  # twice Akaike's, since the terms were selected


@dataclass(frozen=True)
class Form:
    """What a chart may use, where the data ask for it."""

    curves: bool = True
    products: bool = True
    scale: bool = True
    """The spread of the noise may depend on the inputs."""
    shape: bool = True
    """The noise need not be normal. With `scale`, its shape may depend on the inputs too."""
    warp: bool = False
    """The response goes through a learned monotone map first, as in a post-nonlinear model."""
    logarithm: bool = True
    """A skewed positive response is modelled on the log scale if that is more likely."""

    def growth(self, channels: range = LOCATION) -> Growth:
        finest = {LOCATION: 4, SCALE: 3, TAILS: 2, BODY: 1, DETAIL: -1}[channels]
        if channels != LOCATION and not self.scale:
            finest = -1
        products = self.products and channels in (LOCATION, SCALE)
        return Growth(channels, finest if self.curves else min(finest, 0), products)


FLEXIBLE = Form()
GAUSSIAN = Form(curves=False, products=False, scale=False, shape=False, logarithm=False)


@dataclass(frozen=True, eq=False)
class Chart:
    design: Design
    """At the rows of the fit."""
    axis: Axis | NormalAxis
    regression: Regression

    def __call__(self, response: Floats, inputs: Floats | Design) -> Coordinates:
        """At `inputs[row, input]`, or at a design with the same bases."""
        design = inputs if isinstance(inputs, Design) else self.design.at(inputs)
        z, log_slope, *_ = transform(self.axis(response), self.regression.predict(design))
        return Coordinates(z, log_slope + self.axis.log_slope(response))

    @property
    def inputs(self) -> list[int]:
        """Those that the chart depends on."""
        return self.regression.inputs

    @property
    def is_plain(self) -> bool:
        """Whether the noise is normal, with a spread that only the contrast may change."""
        level = (CONSTANT, ((self.design.contrast, 0),))
        return all(
            channels == LOCATION or (channels == SCALE and term in level)
            for channels, term in self.regression.effects
        )

    def cost(self, response: Floats) -> float:
        """In nats, on the rows of the fit, with a price for each coefficient."""
        misfit = -self(response, self.design).log_density.sum()
        return float(misfit + COEFFICIENT_PRICE * len(self.regression.coefficients))


def fit_chart(
    response: Floats,
    design: Design,
    form: Form = FLEXIBLE,
    terms: Iterable[Term] = (),
) -> Chart:
    """The location always has the given terms."""
    return _grown(response, design, form, *fit_location(response, design, form, terms))


def fit_best_chart(response: Floats, design: Design, form: Form = FLEXIBLE) -> Chart:
    """On the response's normal scores, if some rows show that the chart is simpler there."""
    trial = np.arange(design.rows) % -(-design.rows // TRIAL_ROWS) == 0
    some, at = response[trial], design.take(trial)
    plain = fit_chart(some, at, form)
    if form.shape and len(some) >= LEAST_TRIAL_ROWS and not plain.is_plain:
        axis = NormalAxis.fit(response)
        scored = _on_axis(some, at, form, axis)
        knots = len(axis.curve.x) * trial.mean()
        if scored.cost(some) + knots < plain.cost(some):
            return scored if trial.all() else _on_axis(response, design, form, axis)
    return plain if trial.all() else fit_chart(response, design, form)


def _on_axis(response: Floats, design: Design, form: Form, axis: NormalAxis) -> Chart:
    location = regress(design, squares(axis(response)), form.growth(LOCATION))
    return _grown(response, design, form, axis, location)


def _grown(
    response: Floats, design: Design, form: Form, axis: Axis | NormalAxis, fit: Regression
) -> Chart:
    """From a fit of the location alone."""
    standard = axis(response)
    spread = np.std(standard - fit.predict(design)[0]) + np.finfo(float).eps
    fit = Regression(
        (*fit.effects, Effect(SCALE, CONSTANT)), np.append(fit.coefficients, np.log(spread))
    )
    if form.warp:
        fit = fit.including(design, [Effect(WARP, CONSTANT)])
    loss, parts = likelihood(standard), [LOCATION, SCALE]
    fit = grow(design, loss, fit, [form.growth(part) for part in parts])
    if form.shape:
        modes = [Growth(part, finest=-1) for part in (TAILS, BODY, DETAIL)]
        fit = grow(design, loss, fit, [form.growth(TAILS), *modes[1:]])
        if shapes := [each.channels for each in modes if fit.terms(each.channels)]:
            growths = [form.growth(part) for part in (*parts, *shapes)]
            fit = grow(design, loss, fit, growths)
    return Chart(design, axis, fit)


def fit_location(
    response: Floats,
    design: Design,
    form: Form = FLEXIBLE,
    terms: Iterable[Term] = (),
) -> tuple[Axis, Regression]:
    """Least squares, on the axis of the response under which the fit is more likely."""
    axes, forced, fits = [Axis.affine(response)], list(terms), []
    if form.logarithm:
        axes.append(Axis.fit(response))
    for axis in dict.fromkeys(axes):
        loss = squares(axis(response))
        fit = regress(design, loss, form.growth(LOCATION), forced)
        cost = loss(fit.predict(design)).value - axis.log_slope(response).sum()
        fits.append((cost + len(fit.coefficients), axis, fit))
    return min(fits, key=lambda each: each[0])[1:]
