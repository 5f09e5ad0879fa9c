"""SKFM and the hybrid, from data to a graph."""

import numpy as np
import pandas as pd
import pytest

import kdc
from kdc.geometry.estimated.flow.training import Diverged, Schedule

MODEL = kdc.parse(
    """model Small {
      latent L: Real ~ Normal(0, 1)
      A: Real ~ Normal(0, 1)
      B: Real ~ Normal(2 * tanh(A) + L, 1/2)
      C: Real ~ Normal(L, 1/2)
      D: Real ~ Normal(sin(A) + C / 2 - L, 1/2)

      regime a = do A ~ Normal(1, 1)
      regime b = do B ~ Normal(2, 1)
      regime c = do C ~ Normal(-2, 1)
      regime d = do D ~ Normal(2, 1)
    }"""
)
DATA = MODEL.sample(rows=400, seed=0)


def skfm(data=DATA, targets=MODEL.targets, **options):
    return kdc.discover(data, targets=targets, method="skfm", **options)


@pytest.fixture(scope="module")
def found():
    return kdc.latents(DATA, targets=MODEL.targets)


def test_arrows_hidden_causes_and_a_bow(found):
    assert found.result.graph == MODEL.graph
    backed = [{e.source, e.target} for e in found.result.bidirected if e.evidence["bracket"]]
    assert {"B", "C"} in backed and {"C", "D"} in backed
    opened = {
        (each.regime, each.variable) for each in found.result.residuals if each.p_value < 1e-3
    }
    assert opened and all("a" not in pair for pair in opened)


def test_the_latent_has_its_loadings_and_scores(found):
    (latent,) = found.latents.values()
    loadings = pd.Series(latent.loadings, latent.children)[["B", "C", "D"]]
    np.testing.assert_allclose(loadings * np.sign(loadings["B"]), [1, 1, -1], atol=0.25)
    control = DATA["regime"] == "obs"
    assert abs(found.scores["L1"][control].corr(DATA["C"][control])) > 0.85
    assert len(found.figure().axes[0].patches) == 2


def test_the_hybrid_finds_the_same_graph():
    assert kdc.discover(DATA, targets=MODEL.targets, engine="flow").graph == MODEL.graph


def test_knowledge_binds():
    knowledge = kdc.Knowledge(
        tiers=(("A", "B"), ("C", "D")),
        forbidden=(("A", "D"),),
        required=(("A", "C"),),
        unconfounded=(("B", "C"),),
    )
    result = skfm(knowledge=knowledge)
    graph = result.graph
    assert ("A", "C") in graph.directed and ("A", "D") not in graph.directed
    assert not any(cause in "CD" and effect in "AB" for cause, effect in graph.directed)
    assert frozenset("BC") not in graph.bidirected
    assert kdc.load_result(result.to_dict()).graph == graph


def test_a_parent_that_changes_only_the_shape_of_the_noise():
    """Y has mean 0 and variance 1 at every X, so only a whole conditional law shows the arrow."""
    rng, regime = np.random.default_rng(0), np.repeat(["obs", "X", "Y"], 700)
    x, noise = rng.normal(size=(2, len(regime))) + [[1.5], [0]] * (regime == "X")
    peaks = 0.95 * rng.choice([-1, 1], len(x)) + 0.31 * noise
    y = np.where(regime == "Y", 2 + noise, np.where(x > 0, peaks, noise))
    data = pd.DataFrame({"X": x, "Y": y, "regime": regime})
    result = skfm(data, None, knowledge=kdc.Knowledge(tiers=(("X",), ("Y",))))
    assert [(e.source, e.target, marks) for e, marks in result.edges()] == [("X", "Y", "-->")]


def test_discrete_variables_blanks_and_no_control():
    data = DATA.query("regime != 'obs'")[["A", "B", "regime"]]
    noise = np.random.default_rng(0).logistic(size=len(data))
    data = data.assign(High=2 * data["B"] + noise > 0)
    data.loc[data.index[::12], "A"] = np.nan
    result = skfm(data.query("regime != 'd'"), {"a": ["A"], "b": ["B"], "c": []})
    assert result.graph.directed == {("A", "B"), ("B", "High")}
    assert any("BRIDGE chose the causes of: High" in note for note in result.notes)


def test_a_time_limit_gives_a_partial_result():
    assert skfm(time_limit=0).partial


def test_a_diverged_fit_is_never_a_graph(monkeypatch):
    monkeypatch.setattr("kdc.discovery.skfm.pruning.RETRAINING", Schedule(30, 64, rate=1e4))
    with pytest.raises(Diverged):
        skfm(DATA[["A", "B", "regime"]].groupby("regime").head(60), {"a": ["A"], "b": ["B"]})


def test_one_regime_is_refused():
    with pytest.raises(kdc.InputError, match="only one regime"):
        skfm(DATA.query("regime == 'obs'"), None)
