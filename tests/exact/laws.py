"""What must hold in every model. Property tests and planted errors both go through these."""

from itertools import product

import numpy as np
import sympy as sp
import torch
from numpy.testing import assert_allclose
from scipy.special import expit

from kdc.core.graph.projection import visible_graph
from kdc.geometry.exact import Geometry, bracket
from kdc.geometry.exact.residuals import integrand
from tests.exact.oracle import Oracle, rows_of, squared_brackets


def three_fields(geometry):
    model = geometry.model
    first, last = model.regimes[0].name, model.regimes[-1].name
    return (
        geometry.field(first),
        geometry.dilation_probe(model.visible[-1]),
        geometry.gradient(last),
    )


def brackets_are_antisymmetric(model):
    u, w, _ = three_fields(Geometry(model))
    points = rows_of(model, "obs", 5)
    assert_allclose(bracket(u, w).compile()(points), -bracket(w, u).compile()(points), atol=1e-9)


def brackets_obey_jacobi(model):
    u, v, w = three_fields(Geometry(model))
    points = rows_of(model, "obs", 5)
    turns = ((u, v, w), (v, w, u), (w, u, v))
    terms = [bracket(a, bracket(b, c)).compile()(points) for a, b, c in turns]
    assert_allclose(sum(terms), 0, atol=1e-8 * (1 + np.abs(terms).max()))


def brackets_equal_autograds(model):
    points = torch.tensor(rows_of(model, "obs", 5), requires_grad=True)

    def along(field, direction):
        values = field.compile("torch")(points) + 0 * points
        rows = [
            torch.autograd.grad(column.sum(), points, retain_graph=True)[0] for column in values.T
        ]
        return torch.einsum("ipj,pj->pi", torch.stack(rows), direction.compile("torch")(points))

    u, v, w = three_fields(Geometry(model))
    for first, second in ((u, v), (u, w)):
        expected = (along(second, first) - along(first, second)).detach().numpy()
        found = bracket(first, second).compile()(points.detach().numpy())
        assert_allclose(found, expected, rtol=1e-8, atol=1e-8)


def ratio_follows_from_field(model):
    """log rho = sum of z v - v^2 / 2 + log(1 - dv/dz), at any strength."""
    geometry, regime = Geometry(model), model.regimes[0].name
    total = 0
    for name in model.visible:
        z, v = geometry.chart(name), geometry.component(regime, name)
        total += z * v - v**2 / 2 + sp.log(1 - geometry.along(v, name))
    points = rows_of(model, "obs", 5)
    sides = geometry.compile([total, geometry.log_ratio(regime)])(points)
    assert_allclose(*sides.T, rtol=1e-6, atol=1e-6)


def first_order_obeys_continuity(model):
    """The gradient field is the gradient of z . v - div v, for the field at first order."""
    geometry, regime = Geometry(model), model.regimes[0].name
    components = geometry.in_chart(geometry.first_order(regime)).components
    score = sum(
        geometry.chart(name) * v - geometry.along(v, name)
        for name, v in zip(model.visible, components, strict=True)
    )
    points = rows_of(model, "obs", 5)
    expected = geometry.compile([score.diff(x) for x in geometry.coordinates])(points)
    assert_allclose(geometry.gradient(regime).compile()(points), expected, rtol=1e-6, atol=1e-6)


def ratio_has_mean_one(model):
    """E_0[rho] = E_0[rho / (1 + rho)] / E_e[1 / (1 + rho)]. These, unlike rho, are bounded."""
    geometry, regime, rows = Geometry(model), model.regimes[0].name, 1000
    log_ratio = geometry.compile(geometry.log_ratio(regime))
    above = expit(log_ratio(rows_of(model, "obs", rows, 1)))
    below = expit(-log_ratio(rows_of(model, regime, rows, 2)))
    assert abs(above.mean() - below.mean()) <= 4 * np.sqrt((above.var() + below.var()) / rows)


def formulas_equal_brute_force(model):
    geometry, regime = Geometry(model), model.regimes[0].name
    control, changed, points = (
        Oracle(model, "obs"),
        Oracle(model, regime),
        rows_of(model, regime, 5),
    )
    for (name, oracle), (k, variable) in product(
        (("obs", control), (regime, changed)), enumerate(model.visible)
    ):
        found = geometry.compile(geometry.chart(variable, name))(points)
        assert_allclose(found, oracle.chart(k, points), rtol=1e-4, atol=1e-4)
    expected = changed.log_density(points) - control.log_density(points)
    assert_allclose(geometry.compile(geometry.log_ratio(regime))(points), expected, atol=1e-3)


def residuals_equal_brute_force(model, rows=1500):
    regime = model.regimes[0].name
    for residual in Geometry(model).residuals(regime):
        assert residual.value is not None, residual
        points = rows_of(model, regime, 5 if residual.closes else rows)
        squares = squared_brackets(model, regime, model.visible.index(residual.variable), points)
        noise = 4 * squares.std() / np.sqrt(len(squares)) + residual.error + 1e-6
        assert abs(squares.mean() - residual.value) <= noise, residual


def integrand_equals_brute_force(model):
    """Point by point, at the last variable."""
    geometry, regime = Geometry(model), model.regimes[0].name
    points = rows_of(model, regime, 5)
    columns = dict(zip(geometry.symbols.values(), points.T, strict=True))
    found = integrand(geometry.control, geometry.law(regime), model.visible[-1]).values(columns, 3)
    expected = squared_brackets(model, regime, len(columns) - 1, points)
    assert_allclose(found, expected, rtol=1e-4)


def residual_is_made_of_brackets(model):
    """The two brackets, taken in x coordinates and read in the chart, give the residual."""
    geometry, regime = Geometry(model), model.regimes[0].name
    for residual in geometry.residuals(regime):
        name = residual.variable
        probes = geometry.shift_probe(name), geometry.dilation_probe(name)
        parts = [bracket(geometry.field(regime), probe)(geometry.chart(name)) for probe in probes]
        mean = geometry.mean(sum(part**2 for part in parts), regime)
        assert abs(mean.value - residual.value) <= mean.margin + residual.margin


def residuals_stay_in_districts(model):
    graph = visible_graph(model)
    for residual in Geometry(model).residuals():
        so_far = model.visible[: model.visible.index(residual.variable) + 1]
        district = graph.district(residual.variable, within=so_far)
        if district.isdisjoint(model.regime(residual.regime).targets):
            assert residual.exact == 0
            points, k = rows_of(model, residual.regime, 3), len(so_far) - 1
            assert squared_brackets(model, residual.regime, k, points).max() < 1e-8
