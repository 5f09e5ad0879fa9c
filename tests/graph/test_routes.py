"""Adjustment sets, front doors and instruments, against exact laws and linear algebra."""

import numpy as np
import pytest

from kdc.core.graph.identification.adjustment import (
    adjusts,
    minimal_adjustment,
    minimal_adjustments,
    optimal_adjustment,
)
from kdc.core.graph.identification.front_door import FrontDoor, front_door
from kdc.core.graph.identification.instruments import Instrument, instruments
from kdc.core.graph.mixed import MixedGraph
from tests.graph.discrete_models import BinaryModel, random_graph, subsets


def queries(count, size, **density):
    """Graphs, each with a treatment and an outcome that it affects."""
    rng = np.random.default_rng(0)
    while count:
        graph = random_graph(rng, size, **density)
        treatment, outcome = graph.ordered(rng.choice(graph.nodes, 2, replace=False).tolist())
        if outcome in graph.descendants(treatment):
            count -= 1
            yield graph, treatment, outcome, rng


class LinearModel:
    def __init__(self, graph, rng):
        self.at, size = graph.nodes.index, len(graph.nodes)
        weights, noise = np.zeros((size, size)), np.eye(size)
        for cause, effect in sorted(graph.directed):
            weights[self.at(effect), self.at(cause)] = rng.uniform(0.5, 1.5)
        for pair in sorted(map(sorted, graph.bidirected)):
            loading = np.isin(graph.nodes, pair) * rng.uniform(0.5, 1.5, size)
            noise += np.outer(loading, loading)
        self.effects = np.linalg.inv(np.eye(size) - weights)
        self.covariance = self.effects @ noise @ self.effects.T

    def partial(self, first, second, given):
        a, b, rest, full = self.at(first), self.at(second), [*map(self.at, given)], self.covariance
        return full[a, b] - full[a, rest] @ np.linalg.solve(full[np.ix_(rest, rest)], full[rest, b])


def test_none_needed_and_none_possible_differ():
    assert minimal_adjustment(MixedGraph.of("XY", ["XY"]), "X", "Y") == frozenset()
    assert minimal_adjustment(MixedGraph.of("XY", ["XY"], ["XY"]), "X", "Y") is None


def test_a_set_is_valid_exactly_when_adjusting_for_it_is_right():
    for graph, x, y, rng in queries(20, 5):
        model = BinaryModel(graph, rng)
        law, truth = model.law(), model.probability(y, do=x)
        for covariates in subsets(sorted(set(graph.nodes) - {x, y})):
            strata = model.marginal(law, {x, y, *covariates}) / model.marginal(
                law, {x, *covariates}
            )
            adjusted = model.marginal(strata * model.marginal(law, covariates), {x, y})
            assert adjusts(graph, x, y, covariates) == (adjusted == truth).all()


def test_minimal_and_optimal_sets_exist_whenever_any_does():
    for graph, x, y, _ in queries(150, 7, arrows=0.4, confounding=0.15):
        valid = [s for s in subsets(sorted(set(graph.nodes) - {x, y})) if adjusts(graph, x, y, s)]
        minimal = {each for each in valid if not any(other < each for other in valid)}
        assert set(minimal_adjustments(graph, x, y)) == minimal
        assert optimal_adjustment(graph, x, y) in (valid or [None])


def test_the_optimal_set_has_the_least_variance_without_hidden_causes():
    for graph, x, y, rng in queries(30, 6, confounding=0):
        model = LinearModel(graph, rng)
        variance = {
            s: model.partial(y, y, {x, *s}) / model.partial(x, x, s)
            for s in subsets(sorted(set(graph.nodes) - {x, y}))
            if adjusts(graph, x, y, s)
        }
        assert variance[optimal_adjustment(graph, x, y)] == pytest.approx(min(variance.values()))


def test_front_doors_give_the_exact_effect():
    doors = []
    for graph, x, y, rng in queries(200, 5, arrows=0.45):
        if door := front_door(graph, x, y):
            doors.append(door)
            model, m, c = BinaryModel(graph, rng), door.mediators, door.covariates
            after = model.probability(y, {x, *m, *c}) * model.probability({x, *c})
            whole = model.marginal(after, {y, *m, *c}) * model.probability(m, {x, *c})
            assert (model.marginal(whole, {x, y}) == model.probability(y, do=x)).all()
    assert any(door.covariates for door in doors)


def test_a_front_door_needs_every_path_and_no_confounded_mediator():
    arrows = ["XA", "XB", "AY", "BY"]
    assert front_door(MixedGraph.of("XABY", arrows, ["XY"]), "X", "Y") == FrontDoor(("A", "B"))
    assert front_door(MixedGraph.of("XABY", arrows, ["XY", "BY"]), "X", "Y") is None
    assert front_door(MixedGraph.of("XABY", [*arrows, "XY"], ["XY"]), "X", "Y") is None


def test_instruments_give_the_linear_effect():
    found = []
    for graph, x, y, rng in queries(100, 6, arrows=0.4):
        model = LinearModel(graph, rng)
        for each in instruments(graph, x, y):
            found.append(each)
            on_y, on_x = (model.partial(each.variable, end, each.covariates) for end in (y, x))
            assert on_y / on_x == pytest.approx(model.effects[model.at(y), model.at(x)])
    assert any(each.covariates for each in found)


def test_the_napkin_has_a_conditional_instrument():
    napkin = MixedGraph.of("WZXY", ["WZ", "ZX", "XY"], ["WX", "WY"])
    assert instruments(napkin, "X", "Y") == (Instrument("Z", ("W",)),)
