"""With tests that are never wrong, each method finds the true equivalence class."""

import json
from itertools import combinations

import numpy as np
import pytest

from kdc.core.graph.equivalence.classes import cpdag, mag, pag
from kdc.core.graph.equivalence.orientation import CIRCLE, TAIL
from kdc.core.graph.equivalence.partial import Mark, PartialGraph, spell
from kdc.core.graph.mixed import MixedGraph
from kdc.core.knowledge import Knowledge
from kdc.discovery.constraint.adjacency import find_adjacencies
from kdc.discovery.constraint.fci import FCI
from kdc.discovery.constraint.lmarvel import LMARVEL
from kdc.discovery.constraint.pc import PC
from kdc.discovery.constraint.rsl import RSL
from kdc.discovery.constraint.search import Search
from kdc.discovery.independence.oracle import Oracle
from tests.constraint.models import random_dag, random_latent_dag

WITH_LATENTS = pytest.mark.parametrize("method", [FCI, LMARVEL], ids=["fci", "lmarvel"])
MARKS = {"tail": Mark.TAIL, "arrow": Mark.ARROWHEAD, "circle": Mark.CIRCLE}


class FewRows(Oracle):
    def affords(self, variables):
        return False


def search_of(graph, hidden=(), selected=(), knowledge=None, hidden_causes=True, oracle=Oracle):
    names = [node for node in graph.nodes if node not in {*hidden, *selected}]
    constraints = (knowledge or Knowledge()).constraints(names)
    return Search(names, oracle(graph, names, selected), constraints, 0.5, hidden_causes)


def learn(method, graph, **options):
    search = search_of(graph, hidden_causes=method.hidden_causes, **options)
    marked = method.mark(search).finish()
    assert not marked.conflicts
    return marked.graph(CIRCLE if method.hidden_causes else TAIL)


def has_diamond(dag):
    return any(
        b not in dag.adjacent(a) and dag.parents(child) & dag.adjacent(a) & dag.adjacent(b)
        for child in dag.nodes
        for a, b in combinations(dag.parents(child), 2)
    )


def around_a_hidden_link(seed):
    """Spirtes's graph, where A and E need C to be separated, with three more nodes tied to it."""
    rng = np.random.default_rng(seed)
    order = list("CBDAE")
    for extra in "FGH":
        order.insert(rng.integers(len(order) + 1), extra)
    pairs = [pair for pair in combinations(order, 2) if set(pair) & set("FGH")]
    arrows, confounded = ([pair for pair in pairs if rng.random() < p] for p in (0.2, 0.1))
    return MixedGraph.of(order, ["BE", "DA", "CB", "CD", *arrows], ["AB", "DE", *confounded])


def test_pc_finds_the_cpdag():
    for seed in range(60):
        dag = random_dag(seed, 8, 0.35)
        assert learn(PC, dag) == cpdag(dag), seed


@pytest.mark.parametrize("oracle", [Oracle, FewRows])
def test_rsl_finds_the_cpdag_without_diamonds(oracle):
    dags = [dag for seed in range(80) if not has_diamond(dag := random_dag(seed, 9, 0.3))]
    assert len(dags) > 30
    for dag in dags:
        assert learn(RSL, dag, oracle=oracle) == cpdag(dag)


def test_rsl_loses_no_edge_to_a_diamond():
    dags = [dag for seed in range(30) if has_diamond(dag := random_dag(seed, 8, 0.5))]
    assert len(dags) > 10
    for dag in dags:
        search = search_of(dag, hidden_causes=False)
        RSL.find_skeleton(search)
        found = {frozenset(search.names[node] for node in pair) for pair in search.edges()}
        assert found >= set(map(frozenset, dag.directed))


@WITH_LATENTS
def test_the_pag_is_found(method):
    for seed in range(60):
        dag, hidden = random_latent_dag(seed, 7, 0.25, 4)
        assert learn(method, dag, hidden=hidden) == pag(dag, hidden), seed


def test_lmarvel_finds_the_pag_from_grown_boundaries():
    for seed in range(30):
        dag, hidden = random_latent_dag(seed, 7, 0.25, 3)
        assert learn(LMARVEL, dag, hidden=hidden, oracle=FewRows) == pag(dag, hidden), seed


def test_fci_finds_the_pag_of_selected_rows():
    spellings = set()
    for seed in range(60):
        dag, extra = random_latent_dag(seed, 6, 0.15, 1, selections=5)
        hidden, selected = extra[:1], extra[1:]
        truth = pag(dag, hidden, selected)
        assert learn(FCI, dag, hidden=hidden, selected=selected) == truth, seed
        spellings |= {marks for _, marks, _ in truth.edges}
    assert {"---", "--o"} <= spellings


@WITH_LATENTS
def test_pairs_that_only_possible_d_sep_separates(method):
    beyond_neighbours = 0
    for seed in range(60):
        graph = around_a_hidden_link(seed)
        neighbours_only = search_of(graph)
        find_adjacencies(neighbours_only)
        beyond_neighbours += len(neighbours_only.edges()) > len(mag(graph).edges)
        assert learn(method, graph) == pag(graph), seed
    assert beyond_neighbours > 20


@WITH_LATENTS
def test_published_pags(method, public_data):
    for case in json.loads((public_data / "pag_oracle" / "cases.json").read_text()):
        dag = MixedGraph.of(case["observed"] + case["latent"], case["directed"])
        edges = [
            (edge["a"], spell(MARKS[edge["mark_at_a"]], MARKS[edge["mark_at_b"]]), edge["b"])
            for edge in case["pag"]
        ]
        published = PartialGraph.of(case["observed"], edges)
        assert pag(dag, case["latent"]) == published
        assert learn(method, dag, hidden=case["latent"]) == published


def true_knowledge(dag, names, seed):
    order = [node for node in dag.order if node in names]
    arrows = sorted(arrow for arrow in dag.directed if set(arrow) <= set(names))
    required = [arrows[at] for at in np.random.default_rng(seed).permutation(len(arrows))[:1]]
    return Knowledge(tiers=(tuple(order[:2]), tuple(order[4:])), required=tuple(required))


@pytest.mark.parametrize("method", [PC, FCI, LMARVEL], ids=["pc", "fci", "lmarvel"])
def test_true_knowledge_settles_marks_rightly_and_saves_tests(method):
    counts = np.zeros(2)
    for seed in range(30):
        dag, hidden = random_latent_dag(seed, 7, 0.3, 2 * method.hidden_causes)
        knowledge = true_knowledge(dag, set(dag.nodes) - set(hidden), seed)
        searches = [
            search_of(dag, hidden, knowledge=known, hidden_causes=method.hidden_causes)
            for known in (None, knowledge)
        ]
        plain, informed = (method.mark(search).finish() for search in searches)
        counts += [search.test.count for search in searches]
        assert not informed.conflicts
        assert list(informed.ends()) == list(plain.ends())
        for a, b in informed.ends():
            causes = informed.names[b] in dag.ancestors(informed.names[a])
            assert informed.mark[a][b] in (CIRCLE, TAIL if causes else Mark.ARROWHEAD)
            assert plain.mark[a][b] in (CIRCLE, informed.mark[a][b])
    assert counts[1] < counts[0]
