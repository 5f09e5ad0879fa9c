"""The methods on samples, through `kdc.discover`."""

import json
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd
import pytest

import kdc
from benchmarks.constraint_models import continuous, discrete, gappy
from kdc import Knowledge
from kdc.core.graph.equivalence.classes import pag
from kdc.core.graph.equivalence.partial import canonical
from kdc.core.graph.mixed import MixedGraph
from kdc.dsl import read_knowledge
from tests.constraint.models import marked, sample

NAMES = ["pc", "rsl", "fci", "lmarvel"]
EVERY_METHOD = pytest.mark.parametrize("method", NAMES)
WITH_LATENTS = pytest.mark.parametrize("method", ["fci", "lmarvel"])
Y_SHAPE = MixedGraph.of("abcd", ["ac", "bc", "cd"])
CHAIN = MixedGraph.of("abcd", ["ab", "bc", "cd"])


def y_shape(method):
    first = "o->" if method in ("fci", "lmarvel") else "-->"
    return {f"a {first} c", f"b {first} c", "c --> d"}


def pairs(edges):
    return {frozenset((edge.source, edge.target)) for edge in edges}


def assert_legal(result, knowledge):
    """No cycle, no arrowhead at an ancestor, and nothing against the knowledge."""
    pointing = [(edge.source, edge.target) for edge in result.directed]
    TopologicalSorter({b: [a for a, c in pointing if c == b] for b in result.nodes}).prepare()
    arrows = [(edge.source, edge.target) for edge, marks in result.edges() if marks == "-->"]
    dag = MixedGraph.of(result.nodes, arrows)
    for edge in result.bidirected:
        assert edge.source not in dag.ancestors(edge.target)
        assert edge.target not in dag.ancestors(edge.source)
    tier = {name: at for at, names in enumerate(knowledge.tiers) for name in names}
    assert all(tier[a] <= tier[b] for a, b in pointing if a in tier and b in tier)
    assert set(knowledge.required) <= set(arrows)
    assert set(knowledge.forbidden).isdisjoint(pointing)
    assert pairs(result.bidirected).isdisjoint(map(frozenset, knowledge.unconfounded))


@EVERY_METHOD
@pytest.mark.parametrize("model", [continuous, gappy, discrete])
def test_most_of_the_class_is_found(method, model):
    wrong = edges = 0
    for seed in range(6):
        case = model(seed, 8, 0.25, 8000, hidden=method in ("fci", "lmarvel"))
        result, truth = kdc.discover(case.data, method=method), case.truth(method).edges
        found = {canonical(edge.source, marks, edge.target) for edge, marks in result.edges()}
        wrong += len({frozenset((a, b)) for a, _, b in found ^ truth})
        edges += len(truth)
    assert wrong <= 0.2 * edges


@EVERY_METHOD
def test_columns_of_every_kind(method):
    rng = np.random.default_rng(0)
    a, b = rng.choice(["red", "green", "blue"], 3000), rng.poisson(1.5, 3000)
    c = (a == "green") + b / 2 + rng.normal(size=3000)
    d = pd.cut(c + rng.normal(size=3000), [-9, 0.5, 1.5, 19], labels=["low", "medium", "high"])
    data = pd.DataFrame({"a": a, "b": b, "c": c, "d": d}).mask(rng.random((3000, 4)) < 0.05)
    result = kdc.discover(data, method=method)
    assert marked(result) == y_shape(method)
    assert result.settings["test"] == "mixed"


@EVERY_METHOD
def test_a_mistyped_cell_is_named_and_does_no_harm(method):
    data = sample(Y_SHAPE)
    data.loc[7, "c"] = 10_000
    result = kdc.discover(data, method=method)
    assert marked(result) == y_shape(method)
    assert any("taken as missing: 1 in c" in note for note in result.notes)


@EVERY_METHOD
def test_curves_get_a_note_and_the_kernel_test_sees_them(method):
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 1000))
    c = c + a * a + np.abs(2 * b)
    data = pd.DataFrame({"a": a, "b": b, "c": c, "d": d + 2 * np.tanh(c - 2)})
    assert any("--test kernel" in note for note in kdc.discover(data, method=method).notes)
    assert marked(kdc.discover(data, method=method, test="kernel")) == y_shape(method)


@EVERY_METHOD
def test_neither_order_nor_names_change_the_graph(method):
    for seed in range(8):
        data = continuous(seed, 12, 0.3, 150, hidden=2).data
        rng = np.random.default_rng(seed)
        aliases = dict(zip(data.columns, rng.permutation(data.columns).tolist(), strict=True))
        shuffled = data.sample(frac=1, random_state=rng).sample(frac=1, axis=1, random_state=rng)
        first = kdc.discover(data, method=method)
        assert marked(kdc.discover(shuffled, method=method)) == marked(first)
        if method in ("pc", "fci"):
            renamed = kdc.discover(data.rename(columns=aliases), method=method)
            assert marked(renamed) == marked(first, aliases)


@EVERY_METHOD
def test_contradictions_and_false_knowledge_leave_a_legal_graph(method):
    conflicts = 0
    for seed in range(25):
        data = continuous(seed, 12, 0.35, 200, hidden=2).data
        a, b, c, d, e, *_ = order = np.random.default_rng(seed).permutation(data.columns).tolist()
        guesses = Knowledge(
            tiers=(tuple(order[:3]), tuple(order[6:])),
            forbidden=((a, c), (d, e), (e, d)),
            required=((b, d), (d, order[-1])),
            unconfounded=((a, e), (c, d)),
        )
        for knowledge in (Knowledge(), guesses):
            result = kdc.discover(data, method=method, knowledge=knowledge, alpha=0.1)
            assert_legal(result, knowledge)
            conflicts += len(result.details["conflicts"])
    assert conflicts


@EVERY_METHOD
def test_knowledge_spreads_along_a_chain(method):
    result = kdc.discover(sample(CHAIN), method=method, knowledge=Knowledge(required=(("a", "b"),)))
    assert marked(result) == {"a --> b", "b --> c", "c --> d"}


@EVERY_METHOD
def test_tiers_alone_make_no_definite_cause(method):
    data = sample(MixedGraph.of("hxy", ["hx", "hy"]))[["x", "y"]]
    result = kdc.discover(data, method=method, knowledge=Knowledge(tiers=(("x",), ("y",))))
    ((edge, marks),) = result.edges()
    assert (edge.source, edge.target) == ("x", "y")
    assert marks == "o->" or edge.alternative == "x <-> y"


@WITH_LATENTS
def test_a_hidden_cause_is_found(method):
    data = sample(MixedGraph.of("abcdh", ["ab", "hb", "hc", "dc"])).drop(columns="h")
    result = kdc.discover(data, method=method)
    assert marked(result) == {"a o-> b", "b <-> c", "d o-> c"}
    assert set(result.details["marks"]) == {"a o-> b", "a <-> b"}


@EVERY_METHOD
@pytest.mark.parametrize("declared", [True, False])
def test_a_regime_orients_a_chain(method, declared):
    data = pd.concat(
        [sample(CHAIN).assign(regime="obs"), sample(CHAIN, 1, shifted="b").assign(regime="drug")]
    )
    result = kdc.discover(data, method=method, targets={"drug": ["b"]} if declared else None)
    first = "o->" if method in ("fci", "lmarvel") else "-->"
    assert marked(result) == {f"a {first} b", "b --> c", "c --> d"}
    assert result.targets["drug"] == ("b",)


@EVERY_METHOD
def test_a_regime_with_two_targets_makes_no_edge_between_them(method):
    apart = MixedGraph.of("abcd", ["ab", "cd"])
    data = pd.concat(
        [sample(apart).assign(regime="obs"), sample(apart, 1, shifted="ac").assign(regime="drug")]
    )
    assert marked(kdc.discover(data, method=method)) == {"a --> b", "c --> d"}


@EVERY_METHOD
def test_the_screen_binds(method):
    regimes = [sample(Y_SHAPE, at, 500, name).assign(regime=name) for at, name in enumerate("abcd")]
    data = pd.concat([sample(Y_SHAPE, 9).assign(regime="obs"), *regimes])
    result = kdc.discover(data, method=method, mask="screen")
    kept = {(edge.source, edge.target) for edge in result.admissible}
    assert {(edge.source, edge.target) for edge in result.directed} == Y_SHAPE.directed <= kept
    assert result.details["tests"] <= kdc.discover(data, method=method).details["tests"]


@EVERY_METHOD
def test_an_absent_edge_names_its_separator(method):
    absent = kdc.discover(sample(Y_SHAPE), method=method).absent
    (edge,) = [each for each in absent if {each.source, each.target} == {"a", "b"}]
    assert edge.evidence["separator"] == []
    assert len(absent) == 3


@EVERY_METHOD
def test_a_search_that_is_stopped_is_partial_and_legal(method):
    result = kdc.discover(continuous(0, 30, 0.2, 500).data, method=method, time_limit=0)
    assert result.partial
    assert_legal(result, Knowledge())


def test_an_option_without_use_is_refused():
    with pytest.raises(kdc.InputError, match="no use for lags"):
        kdc.discover(sample(CHAIN), method="pc", lags=2)


def test_lmarvel_works_with_few_rows_for_its_columns():
    case = continuous(0, 60, 0.02, 200)
    found = pairs(edge for edge, _ in kdc.discover(case.data, method="lmarvel").edges())
    truth = set(map(frozenset, case.dag.directed))
    assert len(found ^ truth) <= 0.2 * len(truth)


@WITH_LATENTS
def test_pcalg_s_model_with_a_latent(method, public_data):
    folder = public_data / "pcalg_gmL"
    truth = json.loads((folder / "truth_with_latent.json").read_text())
    dag = MixedGraph.of(truth["nodes"], truth["directed"])
    result = kdc.discover(folder / "data.csv", method=method)
    assert marked(result) == set(str(pag(dag, ["V1"])).splitlines())


@pytest.mark.parametrize("table", ["airfoil-self-noise", "auto-mpg", "pima-diabetes"])
def test_real_tables_obey_their_knowledge(table, public_data):
    folder = public_data / "real_tables" / table
    (data,), (known,) = folder.glob("data/*.txt"), folder.glob("ground.truth/*.knowledge.txt")
    for method in NAMES:
        result = kdc.discover(data, method=method, knowledge=known)
        assert result.directed
        assert_legal(result, read_knowledge(known))
