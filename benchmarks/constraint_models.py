"""Simulated models for the methods that test independence, and the score of a marked graph."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from benchmarks import peers
from kdc.core.graph.equivalence.classes import cpdag, pag
from kdc.core.graph.equivalence.partial import PartialGraph, canonical
from kdc.core.graph.mixed import MixedGraph
from kdc.core.knowledge import Knowledge
from kdc.core.table import Column, Kind, Table
from kdc.discovery.methods import method
from kdc.discovery.problem import Problem, Settings

ALPHA = 0.01
PEER_TESTS = {None: "fisherz", "g-squared": "gsq", "kernel": "kci"}
CURVES = (np.tanh, np.sin, lambda x: np.hypot(1, 1.5 * x), lambda x: x)


@dataclass(frozen=True)
class Case:
    table: Table
    truth: PartialGraph
    changing: frozenset[str] | None = None
    """If set, the table's last column is a context that changes these mechanisms."""


def _dag(rng, count, density):
    names = [f"v{number:03}" for number in range(count)]
    pairs = combinations(rng.permutation(names).tolist(), 2)
    return MixedGraph.of(names, [pair for pair in pairs if rng.random() < density])


def _weight(rng):
    return rng.choice([-1, 1]) * rng.uniform(0.4, 1)


def _table(values, names):
    return Table.observational(names, np.transpose([values[name] for name in names]))


def continuous(seed, count, density, rows, hidden=0, curved=False):
    """Normal noise. The truth is a PAG if variables are hidden, and otherwise a CPDAG."""
    rng, values = np.random.default_rng(seed), {}
    dag = _dag(rng, count, density)
    for node in dag.order:
        values[node] = rng.uniform(0.7, 1.2) * rng.normal(size=rows)
        for parent in sorted(dag.parents(node)):
            values[node] += _weight(rng) * (
                _bent(rng, values[parent]) if curved else values[parent]
            )
    truth = pag(dag, dag.nodes[:hidden]) if hidden else cpdag(dag)
    return Case(_table(values, truth.nodes), truth)


def _bent(rng, values):
    curve = CURVES[rng.integers(len(CURVES))](1.5 * values / values.std())
    return (curve - curve.mean()) / curve.std()


def discrete(seed, count, density, rows):
    """Three states a variable, with a random distribution for each state of the parents."""
    rng, values = np.random.default_rng(seed), {}
    dag = _dag(rng, count, density)
    for node in dag.order:
        parents = sorted(dag.parents(node))
        cell = sum((values[p] * 3**at for at, p in enumerate(parents)), np.zeros(rows, int))
        bounds = rng.dirichlet(np.ones(3), 3 ** len(parents)).cumsum(axis=1)
        values[node] = (rng.random((rows, 1)) > bounds[cell, :2]).sum(axis=1)
    table = _table(values, dag.nodes)
    columns = tuple(Column(name, Kind.CATEGORICAL, ("0", "1", "2")) for name in dag.nodes)
    return Case(Table(columns, table.values * 1.0, table.regime, table.experiments), cpdag(dag))


def changing(seed, count, density, rows, domains=None, curved=False):
    """Half the mechanisms change in level, spread or slope: by domain, or else smoothly in time.

    The truth is the DAG itself, since changes can reveal more than its CPDAG.
    """
    rng, values = np.random.default_rng(seed), {}
    dag = _dag(rng, count, density)
    context = np.arange(rows) * (domains or rows) // rows
    moving = frozenset(rng.choice(dag.nodes, count // 2, replace=False).tolist())

    def course(node):
        if node not in moving or rng.random() < 0.2:
            return 0.0
        if domains:
            return rng.uniform(-1, 1, domains)[context]
        return np.sin(2 * np.pi * (rng.uniform(0.5, 5) * context / rows + rng.random()))

    for node in dag.order:
        values[node] = course(node) + np.exp(0.4 * course(node)) * rng.normal(size=rows)
        for parent in sorted(dag.parents(node)):
            cause = _bent(rng, values[parent]) if curved else values[parent]
            values[node] += _weight(rng) * (1 + 0.6 * course(node)) * cause
    truth = PartialGraph.of(dag.nodes, [(a, "-->", b) for a, b in dag.directed])
    return Case(_table(values | {"context": context}, [*dag.nodes, "context"]), truth, moving)


def ours(name, case, test=None):
    """An answer in the form of the peers'."""
    table = case.table
    settings = Settings(ALPHA, test=test, context=case.changing and "context")
    result = method(name)(Problem(table, Knowledge().constraints(table.names), settings))
    return {
        "edges": [
            [table.index(e.source), marks, table.index(e.target)] for e, marks in result.edges()
        ],
        "changing": [table.index(name) for name in result.details.get("changing", ())],
        "tests": result.details["tests"],
    }


def theirs(name, cases, test=None):
    """Each answer with its seconds. A first, unreported run pays for the imports."""

    def arguments(case):
        values = case.table.values
        if case.changing:
            return {"values": values[:, :-1], "context": values[:, -1]}
        return {"values": values}

    warm_up = {
        key: value[:100, :3] if value.ndim > 1 else value[:100]
        for key, value in arguments(cases[0]).items()
    }
    runs = [
        each | {"alpha": ALPHA, "test": PEER_TESTS[test]}
        for each in [warm_up, *map(arguments, cases)]
    ]
    environment = "rcd" if name in ("lmarvel", "rsl") else "search"
    return peers.call(environment, f"constraint.{name}", runs)[1:]


def scores(case, answer):
    """The skeleton's F1; the pairs whose edge or marks are wrong; the tests."""
    names = case.table.names
    found = {canonical(names[a], marks, names[b]) for a, marks, b in answer["edges"]}
    pairs, true_pairs, wrong = (
        {frozenset((a, b)) for a, _, b in edges}
        for edges in (found, case.truth.edges, found ^ case.truth.edges)
    )
    total = len(pairs) + len(true_pairs)
    return 2 * len(pairs & true_pairs) / total if total else 1.0, len(wrong), answer["tests"]
