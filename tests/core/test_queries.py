"""Exact queries against enumeration, linear algebra, simulation and another library."""

from contextlib import suppress

import numpy as np
import pytest
import sympy

import kdc
from kdc.dsl import import_file
from tests.core.random_models import Linear, Structural, mixed, simulated


def model(body):
    return kdc.parse(f"model M {{ {body} }}")


def check_conditional(scm, text, event, given):
    if evidence := scm.chance(given):
        assert scm.model.query(text) == scm.chance(lambda u: event(u) and given(u)) / evidence
    else:
        with pytest.raises(kdc.OutOfReach, match="probability zero"):
            scm.model.query(text)


@pytest.mark.parametrize("seed", range(12))
def test_finite_queries_equal_enumeration(seed):
    scm = Structural(seed)
    x, z, y = scm.random.sample(scm.names, 3)
    check_conditional(
        scm,
        f"P({y} = 1 | do {x} = 2, {z} = 0)",
        lambda u: scm.solve(u, **{x: 2})[y] == 1,
        lambda u: scm.solve(u, **{x: 2})[z] == 0,
    )
    check_conditional(
        scm,
        f"P({y}[do {x} = 1] != {y}[do {x} = 0] | {z} != 1, {y} != 2)",
        lambda u: scm.solve(u, **{x: 1})[y] != scm.solve(u, **{x: 0})[y],
        lambda u: scm.solve(u)[z] != 1 and scm.solve(u)[y] != 2,
    )
    check_conditional(
        scm,
        f"P({y}[do {x} = 1, do {z} = {z}[do {x} = 0]] = {y} | {x} != 1)",
        lambda u: scm.solve(u, **{x: 1, z: scm.solve(u, **{x: 0})[z]})[y] == scm.solve(u)[y],
        lambda u: scm.solve(u)[x] != 1,
    )


@pytest.mark.parametrize(("seed", "size"), [*enumerate([6] * 6), (0, 40), (1, 40)])
def test_normal_queries_equal_linear_algebra(seed, size):
    sem = Linear(seed, size)
    y, x, *seen = np.random.default_rng(seed).permutation(size)[:4]
    evidence = f"V{seen[0]} = 1, V{seen[1]} = -2"

    def posterior(target_world, evidence_world):
        (mean, loadings), (centre, shown) = sem.law(target_world), sem.law(evidence_world)
        gain = loadings[y] @ np.linalg.pinv(shown[seen])
        spread = loadings[y] - gain @ shown[seen]
        return pytest.approx([mean[y] + gain @ ([1, -2] - centre[seen]), spread @ spread])

    done = [sem.model.value(f"{kind}(V{y} | do V{x} = 3, {evidence})") for kind in ("E", "Var")]
    assert done == posterior({x: 3}, {x: 3})
    undone = [sem.model.value(f"{kind}(V{y}[do V{x} = 3] | {evidence})") for kind in ("E", "Var")]
    assert undone == posterior({x: 3}, {})


def test_mixed_queries_agree_with_simulation():
    answered = 0
    for seed in range(30):
        spec, target, event = mixed(seed)
        with suppress(kdc.OutOfReach):
            exact = spec.value(f"E({target}{event and ' | '}{event})")
            mean, error = simulated(spec, target, event, 100_000)
            assert abs(exact - mean) <= 5 * error + 1e-9, f"{spec}\n{target} | {event}"
            answered += 1
    assert answered >= 20


def test_elimination_does_not_build_the_joint_table():
    chain = model(
        "X[0]: Bool ~ Bernoulli(1)  X[i in 1..400]: Bool ~ Bernoulli(if X[i - 1] then 0.9 else 0.1)"
    )
    assert chain.query("P(X[400])") == (1 + sympy.Rational(4, 5) ** 400) / 2


ALARM = {
    # The answers of pgmpy 1.1.2, by its variable elimination.
    "P(HYPOVOLEMIA = TRUE | BP = LOW, CVP = HIGH)": 0.8372270746,
    "P(LVFAILURE = TRUE | HISTORY = TRUE, HRBP = HIGH, EXPCO2 = LOW)": 0.8256880734,
    "P(BP = LOW | do CATECHOL = HIGH)": 0.3852222172,
    "P(KINKEDTUBE = TRUE | do VENTTUBE = LOW, PRESS = HIGH, SAO2 = LOW)": 0.0395006053,
}


def test_alarm_agrees_with_pgmpy(public_data):
    alarm = kdc.parse(import_file(public_data / "bif" / "alarm.bif").text)
    assert {text: alarm.value(text) for text in ALARM} == pytest.approx(ALARM, abs=1e-6)


def test_an_atom_outweighs_a_density():
    spike = model("K: Bool ~ Bernoulli(1/1000)  X: Real ~ if K then 0 else Normal(0, 1)")
    assert (spike.query("P(K | X = 0)"), spike.query("P(K | X = 1)")) == (1, 0)


@pytest.mark.parametrize(
    ("seen", "chance"),
    [
        ("if K then 2 * U else U", "1/3"),
        ("if K then U^2 else U", "1/2"),
        ("if K then U^3 else U", "2^(4/3) / (3 + 2^(4/3))"),
        ("if K then exp(U) / 10 else U", "4/5"),
        ("if K then abs(U - 1/2) else U", "2/3"),
        ("if K then (U - 1/2)^2 * 4 else U", "1/2"),
        ("if K then tanh(U) else U", "16/31"),
    ],
)
def test_an_observed_function_is_weighed_by_its_slope(seen, chance):
    spec = model(f"K: Bool ~ Bernoulli(1/2)  U: Real ~ Uniform(0, 1)  X: Real = {seen}")
    assert spec.prove(f"P(K | X = 1/4) == {chance}")


def test_open_finite_mechanisms_give_a_formula_in_their_tables():
    found = model("X: Bool  Y: Bool <- X").query("P(Y | do X = true)")
    assert str(found) == "P(Y = true | X = true)"


@pytest.mark.parametrize(
    ("body", "text", "why"),
    [
        ("X: Real ~ Cauchy(0, 1)", "E(X)", "no moment of order 1"),
        ("X: Real ~ Cauchy(0, 1)  Y: Real ~ Normal(0, 1)", "E(X * Y)", "no moment"),
        ("X: Real ~ StudentT(2)", "Var(X)", "no moment of order 2"),
        ("X: Real ~ Normal(0, 1)", "E(1 / X)", "no closed form"),
        ("X: Real ~ Normal(0, 1)", "E(exp(X^2))", "no closed form"),
        ("X: Real ~ Normal(0, 1)", "E(X * exp(X^2 / 2))", "no closed form"),
        ("X: Real ~ Normal(0, 1)", "E(tan(X))", "no closed form"),
        ("X: Real ~ Exponential(1)", "E(1 / X)", "no closed form"),
        ("X: Real ~ Exponential(1)", "E(exp(X) * sin(X))", "no closed form"),
        ("X: Real ~ Uniform(0, 1)", "E(X | X = 2)", "probability zero"),
        ("X: Real  Y: Real <- X", "E(Y | do X = 1)", "left open"),
        (
            "X: Bool ~ Bernoulli(1/2)  Y: Bool ~ Bernoulli(if X then 0.7 else 0.2)",
            "P(Y[do X = false] | X, Y)",
            "neither explicit nor additive",
        ),
    ],
)
def test_what_does_not_exist_gets_no_value(body, text, why):
    with pytest.raises(kdc.OutOfReach, match=why):
        model(body).query(text)


def test_a_weight_that_may_be_zero_does_not_make_an_atom():
    spike = model("param w: Unit = 1/2  K ~ Bernoulli(w)  X ~ if K then 0 else Normal(0, 1)")
    assert spike.prove("P(K | X = 0) == 1").status == "undecided"
    assert spike.value("P(K | X = 0)") == 1


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("E(Y | do X = 1, Z = 0) == E(Y | X = 1, Z = 0)", "proved"),
        ("E(Z | do X = 1) == E(Z)", "proved"),
        ("Var(Y | do X = 1) >= 0", "proved"),
        ("P(Y > 0) <= 1", "proved"),
        ("E(W | do X = 1) - E(W | do X = 0) == b", "proved"),
        ("E(W[do X = 1] - W[do X = 0]) == b", "proved"),
        ("E(Y | do X = 1) == E(Y | X = 1)", "refuted"),
        ("E(W | X = 1) - E(W | X = 0) == b", "refuted"),
        ("E(W | W > 0) == b * E(X | W > 0) + E(Z | W > 0)", "refuted"),
        ("E(W^2) == E((b * X + Z)^2)", "refuted"),
        ("E(W * W) == E((b * X + Z)^2)", "refuted"),
        ("E(X * Z) == E(X) * E(Z)", "refuted"),
        ("E(Y | do X = 1) == E(Y | do X = 2)", "refuted"),
    ],
)
def test_claims_about_open_mechanisms(claim, status):
    spec = model(
        "param b = 1  Z: Real  X: Real <- Z  Y: Real <- X, Z  W = b * X + Z + Normal(0, 1)"
    )
    assert spec.prove(claim).status == status
