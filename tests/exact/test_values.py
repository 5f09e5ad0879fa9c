"""Residuals against closed forms worked by hand, and the cases that have none."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

from kdc.core.errors import InputError
from kdc.core.exact.limit import OutOfReach
from kdc.dsl import parse
from kdc.geometry.exact import Geometry, Quantity, Undefined
from kdc.testing import generate
from tests.exact.building import BOW, FORK, HIDDEN, geometry, shipped
from tests.exact.oracle import rows_of

R = sp.Rational
ON_THE_FORK = {
    "shift X by 1": R(1, 6),
    "scale X by 2": R(25, 12) - sp.sqrt(30) / 3,
    "do X ~ Normal(0, 1)": R(15, 8) - sp.sqrt(3),
    "do X = 2": R(9, 4) - sp.sqrt(3),
    "do X ~ Uniform(-1, 1)": R(43, 24) - sp.sqrt(3),
}


def residuals(body, regime):
    return {each.variable: each for each in geometry(f"{body} regime e = {regime}").residuals()}


@pytest.mark.parametrize("regime", ON_THE_FORK)
def test_fork_with_and_without_an_arrow(regime):
    for body in (FORK, BOW):
        assert residuals(body, regime)["Y"].exact == ON_THE_FORK[regime]
    assert residuals("X: Real ~ Normal(0, 1) Y: Real ~ Normal(X, 1)", regime)["Y"].exact == 0


def test_symbolic_parameters():
    fork = shipped("fork")
    a, b, t = fork.parameters
    found = fork.residual("nudge", "Y")
    assert found.exact == a**2 * b**2 * t**2 / ((a**2 + 1) * (a**2 + b**2 + 1))
    assert found.value == pytest.approx(1 / 6)


def test_a_residual_that_is_zero_only_at_the_declared_values_does_not_close():
    body = f"param a: Real = 0 {HIDDEN} X: Real ~ Normal(a * L, 1) Y: Real ~ Normal(L, 1)"
    found = residuals(body, "shift X by 1")["Y"]
    assert (found.value, found.closes) == (0, False)


@pytest.mark.parametrize(
    "body",
    [
        f"{HIDDEN} latent U: Real ~ Normal(0, 1)  X: Real = L + U  Y: Real = L - Normal(0, 1)",
        f"{HIDDEN} X: Real ~ Normal(L, 1)  Y: Positive ~ LogNormal(L + sin(X), 1)",
        f"{HIDDEN} X: Real ~ Normal(L, 1)  Y: Real = -tanh(Normal(L, 1))",
        f"{HIDDEN} X: Real ~ Normal(L, 1)  D: Real = X^2  Y: Real ~ Normal(D + L, 1)",
        f"{HIDDEN} X: Real ~ Normal(L, 1) B: Bool ~ Bernoulli(sigmoid(X)) "
        "Y: Real ~ Normal(L + (if B then 3 else X), 1)",
        "A: Real ~ Laplace(0, 1) latent L: Real ~ Normal(tanh(A), 1) "
        "X: Real ~ Normal(L, 1) Y: Real ~ Normal(L, 1)",
    ],
)
def test_other_ways_to_write_the_fork(body):
    assert residuals(body, "shift X by 1")["Y"].exact == R(1, 6)


def test_moments_of_a_parent_enter_exactly():
    body = f"{HIDDEN} A: Real ~ Laplace(0, 1) X: Real ~ Normal(A^2 + L, 1) Y: Real ~ Normal(L, 1)"
    fourth_moment = 24
    expected = ON_THE_FORK["do X ~ Normal(0, 1)"] + R(fourth_moment, 8)
    assert residuals(body, "do X ~ Normal(0, 1)")["Y"].exact == expected


def test_the_papers_fork_by_quadrature():
    circle = shipped("circle").residual("nudge", "Y")
    assert (circle.exact, circle.closes) == (None, False)
    assert circle.value == pytest.approx(0.270, abs=0.002)
    assert 0 < circle.error < 0.001
    assert shipped("circle").chart("Y").has(sp.Integral)


@pytest.mark.parametrize("regime", ON_THE_FORK)
def test_quadrature_finds_the_closed_form_within_its_error(regime):
    disguised = FORK.replace("Normal(L, 1)", "Normal(relu(L) - relu(-L), 1)")
    found = residuals(disguised, regime)["Y"]
    assert found.status == "numeric"
    assert abs(found.value - float(ON_THE_FORK[regime])) <= found.error < 0.002


def test_a_finite_latent_against_direct_integration():
    body = """latent L: Bool ~ Bernoulli(1/3)
        X: Real ~ Normal(if L then 2 else 0, 1)  Y: Real ~ Normal(if L then 1 else -1, 1)"""
    model = geometry(f"{body} regime e = shift X by 1")
    x, y = np.meshgrid(*[np.linspace(-6, 7, 261)] * 2, indexing="ij")

    def conditional(shift):
        weights = np.array([2 * stats.norm.pdf(x - shift), stats.norm.pdf(x - shift - 2)]) / 3
        laws = stats.norm(np.array([-1, 1])[:, None, None])
        joint = (weights * laws.pdf(y)).sum(0)
        z = stats.norm.ppf((weights * laws.cdf(y)).sum(0) / weights.sum(0))
        return z, joint / weights.sum(0) / stats.norm.pdf(z), joint

    (z, slope, _), (moved, moved_slope, joint) = conditional(0), conditional(1)
    change = 1 - moved_slope / slope
    squares = joint * (change**2 + (z - moved - z * change) ** 2)
    found = model.residual("e", "Y")
    assert abs(found.value - integrate.trapezoid(squares).sum() * 0.05**2) <= found.error
    assert not model.chart("Y").has(sp.Integral)


@pytest.mark.parametrize(
    "mechanism",
    [
        "Real ~ Laplace(X, 2)",
        "Real ~ StudentT(4, X, 1)",
        "Real = X - Exponential(2)",
        "Real = (X + Uniform(0, 1))^3",
        "Real = X * Logistic(1, 1)",
        "Real = softplus(X + Normal(0, 1))",
        "Real = X + LogNormal(0, 1/2)",
        "Real = Normal(X, 1) + Logistic(0, 1)",
        "Positive ~ Gamma(2, exp(X))",
        "Unit ~ Beta(2, 1 + X^2)",
        "Real = (X + Normal(0, 1))^2",
        "Real = X - abs(Logistic(X, 1))",
        "Real = Normal(X, 1) - 2 * Normal(1, 3) + Laplace(0, 4)",
        "Real ~ Mixture(1/3: Normal(X, 1), 2/3: Uniform(0, 4))",
    ],
)
def test_a_chart_makes_its_variable_standard_normal(mechanism):
    model = geometry(f"X: Real ~ Normal(0, 1)  Y: {mechanism}")
    points = rows_of(model.model, "obs", 1500)
    z = model.compile(model.chart("Y"))(points)
    assert stats.kstest(z, "norm").pvalue > 0.001
    assert (model.compile(model.along(model.symbols["Y"], "Y"))(points[:50]) > 0).all()


@pytest.mark.parametrize(
    ("noise", "regime", "inside"),
    [
        ("Uniform(0, 1)", "shift X by 1/1000000", False),
        ("Uniform(0, 1)", "scale X by 2", False),
        ("Uniform(0, 1)", "scale X by 1/2", True),
        ("Uniform(0, 1)", "do X = 3", False),
        ("Uniform(0, 1)", "do X = 1/2", True),
        ("Exponential(1)", "shift X by -1", False),
        ("Exponential(1)", "shift X by 1", True),
    ],
)
def test_leaving_the_support_is_undefined(noise, regime, inside):
    found = residuals(f"X: Real ~ {noise}  Y: Real ~ Normal(X, 1)", regime)["Y"]
    assert (found.status, found.closes) == (("exact", True) if inside else ("undefined", None))


def test_the_support_is_that_of_the_visible_variables():
    body = f"{HIDDEN} X: Real = L + Uniform(-1, 1)"
    assert residuals(f"{body} Y: Real ~ Normal(L, 1)", "shift X by 1")["Y"].closes is False
    assert "support" in residuals(f"{body} Y: Real = L + Uniform(-1, 1)", "shift X by 1")["Y"].note


def test_a_count_as_a_latent_is_summed_like_a_finite_one():
    weights = stats.poisson.pmf(range(12), 1)
    masses = [f"{round(1e9 * weight)}/10^9" for weight in weights[1:]]
    states = ", ".join(f"s{count}" for count in range(12))
    rest = "X: Real ~ Normal(L, 1) Y: Real ~ Normal(L, 1)"
    listed = f"latent C: S ~ Categorical(1 - ({' + '.join(masses)}), {', '.join(masses)})"
    branches = ", ".join(f"s{count}: {count}" for count in range(12))
    body = f"{listed} latent L: Real = match C {{ {branches} }} {rest} regime e = shift X by 1"
    finite = Geometry(parse(f"space S = {{ {states} }} model M {{ {body} }}").model())
    found = residuals(f"latent L: Count ~ Poisson(1) {rest}", "shift X by 1")["Y"]
    assert found.value == pytest.approx(finite.residual("e", "Y").value, abs=2 * found.error)


def test_an_infinite_mean_is_never_given_as_a_number():
    body = (
        f"{HIDDEN} A: Real ~ Normal(0, 1) X: Real ~ Normal(L + exp(A^2), 1) Y: Real ~ Normal(L, 1)"
    )
    found = residuals(body, "do X ~ Normal(0, 1)")["Y"]
    assert (found.status, found.value, found.closes) == ("undecided", None, False)


def test_a_compiled_integral_is_refined_where_the_noise_is_small():
    sharp = FORK.replace(", 1)  Y", ", 1/30)  Y")
    closed, integral = geometry(sharp), geometry(sharp.replace("(L,", "(relu(L) - relu(-L),"))
    points = rows_of(closed.model, "obs", 50)
    expected = closed.compile(closed.chart("Y"))(points)
    np.testing.assert_allclose(integral.compile(integral.chart("Y"))(points), expected, atol=1e-7)


def test_no_derivative_is_taken_across_a_jump_under_an_integral():
    model = geometry(f"{HIDDEN} X: Real = L + Uniform(-1, 1) Y: Real ~ Normal(L, 1)")
    assert model.along(model.symbols["Y"], "Y").has(sp.Integral)
    with pytest.raises(OutOfReach, match="jump"):
        model.shift_probe("X")


def test_deviations_written_as_roots_give_the_same_residuals():
    rooted = """latent L: Real ~ Normal(0, sqrt(2))  X: Real ~ Normal(L, sqrt(3))
        M: Real ~ Normal(X + L, sqrt(5))  Y: Real ~ Normal(sqrt(2) * L, 1)"""
    named = "param two: Positive = sqrt(2) param three: Positive = sqrt(3) "
    named += rooted.replace("sqrt(2)", "two").replace("sqrt(3)", "three")
    for regime in ("scale X by 2", "do M ~ Normal(1, 1)"):
        found, expected = (residuals(body, regime)["Y"].value for body in (rooted, named))
        assert found == pytest.approx(expected, rel=1e-12)


def test_long_decimals_keep_exact_charts_and_print_as_numbers():
    model = geometry(FORK.replace("(L, 1)", f"(0.{'123456789' * 3} * L, 1)"))
    loading, (x, _) = R(int("123456789" * 3), 10**27), model.coordinates
    assert model.chart("X") ** 2 == x**2 / (1 + loading**2)
    assert model.compile(model.chart("X"))(np.ones(2)) == pytest.approx(1.01524158**-0.5)
    scaled = residuals(FORK.replace("(L, 1)", f"({loading} * L, 1)"), "scale X by 2")["Y"]
    assert float(sp.sympify(scaled.to_dict()["exact"])) == pytest.approx(scaled.value)
    endless = Quantity.known(R(3**9000, 3**9000 + 1), {})
    assert (endless.to_dict()["exact"], str(endless)) == (None, "1")


def test_what_does_not_exist_says_why():
    model = geometry(f"{FORK} D: Real = X + Y  regime e = do X = 1 regime t = do X ~ StudentT(2)")
    for ask in (lambda: model.log_ratio("e"), lambda: model.component("e", "X")):
        with pytest.raises(Undefined, match="point intervention"):
            ask()
    with pytest.raises(Undefined, match="D is deterministic"):
        float(model.residual("e", "D"))
    assert "infinite" in model.residual("t", "Y").note
    for variable, message in (("X", "target"), ("L", "latent"), ("y", "Did you mean 'Y'")):
        with pytest.raises(InputError, match=message):
            model.residual("e", variable)


def test_discrete_variables_compare_their_masses():
    smoking = shipped("smoking")
    assert [each.closes for each in smoking.residuals()] == [True, False]
    assert {each.status for each in smoking.residuals()} == {"undefined"}
    assert smoking.mean(smoking.ratio("ban")).exact == 1
    body = f"{HIDDEN} B: Bool = L + Normal(0, 1) > 0  K: Count ~ Poisson(exp(L))"
    assert residuals(body, "do B = true")["K"].closes is False


def test_open_mechanisms_close_where_the_graph_says_so():
    found = residuals("latent U: Real  X: Real <- U  M: Real <- X  Y: Real <- M, U", "shift X by 1")
    assert (found["M"].closes, found["Y"].closes, found["Y"].status) == (True, None, "undecided")


def test_running_out_of_time_is_undecided(monkeypatch):
    def endless(*_):
        while True:
            pass

    hurried = Geometry(generate(0, variables=5, latents=4, interventions="shift").model)
    open_ones = [each for each in hurried.residuals() if each.closes is False]
    hurried.seconds = 0.05  # by now the equations are made, so only the endless steps are timed
    monkeypatch.setattr("kdc.geometry.exact.residuals.closed_form", endless)
    monkeypatch.setattr("kdc.geometry.exact.residuals.integrand", endless)
    monkeypatch.setattr("kdc.geometry.exact.geometry.tidy", endless)
    found = {(each.regime, each.variable): each for each in hurried.residuals()}
    late = [found[each.regime, each.variable] for each in open_ones]
    assert {(each.status, each.closes) for each in late} == {("undecided", None)}
    assert "earlier residuals" in late[-1].note
    with pytest.raises(OutOfReach, match="time limit"):
        hurried.field("on_X1")
