"""What BRIDGE claims, and what it leaves open."""

from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

import kdc
from kdc.testing import FAMILIES, score, simulate


def discovered(body, rows=3000, **options):
    model = kdc.parse(f"model Test {{ {body} }}")
    return kdc.discover(model.sample(rows, seed=1), targets=model.targets, **options)


def edges(result):
    return {f"{edge.source} {marks} {edge.target}": edge for edge, marks in result.edges()}


ASIDE = "Z: Real ~ Normal(0, 1)  regime other = shift Z by 1"


def test_a_linear_normal_pair_that_nobody_targets_stays_undirected():
    result = discovered(f"X: Real ~ Normal(0, 1)  Y: Real ~ Normal(X, 1)  {ASIDE}")
    assert (len(result.directed), len(result.undirected)) == (0, 1)


@pytest.mark.parametrize(
    "pair",
    [
        "Y: Real ~ Uniform(-1, 1)  X: Real = Y + Uniform(-1, 1)",
        "Y: Real ~ Normal(0, 1)  X: Real ~ Normal(sin(2 * Y), 1/2)",
    ],
)
def test_the_form_gives_a_direction_and_the_tie_is_marked(pair):
    assert edges(discovered(f"{pair}  {ASIDE}"))["Y --> X"].alternative == "Y <-> X"


def test_a_soft_target_is_not_put_before_its_untargeted_parent():
    found = discovered("Y: Real ~ Normal(0, 1)  X: Real ~ Normal(Y, 1)  regime e = shift X by 1")
    assert list(edges(found)) == ["Y --> X"]


def test_an_instrument_and_a_direct_effect_are_both_reported():
    found = discovered(
        """latent U: Real ~ Normal(0, 1)  Z: Real ~ Normal(0, 1)  X: Real ~ Normal(Z + U, 1)
        Y: Real ~ Normal(X + U, 1)  regime e = shift Z by 1"""
    )
    assert edges(found)["Z --> Y"].alternative == "no edge"


def test_a_hidden_cause_says_whether_a_bracket_backs_it():
    common = """latent U: Real ~ Normal(0, 1)  A: Real ~ Normal(0, 1)  B: Real ~ Normal(0, 1)
        X: Real ~ Normal(A + U, 1)  Y: Real ~ Normal(B + U, 1)  regime a = shift A by 1
        regime b = shift B by 1"""
    (unbacked,) = discovered(common).bidirected
    (backed,) = discovered(f"{common}  regime x = shift X by 1  regime y = shift Y by 1").bidirected
    assert not unbacked.evidence["bracket"]
    assert backed.evidence["bracket"]
    assert backed.evidence["residual"] == pytest.approx(1 / 6, rel=0.3)


def test_a_weak_lone_dependence_is_not_called_a_hidden_cause():
    rng, regime = np.random.default_rng(0), np.repeat(["obs", "x", "y"], [20_000, 12, 12])
    values = rng.normal(size=(len(regime), 2)) + 0.5 * rng.normal(size=(len(regime), 1))
    result = kdc.discover(pd.DataFrame(values, columns=["x", "y"]).assign(regime=regime))
    ((edge, marks),) = result.edges()
    assert marks != "<->"
    assert "<->" in edge.alternative


def test_bracket_tests_are_calibrated_where_nothing_is_hidden():
    cases = (simulate(FAMILIES["sufficient"], seed) for seed in range(500, 520))
    results = [kdc.discover(case.data, targets=case.targets) for case in cases]
    p_values = np.array([each.p_value for result in results for each in result.residuals])
    assert 0.03 < (p_values < 0.05).mean() < 0.07
    assert not any(result.bidirected for result in results)


@pytest.mark.parametrize("family", ["unknown", "misdeclared"])
def test_targets_are_learned_and_reported(family):
    case = simulate(FAMILIES[family], 500)
    result = kdc.discover(case.data, targets=case.targets)
    assert {label: list(each) for label, each in result.targets.items()} == case.true_targets
    assert any("is said to target" in note for note in result.notes) == (family == "misdeclared")


def test_an_undeclared_second_target_is_found():
    case = simulate(replace(FAMILIES["ten-node"], targets_per_regime=2), 500)
    result = kdc.discover(case.data, targets={k: each[:1] for k, each in case.targets.items()})
    right = [set(result.targets[label]) == set(each) for label, each in case.targets.items()]
    assert sum(right) >= 8
    assert score(case.truth, result).f1 >= 0.9


def test_the_screen_keeps_the_truth_and_little_else():
    case = simulate(FAMILIES["additive"], 500)
    screen = kdc.discover(case.data, targets=case.targets, screen_only=True)
    kept = {(edge.source, edge.target) for edge in screen.admissible}
    assert not screen.directed
    assert kept >= case.truth.directed
    assert len(kept) <= 20 * 19 / 4
    assert screen.details["magnitudes_removed"] > 20
    assert {frozenset(each.children) for each in screen.latents} & case.truth.bidirected


def test_the_order_of_rows_and_columns_and_the_units_change_nothing():
    case = simulate(FAMILIES["additive"], 501)
    shuffled = case.data.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    other = shuffled.assign(v0=shuffled.v0 * 1000, v1=shuffled.v1 + 1e9)
    first, second = (kdc.discover(data, targets=case.targets) for data in (case.data, other))
    assert edges(first).keys() == edges(second).keys()


def test_knowledge_overrules_the_data():
    model = kdc.load(files("kdc.specs") / "demo.kdc")
    knowledge = kdc.Knowledge(
        tiers=["Lactate", "Nutrient"],
        forbidden=[("Ligand", "Receptor")],
        required=[("Ligand", "Factor")],
        unconfounded=[("Kinase", "Growth")],
    )
    found = edges(kdc.discover(model.sample(1000), targets=model.targets, knowledge=knowledge))
    assert "Ligand --> Factor" in found
    barred = (
        "Nutrient --> Lactate",
        "Ligand --> Receptor",
        "Kinase <-> Growth",
        "Growth <-> Kinase",
    )
    assert found.keys().isdisjoint(barred)


def test_a_run_that_is_cut_short_says_so_and_has_no_cycle():
    case = simulate(FAMILIES["additive"], 500)
    result = kdc.discover(case.data, targets=case.targets, time_limit=0)
    assert result.partial
    assert len(result.graph.order) == 20


def test_an_option_that_it_cannot_use_is_refused():
    case = simulate(FAMILIES["ten-node"], 500)
    with pytest.raises(kdc.InputError, match="no use for lags"):
        kdc.discover(case.data, targets=case.targets, lags=1)
