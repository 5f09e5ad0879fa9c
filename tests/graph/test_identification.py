import json
from itertools import pairwise, permutations

import numpy as np
import pytest

from kdc.core.errors import InputError
from kdc.core.graph.identification.algebra import probability
from kdc.core.graph.identification.algorithm import identify
from kdc.core.graph.identification.evaluation import evaluate
from kdc.core.graph.identification.hedge import Hedge
from kdc.core.graph.identification.notation import LATEX, TEXT
from kdc.core.graph.identification.rules import Rule, applications
from kdc.core.graph.mixed import MixedGraph
from tests.graph.discrete_models import BinaryModel, random_graph

NAPKIN = MixedGraph.of("WZXY", ["WZ", "ZX", "XY"], ["WX", "WY"])
TEXTBOOK = {
    "P(Y | X)": MixedGraph.of("ZXMY", ["ZX", "XM", "MY"]),
    "P(Y)": MixedGraph.of("YX", ["YX"]),
    "sum_{Z} P(Y | Z, X) P(Z)": MixedGraph.of("ZXY", ["ZX", "ZY", "XY"]),
    "sum_{A, B} P(Y | A, B, X) P(A, B)": MixedGraph.of(
        "ABXY", ["AB", "AX", "AY", "BX", "BY", "XY"]
    ),
    "sum_{M} P(M | X) sum_{X'} P(Y | X', M) P(X')": MixedGraph.of("XMY", ["XM", "MY"], ["XY"]),
    "[sum_{W} P(X, Y | W, Z) P(W)] / [sum_{W} P(X | W, Z) P(W)]": NAPKIN,
}


def check(graph, model, outcomes, treatments, given=()):
    """The answer, once it is known to be the exact law or a true hedge."""
    answer = identify(graph, outcomes, treatments, given)
    if isinstance(answer, Hedge):
        outer, inner = answer.graph, frozenset(answer.inner)
        assert outer == graph.subgraph(outer.nodes)
        assert outer.districts == (outer.ancestors(inner),)
        assert graph.subgraph(inner).districts == (inner,)
        assert answer.treatments
        assert set(answer.treatments) <= {*treatments, *given} - inner
        assert inner <= graph.cut_into(treatments).ancestors({*outcomes, *given})
    else:
        truth = model.probability(outcomes, given, do=treatments)
        assert (evaluate(answer, graph.nodes, model.law()) == truth).all()
    return answer


@pytest.mark.parametrize(("text", "graph"), TEXTBOOK.items())
def test_textbook_formulas(text, graph):
    formula = check(graph, BinaryModel(graph, np.random.default_rng(0)), "Y", "X")
    assert TEXT.formula(formula, graph) == text


def test_the_napkin_is_not_plain_conditioning():
    model = BinaryModel(NAPKIN, np.random.default_rng(1))
    seeing = evaluate(probability(NAPKIN, "Y", "X"), NAPKIN.nodes, model.law())
    assert (seeing != model.probability("Y", do="X")).all()


def test_published_cases(public_data):
    cases = json.loads((public_data / "identification" / "cases.json").read_text())
    assert cases
    for case in cases:
        graph = MixedGraph.of(case["nodes"], case["directed"], case["bidirected"])
        model = BinaryModel(graph, np.random.default_rng(0))
        answer = check(graph, model, case["outcome"], case["treatment"])
        assert isinstance(answer, Hedge) != case["identifiable"], case["name"]


def test_every_answer_on_generated_models_is_exact():
    rng, hedges, ratios = np.random.default_rng(0), 0, 0
    for _ in range(250):
        graph = random_graph(rng, rng.integers(3, 7))
        treated, seen, asked = rng.integers(1, 3), rng.integers(3), rng.integers(1, 3)
        order = sorted(graph.order, key=lambda node: graph.order.index(node) + rng.normal(0, 1.5))
        outcomes, others = order[-asked:], rng.permutation(order[:-asked]).tolist()
        model = BinaryModel(graph, rng)
        answer = check(graph, model, outcomes, others[:treated], others[treated:][:seen])
        hedges += isinstance(answer, Hedge)
        ratios += not isinstance(answer, Hedge) and any(power < 0 for _, power in answer.powers)
    assert 30 < hedges < 150
    assert ratios > 3


@pytest.mark.parametrize("seed", range(30))
def test_agrees_with_the_criterion_of_tian_and_pearl(seed):
    """The effect on everything is identifiable unless a child shares the treatment's district."""
    graph = random_graph(np.random.default_rng(seed), 8, 0.3, 0.15)
    answer = identify(graph, set(graph.nodes) - {"A"}, "A")
    assert isinstance(answer, Hedge) == bool(graph.children("A") & graph.district("A"))


def test_conditioning_can_make_an_effect_identifiable_or_not():
    graph = MixedGraph.of("XZY", ["XZ", "ZY"], ["XZ"])
    assert isinstance(identify(graph, "Y", "X"), Hedge)
    assert TEXT.formula(identify(graph, "Y", "X", given="Z"), graph) == "P(Y | Z)"
    graph = MixedGraph.of("XYZ", ["XZ", "YZ"], ["XZ"])
    assert not isinstance(identify(graph, "Y", "X"), Hedge)
    assert isinstance(identify(graph, "Y", "X", given="Z"), Hedge)


def test_a_long_front_door_is_as_short_as_the_textbook_one():
    names = [f"V{number}" for number in range(1000)]
    graph = MixedGraph.of(names, pairwise(names), [("V0", "V999")])
    assert len(identify(graph, "V999", "V0").variables) == 3


@pytest.mark.parametrize("seed", range(3))
def test_the_rules_hold_where_they_apply(seed):
    rng = np.random.default_rng(seed)
    model = BinaryModel(graph := random_graph(rng, 4), rng)
    for rule, outcomes, fixed, moved, given in applications(graph):
        neither = model.probability(outcomes, given, do=fixed)
        seeing = model.probability(outcomes, given | moved, do=fixed)
        doing = model.probability(outcomes, given, do=fixed | moved)
        left, right = [(seeing, neither), (doing, seeing), (doing, neither)][rule - 1]
        assert (left == right).all()
    for cause, effect in permutations(graph.nodes, 2):
        inert = (model.probability(effect, do=cause) == model.probability(effect)).all()
        assert Rule.IGNORE_ACTION.applies(graph, effect, cause) == inert


def test_names_stay_text():
    cause, effect = r"\input{x}", "a_b 5%"
    graph = MixedGraph.of([cause, effect], [(cause, effect)])
    formula = identify(graph, effect, cause)
    assert TEXT.formula(formula, graph) == r"P(`a_b 5%` | `\input{x}`)"
    written = r"P(\text{a\_b 5\%} \mid \text{\textbackslash{}input\{x\}})"
    assert LATEX.formula(formula, graph) == written


def test_bad_queries():
    with pytest.raises(InputError, match="Did you mean 'Y'"):
        identify(NAPKIN, "y", "X")
    with pytest.raises(InputError, match="two roles"):
        identify(NAPKIN, "X", "X")
