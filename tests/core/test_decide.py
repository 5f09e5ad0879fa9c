"""No comparison is proved or refuted wrongly, and no integral is wrong."""

import operator
import time
from contextlib import suppress
from random import Random

import numpy as np
import pytest
import sympy
from scipy import stats
from scipy.integrate import quad
from scipy.special import expit
from sympy import Rational, S, oo

import kdc
from kdc.core.exact.calculus import integral
from kdc.core.exact.decide import holds
from kdc.core.exact.enclosure import decimal
from kdc.core.exact.integrals import Average
from kdc.core.exact.limit import OutOfReach, within
from kdc.core.exact.signs import is_above, is_zero
from kdc.core.exact.symbols import symbol
from kdc.core.exact.verdict import attempt
from kdc.core.model.spaces import COUNT, POSITIVE, UNIT

SYMBOLS = (symbol("a"), symbol("s", POSITIVE), symbol("p", UNIT), symbol("n", COUNT))
PARAMETERS = "param a, b: Real = 1  param s: Positive = 1  param p, q: Unit = 1  param n: Count = 1"
UNARY = (
    abs,
    sympy.exp,
    sympy.tanh,
    sympy.sin,
    sympy.sign,
    sympy.atan,
    lambda x: x**2,
    lambda x: 1 - x,
)
BINARY = (
    operator.add,
    operator.sub,
    operator.mul,
    sympy.Max,
    sympy.Min,
    lambda x, y: x / (1 + y**2),
)


def formula(random, depth):
    if depth == 0:
        return random.choice([*SYMBOLS, *SYMBOLS, S.One, S.Half])
    if random.random() < 0.35:
        return random.choice(UNARY)(formula(random, depth - 1))
    return random.choice(BINARY)(
        formula(random, depth - 1), formula(random, random.randrange(depth))
    )


def values(expression):
    """On a grid that holds the ends of each range, and the kinks at 0, 1/2 and 1."""
    axes = [-3, -1, -0.25, 0, 0.5, 1, 2], [0.125, 0.5, 1, 3], [0, 0.25, 0.5, 1], [0, 1, 2, 3]
    grid = [np.array(each, dtype=float) for each in np.meshgrid(*axes)]
    return np.asarray(sympy.lambdify(SYMBOLS, expression, "numpy")(*grid))


def shown_signs(seeds):
    """How many algebra shows, with no search for a counterexample to stop a wrong proof."""
    shown = 0
    for seed in seeds:
        expression = formula(Random(seed), 2 + seed % 2)
        found = values(expression)
        for claim, truth in (
            (is_zero(expression), abs(found) < 1e-12),
            (is_above(expression, strictly=False), found > -1e-12),
            (is_above(expression, strictly=True), found > 0),
        ):
            assert not claim or truth.all(), (seed, expression)
            shown += claim
    return shown


def test_algebra_shows_only_true_signs():
    assert shown_signs(range(24)) >= 10


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("a^2 + b^2 >= 2 * a * b", "proved"),
        ("a^2 + b^2 > 2 * a * b", "refuted"),
        ("p * (1 - p) <= 1/4", "proved"),
        ("p * (1 - p) > 0", "refuted"),
        ("p * q >= p + q - 1", "proved"),
        ("abs(a + b) <= abs(a) + abs(b)", "proved"),
        ("max(a, b) + min(a, b) == a + b", "proved"),
        ("sqrt(a^2) == a", "refuted"),
        ("sqrt(s^2) == s", "proved"),
        ("n * (n - 1) >= 0", "proved"),
        ("(a - 1234)^2 > 0", "refuted"),
        ("(s - 1/3) * (s - 1/3 - 1e-9) >= 0", "refuted"),
        ("sin(a)^2 + cos(a)^2 == 1", "proved"),
        ("sigmoid(a) + sigmoid(-a) == 1", "proved"),
        ("sqrt(5 + 2 * sqrt(6)) == sqrt(2) + sqrt(3)", "proved"),
        ("exp(pi * sqrt(163)) == 262537412640768744", "refuted"),
        ("exp(-1000) == 0", "refuted"),
        ("sign(a)^2 == 1", "refuted"),
        ("tanh(a + s) > tanh(a)", "proved"),
        ("exp(a^2) >= 1", "proved"),
        ("exp(a^2) > 1", "refuted"),
        ("log(1 + s) > 0", "proved"),
    ],
)
def test_comparisons(claim, status):
    assert kdc.parse(PARAMETERS).prove(claim).status == status


@pytest.mark.parametrize(
    "claim",
    [
        "sin(pi * 10^9 * a) == 0",
        "relu(a * b - 10^6) == 0",
        "sign(a^2 - 2)^2 == 1",
        "floor(a / 10^6)^2 <= 1",
        "exp(a / 1000) < 10^6",
    ],
)
def test_a_claim_that_fails_only_at_odd_points_is_never_proved(claim):
    assert not kdc.parse(PARAMETERS).prove(claim)


def test_numerical_agreement_is_no_proof():
    assert holds(sympy.Float(0.5), "==", S.Half).status == "undecided"
    stein = kdc.parse("model M { X: Real ~ Normal(0, 1) }").prove(
        "E(X * tanh(X)) == E(1 - tanh(X)^2)"
    )
    assert stein.status == "undecided"
    assert "numerical agreement is no proof" in stein.reason


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("P(A < B)", stats.skellam(3, 2).sf(0)),
        ("E(A * sigmoid(A - 2))", stats.poisson(2).expect(lambda n: n * expit(n - 2))),
        ("E(1 / (1 + B))", -np.expm1(-3) / 3),
        ("P(mod(A, 2) = 0)", (1 + np.exp(-4)) / 2),
    ],
)
def test_series_over_counts(text, truth):
    counts = kdc.parse("model M { A ~ Poisson(2)  B ~ Poisson(3) }")
    assert counts.value(text) == pytest.approx(truth, rel=1e-9)


def test_a_mean_that_exists_only_sometimes_proves_nothing():
    heavy = kdc.parse("model M { param n: Positive = 5  X: Real ~ StudentT(n) }")
    assert heavy.prove("Var(X) == n / (n - 2)").status == "undecided"
    assert heavy.prove("Var(X) == 1").status == "refuted"


x, y, third = symbol("x"), symbol("y", POSITIVE), Rational(1, 3)


def numerically(integrand, low, high):
    (variable,) = integrand.free_symbols
    return quad(sympy.lambdify(variable, integrand, "scipy"), float(low), float(high), limit=200)[0]


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [
        (x**3 * sympy.exp(x - x**2), -1, oo),
        (x * sympy.sin(x) * sympy.exp(-(x**2)), -oo, oo),
        (abs(x - 1) * sympy.exp(2 * x), -oo, 2),
        (sympy.erf(3 * x) * sympy.exp(-(x**2)), -oo, 0),
        (y**third * sympy.exp(-2 * y), 1, 3),
        (y**-3, 2, oo),
        (y * sympy.log(y) ** 2 * sympy.exp(-y), 0, oo),
        (y**third * (1 - y) ** -third, 0, 1),
        (y**third * (1 - y) ** third, 0, S.Half),
        (x**2 * sympy.sqrt(3 - 2 * x), -1, 1),
        (x * sympy.log(2 + x) / (2 + x) ** 2, -1, 4),
        (x**3 * (1 + x**2 / 5) ** -3, -1, oo),
        (x**2 * (1 + x**2 / 4) ** Rational(-5, 2), -oo, 1),
    ],
)
def test_closed_forms_equal_quadrature(integrand, low, high):
    found = integral(integrand, *integrand.free_symbols, S(low), S(high))
    assert complex(found) == pytest.approx(numerically(integrand, low, high), rel=1e-7)


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [
        (sympy.tanh(5 * x - 1) * x * sympy.exp(-(x**2) / 2), -oo, oo),
        (sympy.atan(x) * sympy.exp(x / 4), -oo, 3),
        (sympy.log(1 + sympy.exp(x)) * sympy.exp(-(x**2)), 1, 30),
        (sympy.sqrt(y) * sympy.cos(y**2) * sympy.exp(-3 * y), 0, oo),
        (sympy.log(x - 2) * sympy.exp(-(x**2) / 2), 2, oo),
        (sympy.exp(x**2) / (1 + x**4), -1, 2),
    ],
)
def test_enclosures_hold_the_integral(integrand, low, high):
    found = Average.of(integrand, *integrand.free_symbols, S(low), S(high))
    assert float(decimal(found, 12)) == pytest.approx(numerically(integrand, low, high), rel=1e-7)


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [
        (1 / x, -1, 1),
        (x**-2, -1, 1),
        (1 / y, 1, oo),
        (sympy.log(y) / y, 0, 1),
        (1 / (1 - y), 0, 1),
        (sympy.sin(x), 0, oo),
        (x / (1 + x**2), -oo, oo),
        (sympy.tanh(x), -oo, oo),
        (sympy.exp(-y) / (y - 1) ** 2, 0, oo),
    ],
)
def test_a_divergent_integral_has_no_value(integrand, low, high):
    for rule in (integral, Average.of):
        assert rule(integrand, *integrand.free_symbols, S(low), S(high)) is None


def test_the_time_limit_ends_work_that_swallows_exceptions():
    def stubborn():
        while True:
            try:
                sum(range(1000))
            except Exception:
                time.sleep(0)

    with pytest.raises(OutOfReach, match="time limit"):
        within(0.01, stubborn)


def test_an_outer_limit_ends_work_that_keeps_setting_inner_ones():
    def busy():
        while True:
            with suppress(OutOfReach):
                within(10, lambda: sum(range(100)))

    for _ in range(5):
        with pytest.raises(OutOfReach, match="time limit"):
            within(0, busy)
    assert within(10, lambda: attempt(busy, 0).status) == "undecided"


def test_a_fault_of_ours_is_not_taken_for_an_undecided_claim():
    with pytest.raises(TypeError):
        within(1, lambda: len(1))
    with pytest.raises(OutOfReach, match="SymPy"):
        within(1, lambda: sympy.zoo > 0)
