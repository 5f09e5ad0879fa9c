"""Conditionals in closed form, where normal noise and normal latents enter linearly.

Each member of such a district is h(x) = offset + u. The offset is any function of visible parents,
h is increasing (the identity, or a logarithm for log-normal noise), and the disturbance u is a
linear form in scores. Kalman's filter conditions on one disturbance after another, exactly.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import sympy as sp

from kdc.core.exact.algebra import Terms, affine, total
from kdc.core.exact.rational import Element, Rationals
from kdc.geometry.exact.algebra.calculus import logarithm, slope
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.algebra.tidying import root
from kdc.geometry.exact.laws.inversion import peel, unwrap
from kdc.geometry.exact.laws.system import Equation
from kdc.geometry.exact.quantity import Undefined

Vector = dict[Expr, Element]
"""The nonzero coefficients of scores."""


@dataclass(frozen=True, eq=False)
class NormalForm:
    equation: Equation
    reading: Expr
    offset: Expr
    loadings: Terms

    @staticmethod
    def of(equation: Equation) -> "NormalForm | None":
        if equation.discrete or any(source.family != "Normal" for source in equation.sources):
            return None
        value, layers = equation.in_scores, []
        scores = {source.score for source in equation.sources}
        while not (line := affine(value, scores)):
            if not (peeled := peel(value, scores)):
                return None
            layers.append(peeled[0])
            value = peeled[1]
        reading, direction = unwrap(layers, equation.symbol)
        loadings = {score: direction * loading for score, loading in line[0].items()}
        return NormalForm(equation, direction * reading, direction * line[1], loadings)

    @property
    def disturbance(self) -> Expr:
        """u, in terms of the visible variables."""
        return self.reading - self.offset


@dataclass(frozen=True)
class _Step:
    """The filter after one member: the variance of its innovation, and what that told."""

    variance: Element
    gain: Vector
    covariance: Mapping[Expr, Vector]


def _roots(loading: Expr) -> Expr:
    factors = sp.Mul.make_args(loading)
    return sp.Mul(*(f for f in factors if f.is_number and f.is_Pow and f.exp == sp.S.Half))


class Filter:
    """Conditions the shared scores of some members on their disturbances, as far as is asked.

    Each score is taken times its `units`, the roots in its first loading. A standard deviation
    that is written as a root then enters only as its square, and adds no indeterminate.
    """

    def __init__(self, forms: Sequence[NormalForm]) -> None:
        self.forms = forms
        self.units = {s: _roots(each) for form in forms[::-1] for s, each in form.loadings.items()}
        rows = [{s: each / self.units[s] for s, each in form.loadings.items()} for form in forms]
        squares = {score: unit**2 for score, unit in self.units.items()}
        self.field = Rationals(each for row in (*rows, squares) for each in row.values())
        self.zero, self.one = map(self.field.element, (sp.S.Zero, sp.S.One))
        *self.loadings, self._variances = (
            {score: self.field.element(each) for score, each in row.items()}
            for row in (*rows, squares)
        )
        readers = Counter(score for form in forms for score in form.loadings)
        self.shared = [score for score, count in readers.items() if count > 1]
        self._prior = {score: {score: self._variances[score]} for score in self.shared}
        self._steps: list[_Step] = []
        self.conditional = cache(self._conditional)

    def _conditional(self, name: str) -> "Normal":
        return Normal(self, [form.equation.name for form in self.forms].index(name))

    def step(self, position: int) -> _Step:
        while len(self._steps) <= position:
            before = self._steps[-1].covariance if self._steps else self._prior
            self._steps.append(self._update(before, self.loadings[len(self._steps)]))
        return self._steps[position]

    def variance(self, position: int) -> Element:
        if not (variance := self.step(position).variance):
            name = self.forms[position].equation.name
            raise Undefined(f"{name} has no density, as it is a function of earlier variables")
        return variance

    def _update(self, covariance: Mapping[Expr, Vector], loadings: Vector) -> _Step:
        link: Vector = {}
        for score, loading in loadings.items():
            row = covariance.get(score, {score: self._variances[score]})
            link = self.plus(link, loading, row)
        variance = self.dot(link, loadings)
        link = {score: entry for score, entry in link.items() if score in covariance}
        gain = {score: entry / variance for score, entry in link.items()}
        changed = {score: self.plus(covariance[score], -gain[score], link) for score in gain}
        return _Step(variance, gain, {**covariance, **changed})

    def weights(self, position: int) -> list[Element]:
        """The coefficients of the earlier disturbances in the conditional mean of this one."""
        unexplained, weights = self.loadings[position], []
        for earlier in reversed(range(position)):
            weights.append(self.dot(self.step(earlier).gain, unexplained))
            unexplained = self.plus(unexplained, -weights[-1], self.loadings[earlier])
        return weights[::-1]

    def dot(self, left: Vector, right: Vector) -> Element:
        return sum((entry * right[key] for key, entry in left.items() if key in right), self.zero)

    def plus(self, left: Vector, factor: Element, right: Vector) -> Vector:
        moved = {key: left.get(key, self.zero) + factor * entry for key, entry in right.items()}
        return {key: entry for key, entry in (left | moved).items() if entry}


@dataclass(frozen=True, eq=False)
class Normal:
    """The conditional of one member of a filter: its reading is normal."""

    filter: Filter
    position: int
    closed = True

    @property
    def form(self) -> NormalForm:
        return self.filter.forms[self.position]

    @cached_property
    def variance(self) -> Expr:
        return self.filter.field.expression(self.filter.variance(self.position))

    @cached_property
    def deviation(self) -> Expr:
        written = [source.arguments[1] for source in self.form.equation.sources]
        scales = [scale for scale in written if scale**2 == self.variance]
        return scales[0] if scales else root(self.variance)

    @cached_property
    def weights(self) -> dict[NormalForm, Expr]:
        """The innovation, h(x) less its conditional mean, as a sum of disturbances."""
        pairs = zip(self.filter.forms, self.filter.weights(self.position), strict=False)
        earlier = {form: -self.filter.field.expression(weight) for form, weight in pairs if weight}
        return earlier | {self.form: sp.S.One}

    @cached_property
    def loadings(self) -> Terms:
        """The innovation as a linear form in scores."""
        kalman, vector = self.filter, self.filter.loadings[self.position]
        for weight, loadings in zip(kalman.weights(self.position), kalman.loadings, strict=False):
            vector = kalman.plus(vector, -weight, loadings)
        return {s: kalman.field.expression(each) * kalman.units[s] for s, each in vector.items()}

    @cached_property
    def innovation(self) -> Expr:
        return total({form.disturbance: weight for form, weight in self.weights.items()})

    @cached_property
    def mean(self) -> Expr:
        return self.form.reading - self.innovation

    @cached_property
    def chart(self) -> Expr:
        return self.innovation / self.deviation

    @cached_property
    def log_density(self) -> Expr:
        stretch = logarithm(slope(self.form.reading, self.form.equation.symbol))
        spread = logarithm(2 * sp.pi * self.variance) / 2
        return stretch - spread - self.innovation**2 / self.variance / 2
