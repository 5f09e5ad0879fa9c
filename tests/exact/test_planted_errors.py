"""Each sign error or dropped term that is planted in the geometry must break one of its laws."""

import inspect
from textwrap import dedent
from types import CodeType

import pytest
from sympy.core.cache import clear_cache

from kdc.geometry.exact import Field, Geometry, bracket, expectation, residuals
from kdc.geometry.exact.algebra.special import probit
from kdc.geometry.exact.laws import inversion
from kdc.geometry.exact.laws.averaged import Averaged
from kdc.geometry.exact.laws.normal import Filter, Normal
from tests.exact import laws
from tests.exact.building import HIDDEN, geometry

Pair = residuals._NormalPair

MODELS = {
    "normal": f"""{HIDDEN} X: Real ~ Normal(L, 1)  M: Real ~ Normal(L, 1)
        Y: Real ~ Normal(tanh(X) + 2 * L, 1/2)
        regime a = shift X by 2, scale X by 3  regime b = scale Y by 2""",
    "spread": f"""{HIDDEN} X: Real ~ Normal(L, 1)  Y: Real ~ Normal(2 * L, sqrt(1 + X^2) / 2)
        regime a = shift X by 1, scale X by 2""",
    "curved": f"""{HIDDEN} X: Real ~ Normal(sin(L), 1/2)  Y: Real ~ Logistic(L^2, 1/2)
        regime a = shift X by 1""",
    "twisted": """X: Real ~ Normal(0, 1)  Y: Real ~ Normal(X^2, 1)
        regime a = scale X by 2  regime b = scale Y by 2""",
    "logistic": """X: Real = 2 * Logistic(0, 1)  Y: Real ~ Normal(X, 1)
        regime a = scale X by 2""",
}
CHECKS = {
    "antisymmetry": (laws.brackets_are_antisymmetric, "spread"),
    "jacobi": (laws.brackets_obey_jacobi, "twisted"),
    "autograd": (laws.brackets_equal_autograds, "logistic"),
    "identity": (laws.ratio_follows_from_field, "logistic"),
    "normal identity": (laws.ratio_follows_from_field, "normal"),
    "continuity": (laws.first_order_obeys_continuity, "normal"),
    "mean of the ratio": (laws.ratio_has_mean_one, "normal"),
    "definition": (laws.residual_is_made_of_brackets, "normal"),
    "normal charts": (laws.formulas_equal_brute_force, "normal"),
    "curved charts": (laws.formulas_equal_brute_force, "curved"),
    "normal residuals": (laws.residuals_equal_brute_force, "normal"),
    "spread integrand": (laws.integrand_equals_brute_force, "spread"),
    "curved integrand": (laws.integrand_equals_brute_force, "curved"),
    "curved residuals": (laws.residuals_equal_brute_force, "curved"),
}
# The function, its text, the error that takes that text's place, and the check that must notice.
PLANTED = [
    (bracket, "w.map(u) - u.map(w)", "w.map(u) + u.map(w)", "antisymmetry"),
    (bracket, "w.map(u) - u.map(w)", "w.map(u)", "jacobi"),
    (bracket, "w.map(u) - u.map(w)", "u.map(w) - w.map(u)", "autograd"),
    (Field.__call__, "speed * slope", "-speed * slope", "autograd"),
    (probit.fdiff, "1 / normal_density(self)", "1 / normal_density(self.args[0])", "autograd"),
    (Geometry.component, "self.chart(variable) -", "self.chart(variable) +", "normal identity"),
    (Geometry.along, " / slope(self.chart(variable), x)", "", "identity"),
    (Geometry.from_chart, "component - so_far(chart)", "component + so_far(chart)", "definition"),
    (Geometry.from_chart, "component - so_far(chart)", "component", "continuity"),
    (Geometry.dilation_probe, "self.chart(variable) * ", "", "definition"),
    (Geometry.gradient, "tidy(slope(score, x))", "-tidy(slope(score, x))", "continuity"),
    (Geometry.log_ratio_terms, "after - before", "before - after", "normal identity"),
    (Geometry.touches, "before != after", "before[-1] != after[-1]", "normal charts"),
    (inversion._inverted, " * slope(drawn, x)", "", "identity"),
    (Normal.log_density, "stretch - spread", "stretch + spread", "mean of the ratio"),
    (Normal.log_density, "stretch - spread", "stretch", "normal identity"),
    (Normal.weights, "form: -self", "form: self", "normal charts"),
    (Filter._update, "-gain[score]", "gain[score]", "normal charts"),
    (Filter._update, "{**covariance, **changed}", "covariance", "normal charts"),
    (Filter.weights, "-weights[-1]", "weights[-1]", "normal charts"),
    (Averaged._average, "formula * weight) / total", "formula * weight)", "curved charts"),
    (Averaged._integral, "formula * prior", "formula * sp.sqrt(prior)", "curved charts"),
    (Averaged.posterior, "log_weights + at(factor)", "log_weights", "curved integrand"),
    (Averaged.chart_at, "np.log(density) + z**2 / 2", "np.log(density)", "curved integrand"),
    (
        residuals.along_probe,
        "field - z * field_slope",
        "field + z * field_slope",
        "curved integrand",
    ),
    (residuals.along_probe, "field - z * field_slope", "field", "curved integrand"),
    (residuals.integrand, "shift**2 + dilation**2", "dilation**2", "curved integrand"),
    (expectation.Points.means, "self.weights * values", "values", "curved residuals"),
    (Pair.residual, "before + before + excess", "before + before - excess", "normal residuals"),
    (Pair.residual, "after), 2, ratio", "after), -2, ratio", "definition"),
    (Pair.integrand, "after.mean - before.mean", "after.mean + before.mean", "spread integrand"),
    (Pair.integrand, "(1 - sp.sqrt(ratio)) ** 2 + ", "", "spread integrand"),
    (Pair._mean_excess, "_times(2, usual", "_times(-2, usual", "definition"),
    (Pair._drift, " - total(old.loadings)", "", "normal residuals"),
]


def plant(monkeypatch, target, right, wrong):
    function = inspect.unwrap(getattr(target, "func", target))
    source = dedent(inspect.getsource(function))
    assert source.count(right) == 1, f"{right!r} has left {function.__qualname__}"
    module = compile(source.replace(right, wrong), "<planted>", "exec")
    parts = [each for each in module.co_consts if isinstance(each, CodeType)]
    monkeypatch.setattr(function, "__code__", parts[-1])


def run(check):
    law, model = CHECKS[check]
    law(geometry(MODELS[model]).model)


@pytest.mark.parametrize("check", CHECKS)
def test_each_check_passes_without_an_error(check):
    run(check)


@pytest.mark.parametrize(("target", "right", "wrong", "check"), PLANTED)
def test_a_planted_error_is_found(monkeypatch, target, right, wrong, check):
    plant(monkeypatch, target, right, wrong)
    clear_cache()  # SymPy remembers derivatives
    try:
        with pytest.raises(AssertionError):
            run(check)
    finally:
        clear_cache()
