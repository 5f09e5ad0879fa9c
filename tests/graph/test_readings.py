"""Graphs with open marks, against the graphs that they stand for."""

from itertools import combinations, permutations, product

import numpy as np
import pytest

from kdc.core.graph.equivalence.classes import cpdag, mag, pag
from kdc.core.graph.identification.adjustment import adjusts
from kdc.core.graph.identification.routes import Route, cases
from kdc.core.graph.implications import closures, independences
from kdc.core.graph.mixed import MixedGraph
from kdc.core.graph.readings import OpenGraph, Reading
from kdc.core.graph.separation import separated, separator
from kdc.discovery.suggestion import suggestions
from tests.graph.discrete_models import random_graph


def opened(truth):
    marked, kind = (pag(truth), "PAG") if truth.bidirected else (cpdag(truth), "CPDAG")
    return OpenGraph.of(marked.nodes, marked.edges, kind)


def true_readings(truth):
    return {
        Reading(a, b) if marks == "-->" else Reading.without_arrow((a, b))
        for a, marks, b in mag(truth).edges
    }


def members(truth):
    """Every DAG with the same pattern."""
    pattern = cpdag(truth)
    for arrows in product(*({arrow, arrow[::-1]} for arrow in sorted(truth.directed))):
        if (graph := MixedGraph.of(truth.nodes, arrows)).acyclic and cpdag(graph) == pattern:
            yield graph


@pytest.fixture(params=[0, 0.15], ids=["CPDAG", "PAG"])
def truths(request):
    rng = np.random.default_rng(0)
    return [random_graph(rng, 5, 0.45, request.param) for _ in range(40)]


def test_the_case_that_holds_has_only_valid_plans(truths):
    adjusted = 0
    for truth in truths:
        graph, actual = opened(truth), true_readings(truth)
        for x, y in permutations("ABC", 2):
            (case,) = (each for each in cases(graph, x, y) if actual.issuperset(each.readings))
            assert case.plans or truth.bidirected
            for plan in case.plans:
                if plan.route is Route.NO_PATH:
                    assert y not in truth.descendants(x)
                elif plan.route is Route.ADJUSTMENT:
                    assert adjusts(truth, x, y, plan.covariates)
                    adjusted += 1
    assert adjusted > 100


def test_a_class_implies_the_independences_of_its_members_and_no_false_closure(truths):
    for truth in truths:
        graph = opened(truth)
        claims = list(independences(graph.representative))
        assert all(separated(truth, each.first, each.second, each.given) for each in claims)
        apart = [pair for pair in combinations("ABCDE", 2) if separator(truth, *pair) is not None]
        assert len(claims) == len(apart)
        switched = MixedGraph.of([*truth.nodes, "R"], {*truth.directed, "RA"}, truth.bidirected)
        for claim in closures(graph.widest, "R", "A"):
            assert separated(switched, "R", claim.variable, claim.given)


def test_a_suggestion_settles_what_it_promises():
    rng, promised = np.random.default_rng(1), 0
    for truth in (random_graph(rng, 5, 0.5, 0) for _ in range(25)):
        graph, everyone = opened(truth), list(members(truth))
        for candidate in suggestions(graph, truth.nodes).candidates:
            alike = {}
            for each in everyone:
                alike.setdefault(each.children(candidate.target), []).append(each.directed)
            left = max(len(frozenset().union(*each)) for each in alike.values())
            settled = len(graph.open) - (left - len(truth.directed))
            assert candidate.settles == 2 * settled
            promised += settled
    assert promised > 50
