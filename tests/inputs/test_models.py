"""Models and queries that other tools answer wrongly."""

import pytest

import kdc
from kdc.core.graph.mixed import MixedGraph
from kdc.discovery.result import Edge, Result


def test_a_model_with_a_cycle(tmp_path, kdc_command):
    path = tmp_path / "loop.kdc"
    path.write_text("model Loop {\n  X: Real ~ Normal(Y, 1)\n  Y: Real ~ Normal(X, 1)\n}\n")
    run = kdc_command("check", path)
    assert run.status == 2
    assert "loop.kdc:2:" in run.err or "loop.kdc:3:" in run.err
    assert "X -> Y -> X" in run.err or "Y -> X -> Y" in run.err


def test_no_adjustment_needed_is_not_no_adjustment_possible():
    plain, bow = (MixedGraph.of("XY", ["XY"], arcs) for arcs in ([], ["XY"]))
    assert "adjustment:   none needed" in str(kdc.identify(plain, "Y | do X"))
    assert "adjustment:   none possible" in str(kdc.identify(bow, "Y | do X"))


def test_the_napkin_graph_gives_a_ratio():
    napkin = MixedGraph.of("WRXY", ["WR", "RX", "XY"], ["WX", "WY"])
    above, below = kdc.identify(napkin, "Y | do X").formula().split(" / ")
    assert "sum_{W}" in above and "Y" in above and "sum_{W" in below


def test_setting_an_effect_leaves_its_cause_alone():
    assert kdc.identify(MixedGraph.of("AC", ["AC"]), "A | do C").formula() == "P(A)"


def test_an_effect_across_open_marks(base):
    chain = Result(tuple("abc"), undirected=(Edge("a", "b"), Edge("b", "c")))
    values = sorted(each.value for each in kdc.effect(chain, base, "b", "c").estimates)
    assert (values[0], values[-1]) == pytest.approx((0, 1), abs=0.15)
    circles = Result(tuple("bc"), undirected=(Edge("b", "c", marks="o-o"),))
    assert kdc.effect(circles, base, "b", "c").gaps
