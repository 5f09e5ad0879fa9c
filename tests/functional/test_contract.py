"""What every registered method must do, whatever its assumptions."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

import kdc
from kdc.discovery.methods import METHODS
from kdc.discovery.result import MEANINGS

NAMES = ["d", "a", "c", "b"]
CHAIN = {frozenset("ab"), frozenset("bc")}


def sample(method):
    """a -> b -> c, and d apart. Methods that need change get a regime that shifts a."""
    rng = np.random.default_rng(0)

    def rows(shift):
        a, b, c, d = rng.exponential(size=(4, 300)) - 1
        a += shift
        return pd.DataFrame({"a": a, "b": a + b, "c": a + b + c, "d": d})[NAMES]

    if method in ("skfm", "cdnod"):
        return pd.concat([rows(0).assign(regime="obs"), rows(2).assign(regime="a")])
    return rows(0)


@cache
def plain(method):
    return kdc.discover(sample(method), method=method)


def graph(result):
    return {
        (
            frozenset((e.source, e.target))
            if m[0] == m[-1] or m == "<->"
            else (e.source, e.target),
            m,
        )
        for e, m in result.edges()
    }


def adjacent(result):
    return {frozenset((edge.source, edge.target)) for edge, _ in result.edges()}


@pytest.fixture(params=METHODS)
def method(request):
    if request.param == "skfm":
        pytest.importorskip("torch")
    return request.param


def test_it_finds_a_chain_and_claims_nothing_false(method):
    result = plain(method)
    assert result.nodes == tuple(NAMES)
    assert adjacent(result) == CHAIN
    assert not result.partial
    assert result.graph.directed <= {("a", "b"), ("b", "c")}
    assert not result.bidirected


def test_every_edge_has_its_evidence(method):
    for edge, marks in plain(method).edges():
        assert marks in MEANINGS
        assert 0.3 < edge.strength <= 1
        assert edge.p_value is None or 0 <= edge.p_value < 1e-3  # None: the method makes no test
        assert edge.evidence["reason"].endswith(".")


def test_the_result_survives_json(method, tmp_path):
    result, path = plain(method), tmp_path / "result.json"
    path.write_text(json.dumps(result.to_dict(), allow_nan=False))
    assert kdc.load_result(path).to_dict() == result.to_dict()


def test_units_and_the_order_of_columns_change_nothing(method):
    data = sample(method)
    changed = data.assign(b=data["b"] * 1000 - 5).iloc[:, ::-1]
    assert graph(kdc.discover(changed, method=method)) == graph(plain(method))


def test_knowledge_binds_against_the_data(method):
    knowledge = kdc.Knowledge(
        tiers=(("c",), ("b",)), forbidden=(("a", "b"), ("b", "a")), required=(("d", "a"),)
    )
    result = kdc.discover(sample(method), method=method, knowledge=knowledge)
    assert (("d", "a"), "-->") in graph(result)
    assert result.graph.acyclic
    assert result.graph.directed.isdisjoint([("b", "c"), ("a", "b"), ("b", "a")])
    assert {frozenset((e.source, e.target)) for e in result.undirected}.isdisjoint(CHAIN)


def test_the_screen_binds(method):
    result = kdc.discover(sample(method), method=method, mask="screen")
    assert adjacent(result) == CHAIN
    if method != "bridge":
        assert result.graph.directed <= {(edge.source, edge.target) for edge in result.admissible}


def test_no_time_gives_a_legal_partial_graph(method):
    knowledge = kdc.Knowledge(required=(("d", "a"),))
    result = kdc.discover(sample(method), method=method, time_limit=0, knowledge=knowledge)
    assert result.partial
    assert result.graph.acyclic
    assert ("d", "a") in result.graph.directed
