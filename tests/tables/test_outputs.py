"""Saved results, exports and explanations."""

import json
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import kdc
from kdc.discovery.output.text import summary
from kdc.discovery.result import MEANINGS, Edge, Result
from kdc.io.files import whole_file, write_file

VERSION_1 = Path(__file__).parent / "fixtures" / "result-v1.json"


def test_version_1_loads_and_a_saved_result_loads_again(result, tmp_path):
    assert kdc.load_result(VERSION_1) == result
    result.save(tmp_path / "result.json")
    assert kdc.load_result(tmp_path / "result.json") == result


def test_json_holds_plain_values(result):
    edge = Edge("a", "b", np.float64(0.5), float("nan"), evidence={"rows": np.int64(3)})
    content = replace(result, directed=(edge,), details={"spectrum": np.ones(2)}).to_dict()
    assert json.loads(json.dumps(content, allow_nan=False))["directed"] == [
        {"source": "a", "target": "b", "strength": 0.5, "p_value": None, "rows": 3}
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        ("[]", "is not a result"),
        ("{}", "lacks 'nodes'"),
        ('{"format_version": 2}', "version 2"),
        ('{"nodes": ["a"], "directed": [["a", "b"]]}', "'b' has an edge"),
        ('{"nodes": ["a"], "directed": [{"source": "a", "target": "a", "marks": "?"}]}', "marks"),
    ],
    ids=range(7),
)
def test_bad_result_files(text, message, tmp_path):
    (tmp_path / "result.json").write_text(text)
    with pytest.raises(kdc.InputError, match=message):
        kdc.load_result(tmp_path / "result.json")


def test_networkx_and_graphml_keep_an_arrow_beside_an_arc(result, tmp_path):
    assert result.to_networkx()["a"]["b"]["bidirected"]["strength"] == 0.3
    result.save(tmp_path / "graph.graphml")
    graph = nx.read_graphml(tmp_path / "graph.graphml")
    assert tuple(graph) == result.nodes
    expected = [("a", "b", "-->"), ("a", "b", "<->"), ("b", "c", "o->"), ("c", "d", "---")]
    assert sorted(graph.edges(data="marks")) == expected


def test_dot_and_dagitty(result, tmp_path, kdc_command):
    run = kdc_command("export", VERSION_1, tmp_path / "g.dot", tmp_path / "g.dagitty")
    assert run.status == 0
    dot, dagitty = ((tmp_path / name).read_text("utf-8") for name in ("g.dot", "g.dagitty"))
    assert '"a" -> "b";' in dot
    assert '"b" -> "c" [dir=both, arrowtail=odot, arrowhead=normal];' in dot
    assert dagitty.startswith("pag {")
    assert {'"a" <-> "b"', '"b" @-> "c"', '"c" -- "d"', '"é"'} < set(dagitty.splitlines())


def test_matrices(result, tmp_path):
    assert result.to_matrix(rows="effects", edges="bidirected").to_numpy().sum() == 2
    result.save(tmp_path / "matrix.csv", rows="effects")
    assert (tmp_path / "matrix.csv").read_text("utf-8").splitlines()[:5] == [
        "effect \\ cause,a,b,c,d,é",
        "a,0,0,0,0,0",
        "b,1,0,0,0,0",
        "c,0,1,0,1,0",
        "d,0,0,1,0,0",
    ]


def test_explaining_an_edge(result):
    why = result.explain("b", "A")
    assert why.edges == ("a --> b", "a <-> b")
    assert "b moves with a" in str(why) and "residual of nudge at b is 0.17" in str(why)
    assert "c --> b in 60%" in str(result.explain("b", "c"))


def test_explaining_a_missing_edge(result, kdc_command):
    why = kdc_command("explain", VERSION_1, "a", "c").out
    assert why.startswith("No edge between a and c")
    for ground in ("independent given b", "earlier tier", "screen kept a --> c"):
        assert ground in why
    assert "through b" not in why  # b o-> c may be a hidden cause
    definite = replace(result, directed=(Edge("a", "b"), Edge("b", "c")))
    assert "a acts on c through b" in str(definite.explain("c", "a"))
    assert result.explain("a", "k").reasons == ("k was set aside: constant.",)
    with pytest.raises(kdc.InputError, match="Did you mean 'a'"):
        result.explain("aa", "b")


def test_the_text_of_a_result(result):
    lines = str(result).splitlines()
    assert lines[0] == "bridge: 2 arrows, 1 undirected edge, 1 bidirected edge among 5 variables"
    assert " ".join(lines[3].split()) == "a --> b 0.70 <1e-15 100% - b moves with a"
    assert str(replace(result, partial=True)).startswith("PARTIAL")


@pytest.mark.parametrize("marks", MEANINGS)
def test_every_kind_of_edge_is_printed_exported_and_loaded(marks, tmp_path):
    result = Result(("x", "y"), undirected=(Edge("x", "y", marks=marks),))
    assert f"x {marks} y" in str(result) and f"a {marks} b: " in str(result)
    for name in ("g.dot", "g.dagitty", "g.json"):
        result.save(tmp_path / name)
    assert kdc.load_result(tmp_path / "g.json") == result
    own = replace(result, details={"marks": {f"a {marks} b": "as the method says"}})
    assert "as the method says" in str(own) and "as the method says" in str(own.explain("x", "y"))


def test_shared_evidence_is_given_once_and_long_evidence_is_wrapped(result):
    edges = [Edge("a", effect, evidence={"reason": "The same."}) for effect in "bcd"]
    edges.append(Edge("b", "c", evidence={"reason": "word " * 30}))
    text = summary(Result(result.nodes, tuple(edges)), width=60)
    assert text.count("The same.") == 1 and "a --> d  [1]" in text and text.count("word") == 30
    assert max(map(len, text.splitlines())) <= 60


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "new" / "out.txt"
    write_file(path, "old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]
    for unusable in (tmp_path, path / "below.txt"):
        with pytest.raises(kdc.InputError, match="folder"):
            write_file(unusable, "text")
