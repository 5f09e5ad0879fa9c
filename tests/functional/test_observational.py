"""The default method on tables without experiments."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kdc
from kdc.discovery.functional.observational.bows import bow_misfits
from kdc.testing.families import FAMILIES, simulate
from kdc.testing.score import score

FAMILY = FAMILIES["observational"]


def marks(data, **options):
    result = kdc.discover(pd.DataFrame(data), **options)
    return {f"{edge.source} {marks} {edge.target}" for edge, marks in result.edges()}


def test_the_observational_family():
    cases = [simulate(FAMILY, seed) for seed in range(12)]
    assert np.mean([score(case.truth, kdc.discover(case.data)).shd for case in cases]) <= 2.3


def test_normal_lines_give_only_what_the_colliders_fix():
    a, b, c, d, e, f = np.random.default_rng(0).normal(size=(6, 2000))
    data = {"a": a, "b": b, "c": a + b + c, "d": a + b + c + d, "e": e, "f": e + f}
    assert marks(data) == {"a o-> c", "b o-> c", "c --> d", "e o-o f"}


def test_definite_arrows_on_normal_lines_are_true():
    family = replace(FAMILY, noises=("normal",), latents=0)
    for case in (simulate(family, seed) for seed in range(5)):
        result = kdc.discover(case.data)
        sure = {(e.source, e.target) for e, marks in result.edges() if marks == "-->"}
        assert sure <= case.truth.directed


@pytest.mark.parametrize("curve", [np.square, np.sin, np.tanh])
def test_a_curve_gives_the_direction(curve):
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    assert marks({"x": x, "y": curve(2 * x) + noise / 3}) == {"x --> y"}


def test_a_product_is_no_hidden_cause():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 2000))
    data = {"a": a, "b": b, "c": a + b + a * b + c / 2, "d": a - b + a * b + d / 2}
    assert {edge.replace("o->", "-->") for edge in marks(data)} == {
        "a --> c", "b --> c", "a --> d", "b --> d"
    }  # fmt: skip


def test_an_arrow_beside_a_hidden_cause():
    x, y, hidden = np.random.default_rng(0).exponential(size=(3, 5000)) - 1
    assert marks({"x": x + hidden, "y": y + hidden}) == {"x <-> y"}
    assert marks({"x": x + hidden, "y": y + hidden + (x + hidden)}) == {
        "x <-> y",
        "x --> y",
    }


def test_the_statistic_of_a_true_mixture_is_small():
    x, y, hidden = np.random.default_rng(1).exponential(size=(3, 5000)) - 1
    first, second = x + hidden, y - hidden + x
    misfits = bow_misfits(first - first.mean(), second - second.mean())
    assert misfits.p_value > 0.01
    assert misfits.forward + 20 < min(misfits.backward, misfits.hidden_only)


def test_a_hidden_cause_seen_only_in_the_noise_names_its_rivals():
    x, y, hidden = np.random.default_rng(0).uniform(-1, 1, (3, 2000))
    (edge,) = kdc.discover(pd.DataFrame({"x": x + hidden, "y": y + hidden})).bidirected
    assert set(edge.alternative.split(" or ")) == {"x -> y", "y -> x"}


def test_a_direction_whose_reverse_also_fits_is_not_definite():
    x, noise = np.random.default_rng(1).uniform(-1, 1, (2, 400))
    x = np.sign(x) * np.abs(x) ** 0.3
    (edge,) = kdc.discover(pd.DataFrame({"x": x, "y": x + noise / 12}), method="lingam").directed
    assert edge.alternative == f"{edge.target} -> {edge.source}"


def test_a_category_is_a_common_cause():
    rng = np.random.default_rng(0)
    site, (x, y) = rng.integers(5, size=1000), rng.uniform(-1, 1, (2, 1000))
    data = {"site": np.array(list("pqrst"))[site], "x": x + (site == 1), "y": y + (site % 2)}
    assert marks(data) == {"site o-o x", "site o-o y"}


def test_real_tables_give_sparse_graphs_with_evidence(public_data):
    tables = sorted(public_data.glob("real_tables/*/data/*.txt"))
    assert tables
    for path in tables:
        result = kdc.discover(path)
        assert 0 < len(list(result.edges())) <= 3 * len(result.nodes)
        assert all(edge.strength is not None and edge.evidence for edge, _ in result.edges())
        assert len(result.bidirected) <= len(result.nodes) / 2
