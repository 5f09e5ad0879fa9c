"""Each method on data that meet its assumptions, and on data that do not."""

import doctest
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kdc
from benchmarks.functional_models import OWN_MODELS, simulate
from benchmarks.studies.functional_public import example_errors
from kdc.core.table import Table
from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.bowfree import _Model
from kdc.discovery.functional.observations import Observations
from kdc.discovery.problem import Problem

HIDDEN = ["bridge", "parcelingam", "rcd", "bowfree", "camuv"]


def edges(result):
    return {f"{edge.source} {marks} {edge.target}" for edge, marks in result.edges()}


def uniform(count, rows=1000, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, rows))


@pytest.mark.parametrize("method", OWN_MODELS)
def test_it_recovers_its_own_models(method):
    """A hidden cause takes more rows to see, and the charts take longer to fit."""
    model = OWN_MODELS[method]
    model = replace(model, rows=3000) if model.latents else model
    seeds = range(1 if method in ("anm", "pnl", "lsnm", "grouplsnm") else 5)
    errors = [case.errors(case.discover(method)) for case in (simulate(model, s) for s in seeds)]
    assert min(errors) == 0
    assert np.mean(errors) < model.arrows / 3


@pytest.mark.parametrize("method", ["bridge", *OWN_MODELS])
def test_a_normal_line_gets_no_direction(method):
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    result = kdc.discover(pd.DataFrame({"x": x, "y": x + noise}), method=method)
    assert edges(result) in ({"x --- y"}, {"x o-o y"})
    assert "No direction is identified" in result.notes[-1]


@pytest.mark.parametrize("method", HIDDEN)
def test_a_hidden_cause_between_two_effects(method):
    a, b, c, hidden = uniform(4, 2000)
    data = pd.DataFrame({"a": a, "b": a + b + hidden, "c": c + hidden - a / 2})
    assert edges(kdc.discover(data, method=method)) == {"a --> b", "a --> c", "b <-> c"}


@pytest.mark.parametrize("method", HIDDEN)
def test_a_pair_known_to_be_unconfounded_gets_no_arc(method):
    x, y, hidden = uniform(3, 2000)
    data, known = pd.DataFrame({"x": x + hidden, "y": y + hidden}), (("x", "y"),)
    result = kdc.discover(data, method=method, knowledge=kdc.Knowledge(unconfounded=known))
    ((edge, marks),) = result.edges()
    assert marks == "---" or (marks == "-->" and edge.alternative)


def test_lingam_gives_coefficients_in_the_units_of_the_data():
    x, noise = uniform(2)
    (edge,) = kdc.discover(pd.DataFrame({"x": x, "y": 30 * (x + noise)}), method="lingam").directed
    assert (edge.source, edge.alternative) == ("x", None)
    assert edge.evidence["coefficient"] == pytest.approx(30, rel=0.1)


def test_lingam_is_not_sure_where_its_noise_is_dependent():
    x, noise = uniform(2)
    result = kdc.discover(pd.DataFrame({"x": x, "y": x + 2 * x * x + noise / 4}), method="lingam")
    assert all(edge.alternative for edge in result.directed)
    assert "the noise depends on the cause" in result.notes[-1]


def test_skewed_noise_is_not_mistaken_for_a_log_scale():
    a, b, c = np.random.default_rng(0).exponential(size=(3, 1000))
    result = kdc.discover(pd.DataFrame({"a": a, "b": a + b, "c": a + b + c}), method="lingam")
    assert edges(result) == {"a --> b", "b --> c"}
    assert "log scale" not in " ".join(result.notes)


def test_only_the_spread_depends_on_the_cause():
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    data = pd.DataFrame({"x": x, "y": np.exp(np.tanh(x)) * noise})
    assert edges(kdc.discover(data, method="lsnm")) == {"x --> y"}


@pytest.mark.parametrize("method", ["bridge", "lingam", "grouplsnm"])
def test_lags(method):
    series = uniform(2).T
    for row in range(1, len(series)):
        series[row, 0] += 0.6 * series[row - 1, 1]
        series[row, 1] += 0.7 * series[row, 0]
    result = kdc.discover(pd.DataFrame(series, columns=["x", "y"]), method=method, lags=2)
    assert result.graph.directed == {("y[t-1]", "x"), ("x", "y")}
    assert not result.undirected + result.bidirected


def test_waves_come_from_tiers_or_from_names():
    case = simulate(OWN_MODELS["longitudinal"], 2)
    by_tier, by_name = case.discover("longitudinal"), kdc.discover(case.data, method="longitudinal")
    assert by_name.details["waves"] == by_tier.details["waves"]
    assert by_name.details["waves"][1] == ["a_1", "b_1", "c_1", "d_1"]
    assert case.errors(by_name) == 0


@pytest.mark.parametrize("method", ["lingam", "parcelingam", "rcd", "bowfree", "mixedlingam"])
def test_discrete_children_add_no_other_edges(method):
    a, b, c, d = uniform(4)
    data = pd.DataFrame({"a": a, "b": a + b, "yes": a + b + c > 0})
    data["colour"] = pd.cut(a + d, [-2, -0.4, 0.4, 2], labels=["red", "blue", "tan"]).astype(str)
    found = {frozenset((e.source, e.target)) for e, _ in kdc.discover(data, method=method).edges()}
    assert found == set(map(frozenset, [("a", "b"), ("b", "yes"), ("a", "colour")]))


def test_only_the_control_regime_is_used():
    x, noise = uniform(2)
    obs, forced = pd.DataFrame({"x": x, "y": x + noise}), pd.DataFrame({"x": x, "y": 9 * noise})
    result = kdc.discover({"obs": obs, "y": forced}, method="lingam")
    assert edges(result) == {"x --> y"}
    assert "the 1,000 of regime 'obs'" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("rcd", {"lags": 1}, "no use for lags"),
        ("lingam", {"groups": [["a", "b"]]}, "no use for groups"),
        ("lingam", {"lags": 999}, "too few for 999 lags"),
        ("pnl", {"engine": "gaussian"}, "cannot run on the engine 'gaussian'"),
        ("grouplingam", {"groups": [["a", "b"], ["b", "c"]]}, "one group only: b"),
        (
            "grouplsnm",
            {"groups": [["a", "c"]], "knowledge": kdc.Knowledge((("a",), ("b",), ("c",)))},
            "both before and after a",
        ),
    ],
)
def test_what_cannot_be_obeyed_is_refused(method, options, message):
    with pytest.raises(kdc.InputError, match=message):
        kdc.discover(pd.DataFrame(uniform(3).T, columns=list("abc")), method=method, **options)


def test_the_bow_free_constraint_and_the_gradient():
    table = Table.observational("abc", uniform(3).cumsum(axis=0).T)
    data = Observations(Problem(table, kdc.Knowledge().constraints("abc")))
    chain, arc = np.eye(3, k=1) / 2, np.eye(3) + np.eye(3, k=2) / 3 + np.eye(3, k=-2) / 3
    model = _Model(Additive(data, terms=1), ~np.eye(3, dtype=bool), np.ones(3))
    assert model.constraint(chain, arc)[0] == pytest.approx(0)
    assert model.constraint(chain + np.eye(3, k=2), arc)[0] == pytest.approx(1 / 9)
    assert model.constraint(chain + np.eye(3, k=-2), np.eye(3))[0] > 0.01
    point = np.random.default_rng(0).normal(0, 0.1, 12)
    steps = np.eye(12) * 1e-6
    slopes = [
        (model.loss(point + s, 2, 5)[0] - model.loss(point - s, 2, 5)[0]) / 2e-6 for s in steps
    ]
    assert model.loss(point, 2, 5)[1] == pytest.approx(slopes, abs=1e-6)


@pytest.mark.parametrize("name", ["6vars", "6vars_top_latent", "6vars_mid_latent"])
def test_the_examples_of_lingam(name, public_data):
    folder = public_data / "lingam" / name
    confounded = json.loads((folder / "truth.json").read_text())["bidirected"]
    for method in ["bridge", "parcelingam", "rcd", "bowfree", *["lingam"] * (not confounded)]:
        assert example_errors(folder, method) == 0


def test_the_examples_in_the_docs():
    page = Path(__file__).parents[2] / "docs" / "functional-methods.md"
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert outcome.attempted
    assert not outcome.failed
