from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import kdc
from kdc.core.graph.mixed import MixedGraph
from kdc.discovery.result import Edge, Result

CHAIN = MixedGraph.of("ABCDE", pairwise("ABCDE"))


def test_the_middle_of_a_saved_chain_settles_most(kdc_command, tmp_path):
    edges = tuple(Edge(*pair) for pair in pairwise("ABCDE"))
    result = Result(tuple("ABCDE"), undirected=edges, details={"graph": "CPDAG"})
    result.save(path := tmp_path / "result.json")
    found = kdc_command("suggest", path, "--json").json
    assert (found["best"], found["open_marks"], found["suggestions"][0]["settles"]) == ("C", 8, 6)
    assert kdc_command("suggest", path, "--among", "a,b").out.startswith("Intervene on B")


def test_only_the_cause_tells_an_arrow_from_a_hidden_cause():
    result = Result(tuple("AB"), (Edge("A", "B", alternative="A <-> B"),))
    assert [each.target for each in kdc.suggest(result).candidates] == ["A"]
    assert "None of these" in str(kdc.suggest(result, among=["B"]))


def test_a_new_target_comes_before_a_repeated_one():
    result = Result(tuple("AB"), undirected=(Edge("A", "B"),), targets={"earlier": ("A",)})
    ranked = [(each.target, each.repeat) for each in kdc.suggest(result).candidates]
    assert ranked == [("B", False), ("A", True)]


def test_a_settled_graph_needs_no_experiment():
    found = kdc.suggest(MixedGraph.of("ABC", ["AC", "BC"]))
    assert found.best is None
    assert "No mark is open" in str(found)


def test_from_data():
    values = np.random.default_rng(0).normal(size=(2000, 5)).cumsum(axis=1)
    assert kdc.suggest(pd.DataFrame(values, columns=CHAIN.nodes), method="pc").best.target == "C"
    with pytest.raises(kdc.InputError, match="for data"):
        kdc.suggest(CHAIN, method="pc")
