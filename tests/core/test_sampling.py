"""Samples against the exact moments of the same model, and against SciPy's distributions."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kdc
from kdc.api.sampling import BATCH
from kdc.core.model.distributions import FAMILIES

ROWS = 40_000
SCIPY = {
    "Normal(1, 2)": stats.norm(1, 2),
    "LogNormal(1/2, 1/4)": stats.lognorm(0.25, scale=np.exp(0.5)),
    "Laplace(-1, 3)": stats.laplace(-1, 3),
    "Logistic(2, 1/2)": stats.logistic(2, 0.5),
    "StudentT(12, 1, 2)": stats.t(12, 1, 2),
    "Uniform(-1, 3)": stats.uniform(-1, 4),
    "Exponential(4)": stats.expon(scale=0.25),
    "Gamma(5/2, 3)": stats.gamma(2.5, scale=1 / 3),
    "Beta(2, 5)": stats.beta(2, 5),
    "Poisson(7/2)": stats.poisson(3.5),
    "Bernoulli(3/10)": stats.bernoulli(0.3),
    "Categorical(1/5, 1/2, 3/10)": stats.rv_discrete(values=([0, 1, 2], [0.2, 0.5, 0.3])),
}


def model(body):
    return kdc.parse(f"model M {{ {body} }}")


def agrees(draws, exact):
    return abs(draws.mean() - exact) <= 4.5 * draws.astype(float).sem() + 1e-12


def test_every_family_has_a_case():
    assert {text.partition("(")[0] for text in SCIPY} == set(FAMILIES)


@pytest.mark.parametrize("text", SCIPY)
def test_each_family_is_sampled_and_computed_as_scipy_has_it(text):
    spec, truth = model(f"X: Real = 1 * {text}"), SCIPY[text]
    draws, cut = spec.sample(ROWS).X, round(float(truth.mean() + truth.std() / 3), 2)
    for power in (1, 2, 3):
        assert spec.value(f"E(X^{power})") == pytest.approx(truth.moment(power))
        assert agrees(draws**power, truth.moment(power))
    assert spec.value(f"P(X <= {cut})") == pytest.approx(truth.cdf(cut))
    assert agrees(draws <= cut, truth.cdf(cut))


@pytest.mark.parametrize(
    ("regime", "mean", "variance"),
    [
        ("do X = 2", 2, 0),
        ("do X ~ Uniform(0, 6)", 3, 3),
        ("do X = 3 * Z", 3, 9),
        ("do X ~ Normal(-Z, 2)", -1, 5),
        ("shift X by 4", 7, 4),
        ("shift X by Z", 4, 7),
        ("scale X by 3", 3, 20),
        ("scale X by 3, shift X by 1", 4, 20),
        ("shift Z by 1, scale X by 1/2", 4, 2.5),
    ],
)
def test_each_kind_of_regime(regime, mean, variance):
    spec = model(
        "latent L: Real ~ Normal(0, 1)  Z: Real ~ Normal(1, 1)  X: Real = Z + L + Gamma(2, 1)"
        f"  Y: Real ~ Normal(X * L, 1)  regime e = {regime}"
    )
    rows = spec.sample(ROWS, regimes=["e"])
    assert (spec.query("E(X | do e)"), spec.value("Var(X | do e)")) == (mean, variance)
    for term in ("X", "X^2", "Y", "Y^2", "Z * Y"):
        assert agrees(rows.eval(term.replace("^", "**")), spec.value(f"E({term} | do e)"))


def test_mixtures_kernels_and_diagrams_as_mechanisms():
    spec = kdc.parse("""
        kernel jitter(x: Real) -> Real ~ Normal(x, 1)
        kernel times(x: Real, y: Real) -> Real = x * y
        diagram once: Real -> Real = jitter >> copy[Real] >> times
        diagram twice: Real -> Real = copy[Real] >> jitter @ jitter >> times
        model M {
          X: Real ~ Mixture(1/4: Normal(-2, 1), 3/4: Exponential(1))
          A: Real ~ once(X)
          B: Real ~ twice(X)
          C: Real = if X > 0 then log(X) else 0
          regime wide = scale X by 2
        }""")
    assert spec.query("E(A) - E(B)") == 1
    for regime, rows in spec.sample(ROWS).groupby("regime"):
        for name in "XAB" if regime == "wide" else "XABC":
            assert agrees(rows[name], spec.value(f"E({name} | do {regime})"))


MIXED = """
    space Size = {small, `=large`, `a, "b"`}
    model M {
      param t: Positive = 1
      latent L: Real ~ Normal(0, 1)
      S: Size ~ Categorical(1/2, 1/4, 1/4)
      B: Bool ~ Bernoulli(sigmoid(L))
      N: Count ~ Poisson(1 + B)
      `x y`: Real ~ Normal(L + N, 1)
      regime up = shift `x y` by t
      regime two = do B = true, do S = small
    }"""


def test_columns_have_their_types_and_a_seed_fixes_them():
    spec = kdc.parse(MIXED)
    data = spec.sample(50, seed=3)
    assert list(data) == ["S", "B", "N", "x y", "regime"]
    assert list(map(str, data.dtypes))[:4] == ["category", "bool", "int64", "float64"]
    assert data.regime.value_counts().to_dict() == {"obs": 50, "up": 50, "two": 50}
    assert data.equals(spec.sample(50, seed=3))
    assert not data.equals(spec.sample(50, seed=4))
    assert list(spec.sample(50, seed=3, regimes=["up"])["x y"]) == list(data["x y"][50:100])
    assert "L" in spec.sample(1, latents=True)


def test_no_two_batches_or_regimes_share_their_noise():
    data = model("X ~ Normal(0, 1)  Y ~ Normal(0, 1)  regime e = do Y = 0").sample(BATCH + 5)
    assert data.X.is_unique


def test_other_values_of_the_parameters():
    spec = kdc.parse(MIXED)
    moved = spec.at(t=101).sample(5)["x y"] - spec.sample(5)["x y"]
    assert list(moved) == pytest.approx([0] * 5 + [100] * 5 + [0] * 5)


def test_the_command_writes_what_python_samples(kdc_command, tmp_path):
    (path := tmp_path / "m.kdc").write_text(MIXED)
    run = kdc_command(
        "sample", path, "--rows", 40, "--seed", 2, "--out", tmp_path / "out", "--json"
    )
    assert (run.status, run.json["regimes"]) == (0, ["obs", "up", "two"])
    written = pd.read_csv(tmp_path / "out/data.csv", float_precision="round_trip")
    expected = kdc.load(path).sample(40, seed=2)
    assert written.drop(columns="S").equals(expected.drop(columns="S"))
    assert set(written.S) == {"small", "'=large", 'a, "b"'}
    assert (tmp_path / "out/targets.csv").read_text().replace('"', "").splitlines() == [
        *("regime,target", "up,x y", "two,B", "two,S")
    ]
    assert json.loads((tmp_path / "out/truth.json").read_text()) == {
        "nodes": ["S", "B", "N", "x y"],
        "directed": [["B", "N"], ["N", "x y"]],
        "bidirected": [["B", "x y"]],
        "latents": [["B", "x y"]],
        "targets": {"up": ["x y"], "two": ["B", "S"]},
    }


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        ("X: Real", (), "Cannot sample X: its mechanism is left open"),
        ("X = exp(exp(Normal(10, 1)))", (), "Cannot sample X: its mechanism overflows"),
        ("X ~ Normal(0, 1)", ("--rows", 10**10), "past the limit"),
        ("X ~ Normal(0, 1)", ("--regime", "nudge"), "Unknown regime 'nudge'"),
        ("X ~ Normal(0, 1)", ("--model", "N"), "Unknown model 'N'"),
        ("X ~ Normal(0, 1)", ("--param", "s=1"), "Unknown parameter 's'"),
        ("param s: Positive = 1  X ~ Normal(0, s)", ("--param", "s=0"), "of type Positive"),
        ("param s: Positive = 1  X ~ Normal(0, s)", ("--param", "s"), "NAME=VALUE"),
        ("`regime` ~ Normal(0, 1)", (), "rename the variable regime"),
    ],
)
def test_bad_requests_write_nothing(kdc_command, tmp_path, body, options, message):
    (path := tmp_path / "m.kdc").write_text(f"model M {{ {body} }}")
    run = kdc_command("sample", path, "--out", tmp_path / "out", *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert not (tmp_path / "out").exists()
