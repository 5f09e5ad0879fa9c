"""CPDAGs and PAGs against their definition: list every equivalent graph, keep what all share."""

from itertools import combinations, product

import pytest

from kdc.core.errors import InputError
from kdc.core.graph.equivalence import classes, rules
from kdc.core.graph.equivalence.classes import cpdag, mag, pag, refined
from kdc.core.graph.equivalence.partial import PartialGraph
from kdc.core.graph.mixed import MixedGraph
from kdc.core.graph.separation import separated
from tests.constraint.models import random_dag, random_latent_dag

DAG_MARKS = ("-->", "<--")
MAG_MARKS = (*DAG_MARKS, "<->", "---")


def realised(nodes, edges):
    """A graph with the independences of an ancestral one, and the nodes to condition on."""
    arrows = [(a, b) if marks == "-->" else (b, a) for a, marks, b in edges if marks in DAG_MARKS]
    selected = {a + b: (a, b) for a, marks, b in edges if marks == "---"}
    arrows += [(end, name) for name, ends in selected.items() for end in ends]
    confounded = [(a, b) for a, marks, b in edges if marks == "<->"]
    return MixedGraph.of([*nodes, *selected], arrows, confounded), set(selected)


def heads(edges):
    return {(a, b) for a, marks, b in edges if marks[2] == ">"} | {
        (b, a) for a, marks, b in edges if marks[0] == "<"
    }


def equivalents(truth, nodes, selected, spellings):
    """Every ancestral graph with exactly the truth's independences among the nodes."""
    questions = [
        (a, b, set(given))
        for size in range(len(nodes) - 1)
        for a, b in combinations(nodes, 2)
        for given in combinations(sorted(set(nodes) - {a, b}), size)
    ]
    answers = [separated(truth, a, b, given | set(selected)) for a, b, given in questions]
    separators = {
        (a, b): given for (a, b, given), yes in zip(questions, answers, strict=True) if yes
    }
    pairs = [pair for pair in combinations(nodes, 2) if pair not in separators]

    def plausible(edges):
        """Quick necessary conditions, on the edges chosen so far."""
        into, joined = heads(edges), {frozenset((a, b)) for a, _, b in edges}
        flat = {end for a, marks, b in edges if marks == "---" for end in (a, b)}
        return all(node not in flat for _, node in into) and all(
            ((a, middle) in into and (b, middle) in into) == (middle not in given)
            for (a, b), given in separators.items()
            for middle in nodes
            if {frozenset((a, middle)), frozenset((b, middle))} <= joined
        )

    drafts = [()]
    for a, b in pairs:
        longer = ((*edges, (a, marks, b)) for edges, marks in product(drafts, spellings))
        drafts = list(filter(plausible, longer))
    for edges in drafts:
        graph, extra = realised(nodes, edges)
        if not any(node in graph.ancestors(other) for other, node in heads(edges)) and all(
            separated(graph, a, b, given | extra) == answer
            for (a, b, given), answer in zip(questions, answers, strict=True)
        ):
            yield edges


def shared(nodes, members, open_mark):
    def common(symbols):
        return symbols[0] if len(set(symbols)) == 1 else open_mark

    edges = []
    for versions in zip(*members, strict=True):
        (a, _, b), spellings = versions[0], [marks for _, marks, _ in versions]
        left, _, right = map(common, zip(*spellings, strict=True))
        edges.append((a, f"{left}-{right}", b))
    return PartialGraph.of(nodes, edges)


def enumerated_pag(graph, hidden=(), selected=()):
    nodes = [node for node in graph.nodes if node not in {*hidden, *selected}]
    members = list(equivalents(graph, nodes, selected, MAG_MARKS))
    assert mag(graph, hidden, selected) in {PartialGraph.of(nodes, edges) for edges in members}
    return shared(nodes, members, "o")


def test_cpdag_and_its_refinements():
    for seed in range(40):
        dag = random_dag(seed, 5, 0.6)
        members = list(equivalents(dag, dag.nodes, (), DAG_MARKS))
        assert cpdag(dag) == shared(dag.nodes, members, "-")
        for first, second in combinations(sorted(dag.directed)[:4], 2):
            wanted = [first, second[::-1]]
            left = [edges for edges in members if heads(edges) >= set(wanted)]
            assert refined(cpdag(dag), wanted) == (shared(dag.nodes, left, "-") if left else None)


@pytest.mark.parametrize("selections", [0, 2])
def test_pag_of_random_graphs(selections):
    for seed in range(40):
        dag, added = random_latent_dag(seed, 5, 0.35 - selections / 10, 2, selections)
        if len(mag(dag, added[:2], added[2:]).edges) <= 7:
            assert pag(dag, added[:2], added[2:]) == enumerated_pag(dag, added[:2], added[2:]), seed


RING = ["AP", "BP", "BQ", "CQ", "CR", "DR", "DS", "AS"]
EXAMPLES = {
    rules.away_from_collider: (["AC", "BC", "CD"], [], ""),
    rules.away_from_cycle: (["AC", "BC", "CD", "BD"], [], ""),
    rules.double_triangle: (["DA", "DC", "AB", "CB", "DB"], [], ""),
    rules.discriminating_path: (["DA", "AC"], ["AB", "BC"], ""),
    rules.chordless_circles: (RING, [], "PQRS"),
    rules.beside_undirected: ([*RING, "AE"], [], "PQRS"),
    rules.beyond_tail: ([*RING, "AE", "EF"], [], "PQRS"),
    rules.tail_of_ancestor: (["AB", "AD", "AE", "CB", "DB", "DE", "EC", "FB", "FD"], ["FC"], ""),
    rules.tail_by_one_path: (["AB", "AC", "BD", "CD"], [], ""),
    rules.tail_by_two_paths: (["BD", "EA", "AD", "EB", "CB", "CA", "ED", "CE"], [], ""),
}


@pytest.mark.parametrize("rule", rules.ZHANG, ids=lambda rule: rule.__name__)
def test_each_rule_applies_and_is_right(rule, monkeypatch):
    changes = []

    def watched(*arguments):
        for changed in rule(*arguments):
            changes.append(changed)
            yield changed

    monkeypatch.setattr(classes, "ZHANG", [watched if r is rule else r for r in rules.ZHANG])
    arrows, confounded, selected = EXAMPLES[rule]
    graph = MixedGraph.of(sorted(set("".join(arrows + confounded))), arrows, confounded)
    assert pag(graph, selected=list(selected)) == enumerated_pag(graph, selected=list(selected))
    assert any(changes)


def test_confounding_has_no_cpdag():
    with pytest.raises(InputError, match="has a PAG"):
        cpdag(MixedGraph.of("AB", bidirected=["AB"]))
