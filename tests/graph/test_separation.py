from itertools import permutations

import networkx as nx
import numpy as np
import pytest

from kdc.core.errors import InputError
from kdc.core.graph.mixed import MixedGraph
from kdc.core.graph.projection import project
from kdc.core.graph.separation import relevant, separated, separators
from tests.graph.discrete_models import random_graph, subsets


def as_dag(graph):
    dag = nx.DiGraph([*graph.directed, *((pair, end) for pair in graph.bidirected for end in pair)])
    dag.add_nodes_from(graph.nodes)
    return dag


@pytest.mark.parametrize("seed", range(12))
def test_separation_is_that_of_networkx_and_survives_projection(seed):
    graph = random_graph(np.random.default_rng(seed), 7, arrows=0.3, confounding=0.15)
    dag, visible = as_dag(graph), project(graph, {"F", "G"})
    for first, second in permutations("ABC", 2):
        for given in subsets(sorted(set(visible.nodes) - {first, second})):
            expected = nx.is_d_separator(dag, first, second, set(given))
            assert separated(graph, first, second, given) == expected
            assert separated(visible, first, second, given) == expected


def test_separators_are_all_the_minimal_ones():
    several = 0
    for seed in range(150):
        graph = random_graph(np.random.default_rng(seed), 8, arrows=0.35, confounding=0.08)
        keep = frozenset("C" * (seed % 2))
        valid = [s | keep for s in subsets("DEFG") if separated(graph, "A", "B", s | keep)]
        minimal = {each for each in valid if not any(other < each for other in valid)}
        found = list(separators(graph, "A", "B", among=list("DEFG"), keep=keep))
        assert set(found) == minimal
        assert len(found) == len(minimal)
        several += len(found) > 1
    assert several


@pytest.mark.parametrize("seed", range(20))
def test_relevant_conditions_screen_off_the_rest(seed):
    graph, given = random_graph(np.random.default_rng(seed), 7, 0.3, 0.15), frozenset("BCDE")
    kept = relevant(graph, "A", given)
    assert separated(graph, "A", given - kept, kept)
    assert not any(separated(graph, "A", node, given - {node}) for node in kept)


def test_a_cycle_is_named():
    with pytest.raises(InputError, match="A -> B -> A"):
        MixedGraph.of("AB", ["AB", "BA"]).order.index("A")
