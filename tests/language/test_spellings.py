"""What the checker makes of sound specs."""

import numpy as np
import pytest
from scipy import stats

from kdc.api.model import parse as load
from kdc.core.model.functions import FUNCTIONS
from kdc.core.model.spaces import REAL
from kdc.dsl import SpecError, parse
from kdc.dsl.check import images
from kdc.dsl.check.bounds import Bounds
from tests.language.support import meaning

BASE = """
A ~ Bernoulli(1/2)  B ~ Bernoulli(1/2)  C: {h, t} ~ Categorical(1/2, 1/2)
X ~ Normal(0, 1)  W[i in 1..3] ~ Normal(i, 1)  regime r = shift X by 1
"""
MIXTURE = "Y ~ Mixture(0.3: Normal(0, 1), 0.7: Normal(X, 1))"
SAME = [
    (MIXTURE, "Y ~ Mixture(0.3, Normal(0, 1), 0.7, Normal(X, 1))"),
    (MIXTURE, "Y ~ Mixture(3/10 * Normal(0, 1), 0.7 * Normal(X, 1))"),
    (MIXTURE, "Y ~ Mixture((0.3, Normal(0, 1)), (0.7, Normal(X, 1)))"),
    (MIXTURE, "Y ~ Mixture([0.3, 0.7], [Normal(0, 1), Normal(X, 1)])"),
    (MIXTURE, "Y ~ Mixture([Normal(0, 1), Normal(X, 1)], [0.3, 0.7])"),
    ("Y ~ Normal(X, 2)", "Y ~ Normal(sd = 2, mean: X)"),
    ("Y: {a, b} ~ Categorical(0.2, 0.8)", "Y ~ Categorical(a = 0.2, b = 0.8)"),
    ("Y = A and not B or A", "Y := A && !B || A"),
    ("Y = match C { h: 1, t: 2 }", "Y = match C { t => 2, _ => 1 }"),
    ("Y = W[1] + W[2] + W[3]", "Y = sum(W)"),
    ("Y = W[1] * W[2]", "Y = prod(W[i] for i in 1..2)"),
    ("Y = pi * X^2", "let c = π  Y = c * X**2"),
    ("Y = -(X^2) + 2^(3^2)", "Y = -X^2 + 2^3^2"),
    ("Y[1] = 1  Y[2] = 0", "for i in 1..2 { Y[i] = mod(i, 2) }"),
    ("Y ~ Normal(0, 1)  Z ~ Normal(0, 1)", "Y, Z: Real ~ Normal(0, 1)"),
    ("`scale` = 2  `model` ~ Normal(0, `scale`)", "scale = 2  model ~ Normal(0, scale)"),
    ("assert E(X | do A = true, do B = true) == 0", "assert E[X | do(A = 1, B = 1)] == 0"),
    ("assert P(A and B) == E(X)", "assert Pr(A, B) == E[X]"),
    ("assert E(X | do r) == 1", "assert E(X | shift X by 1) == 1"),
    ("assert E(X[do A = true] | B) == 0", "assert E(X[A = true] | B) == 0"),
    ("assert 0 < Var(X)  assert Var(X) < 2", "let v = Var(X)  assert 0 < v < 2"),
]


@pytest.mark.parametrize(("plain", "other"), SAME)
def test_another_spelling_means_the_same(plain, other):
    first, second = (meaning(parse(f"model M {{ {BASE} {text} }}")) for text in (plain, other))
    assert first == second


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("Weibull(2, 3)", stats.weibull_min(2, scale=3)),
        ("ChiSquared(3)", stats.chi2(3)),
        ("Cauchy(1, 2)", stats.cauchy(1, 2)),
        ("HalfNormal(2)", stats.halfnorm(scale=2)),
        ("Binomial(5, 0.3)", stats.binom(5, 0.3)),
        ("floor(Exponential(-log(1 - 0.3)))", stats.geom(0.3, loc=-1)),
    ],
)
def test_derived_distributions_agree_with_scipy(text, law):
    draws = load(f"model M {{ X ~ {text} }}").sample(20_000)["X"].to_numpy()
    points = law.ppf([0.1, 0.3, 0.5, 0.7, 0.9])
    assert (draws[:, None] <= points).mean(axis=0) == pytest.approx(law.cdf(points), abs=0.012)


def test_shorthands_agree_with_numpy():
    formulas = {
        "round(X)": np.round,
        "ceil(X)": np.ceil,
        "clip(X, 1, 2)": lambda x: np.clip(x, 1, 2),
        "mod(X, 2)": lambda x: x % 2,
        "log1p(X)": np.log1p,
        "log10(X)": np.log10,
        "logit(sigmoid(X))": lambda x: x,
    }
    lines = "\n".join(f"`{text}` = {text}" for text in formulas)
    data = load(f"model M {{ X: Positive ~ Uniform(0, 5)\n{lines} }}").sample(50)
    for text, function in formulas.items():
        assert data[text].to_numpy() == pytest.approx(function(data["X"].to_numpy()))


@pytest.mark.parametrize("name", [name for name, each in FUNCTIONS.items() if each.increasing])
def test_the_image_of_an_interval_holds_the_values_inside_it(name):
    for low, high in [(1, 3), (1, 5000), (-5000, -900), (-2, 2)]:
        if low > 0 or FUNCTIONS[name].argument == REAL:
            image = images.increased(name, Bounds.point(low) | Bounds.point(high))
            with np.errstate(over="ignore"):
                value = FUNCTIONS[name].numeric(np, (2 * low + high) / 3)
            assert image.low.value <= value <= image.high.value


RANGES = [
    ("Y ~ Normal(0, 1 + X^2)", "Y ~ Normal(0, 1 + X^3)"),
    ("Y ~ Normal(0, abs(X))", "Y ~ Normal(0, abs(A))"),
    ("Y ~ Normal(0, if X > 0 then X else 1)", "Y ~ Normal(0, if X > -1 then X else 1)"),
    ("Y ~ Normal(0, X^2 - X + 1)", "Y ~ Normal(0, X^2 - 3 * X + 1)"),
    ("Y ~ Bernoulli(exp(X) / (1 + exp(X)))", "Y ~ Bernoulli(exp(X) / (1 + exp(-X)))"),
    ("Y ~ Bernoulli(0.9 * A + 0.8 * (1 - A))", "Y ~ Bernoulli(0.9 * A + 0.8 * (1 - B))"),
    ("Y: Bool = mod(A + B, 2)", "Y: Bool = mod(A + B, 3)"),
    ("param p: Unit = 0  Y ~ Categorical(p, 1 - p)", "param p: Unit = 1/2  Y ~ Categorical(p, p)"),
    ("U ~ Uniform(1, 2)  Y = log(U)", "U ~ Uniform(-1, 2)  Y = log(U)"),
]


@pytest.mark.parametrize(("sound", "unsound"), RANGES)
def test_ranges_are_told_apart(sound, unsound):
    assert np.isfinite(load(f"model M {{ {BASE} {sound} }}").sample(200)["Y"].astype(float)).all()
    with pytest.raises(SpecError, match=r"out-of-range|probability-sum"):
        parse(f"model M {{ {BASE} {unsound} }}")


def test_a_named_query_is_no_mechanism_and_no_part_of_a_query():
    for use in ("Y = X + m", "assert E(X - m) == 0", "assert E(X | do X = m) == 0"):
        with pytest.raises(SpecError, match="'m'"):
            parse(f"model M {{ {BASE} let m = E(X)  {use} }}")


def test_imports_are_taken_from_the_importing_file_and_read_once(tmp_path, kdc_command):
    (tmp_path / "lib").mkdir()
    files = {
        "lib/base.kdc": "space Coin = {h, t}  param p: Unit = 1/4",
        "lib/toss.kdc": 'import "base.kdc"  kernel toss() -> Coin ~ Categorical(p, 1 - p)',
        "main.kdc": 'import "lib/toss.kdc"  import "lib/base.kdc"\n'
        "model M { C ~ toss()  assert P(C = t) == 1 - p }",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    run = kdc_command("verify", tmp_path / "main.kdc", "--json")
    assert run.json["counts"]["proved"] == 1
