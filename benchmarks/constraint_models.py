"""Simulated models for the methods that test independence, and the score of a marked graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

import kdc
from benchmarks import peers
from kdc.core.graph.equivalence.classes import cpdag, pag
from kdc.core.graph.equivalence.partial import PartialGraph, canonical
from kdc.core.graph.mixed import MixedGraph

ALPHA = 0.01
CURVES = (np.tanh, np.sin, lambda x: np.hypot(1, 1.5 * x), lambda x: x)
CONTEXT = "context"


@dataclass(frozen=True)
class Case:
    data: pd.DataFrame
    dag: MixedGraph
    hidden: tuple[str, ...] = ()
    changing: frozenset[str] = frozenset()
    """If there are any, the last column is a context that changes these mechanisms."""

    def truth(self, method):
        """Changes can reveal more than the CPDAG, so cdnod is held to the DAG itself."""
        if method == "cdnod":
            return PartialGraph.of(self.dag.nodes, [(a, "-->", b) for a, b in self.dag.directed])
        return pag(self.dag, self.hidden) if method in ("fci", "lmarvel") else cpdag(self.dag)


def _dag(rng, count, density):
    names = [f"v{number:03}" for number in range(count)]
    pairs = combinations(rng.permutation(names).tolist(), 2)
    return MixedGraph.of(names, [pair for pair in pairs if rng.random() < density])


def _weight(rng):
    return rng.choice([-1, 1]) * rng.uniform(0.4, 1)


def _bent(rng, values):
    curve = CURVES[rng.integers(len(CURVES))](1.5 * values / values.std())
    return (curve - curve.mean()) / curve.std()


def _case(values, dag, hidden):
    return Case(pd.DataFrame(values)[list(dag.nodes[hidden:])], dag, dag.nodes[:hidden])


def continuous(seed, count, density, rows, hidden=0, curved=False):
    """Additive mechanisms with normal noise."""
    rng, values = np.random.default_rng(seed), {}
    dag = _dag(rng, count, density)
    for node in dag.order:
        values[node] = rng.uniform(0.7, 1.2) * rng.normal(size=rows)
        for parent in sorted(dag.parents(node)):
            weight = _weight(rng)
            values[node] += weight * (_bent(rng, values[parent]) if curved else values[parent])
    return _case(values, dag, hidden)


def gappy(seed, count, density, rows, hidden=0):
    """A tenth of the cells are missing at random."""
    case = continuous(seed, count, density, rows, hidden)
    blank = np.random.default_rng([seed, 1]).random(case.data.shape) < 0.1
    return replace(case, data=case.data.mask(blank))


def discrete(seed, count, density, rows, hidden=0):
    """States 0, 1 and 2, with a random distribution for each state of the parents."""
    rng, values = np.random.default_rng(seed), {}
    dag = _dag(rng, count, density)
    for node in dag.order:
        parents = sorted(dag.parents(node))
        cell = sum((values[p] * 3**at for at, p in enumerate(parents)), np.zeros(rows, int))
        bounds = rng.dirichlet(np.ones(3), 3 ** len(parents)).cumsum(axis=1)
        values[node] = (rng.random((rows, 1)) > bounds[cell, :2]).sum(axis=1)
    return _case(values, dag, hidden)


def changing(seed, count, density, rows, domains=None, curved=False):
    """Half the mechanisms change in level, spread and slope: by domain, or smoothly in time."""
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
    return Case(_case(values, dag, 0).data.assign(**{CONTEXT: context}), dag, changing=moving)


@dataclass(frozen=True)
class Contest:
    """A method on a kind of data. kdc chooses its own test unless one is named."""

    method: str
    data: str
    draw: Callable[[int], Case]
    peer_test: str = "fisherz"
    test: str | None = None
    models: int = 20

    @property
    def environment(self):
        return "rcd" if self.method in ("lmarvel", "rsl") else "search"

    def ours(self, case):
        context = CONTEXT if case.changing else None
        options = {"method": self.method, "alpha": ALPHA, "test": self.test, "context": context}
        return kdc.discover(case.data, **options)

    def theirs(self, cases):
        """Each answer with its seconds. A first, unreported run pays for the imports."""
        tables = [case.data.to_numpy(float) for case in cases]
        runs = [
            {"values": values, "alpha": ALPHA, "test": self.peer_test}
            for values in [tables[0][:100, -3:], *tables]
        ]
        return peers.call(self.environment, f"constraint.{self.method}", runs)[1:]

    def scores(self, cases):
        """`[tool, case, figure]`: the skeleton's F1, the pairs with a wrong mark, the tests."""
        found = []
        for case, (answer, _) in zip(cases, self.theirs(cases), strict=True):
            result, names, truth = self.ours(case), case.data.columns, case.truth(self.method)
            theirs = [(names[a], marks, names[b]) for a, marks, b in answer["edges"]]
            ours = [(edge.source, marks, edge.target) for edge, marks in result.edges()]
            counts = result.details["tests"], answer["tests"]
            found.append(
                [(*_score(e, truth), n) for e, n in zip((ours, theirs), counts, strict=True)]
            )
        return np.swapaxes(found, 0, 1)


def _score(edges, truth):
    found = {canonical(*edge) for edge in edges}
    pairs, true_pairs, wrong = (
        {frozenset((a, b)) for a, _, b in each}
        for each in (found, truth.edges, found ^ truth.edges)
    )
    total = len(pairs) + len(true_pairs)
    return 2 * len(pairs & true_pairs) / total if total else 1.0, len(wrong)


def _contests(method, hidden):
    def draw(model, count, rows, **options):
        """About 1.25 arrows a variable. With `hidden`, a tenth more variables go unrecorded."""
        unseen = hidden * max(count // 10, 1)
        size = count + unseen
        return partial(model, count=size, density=2.5 / size, rows=rows, hidden=unseen, **options)

    curved = draw(continuous, 6, 400, curved=True)
    return [
        Contest(method, "linear, 10 by 1,000", draw(continuous, 10, 1000), models=50),
        Contest(method, "linear, 20 by 100,000", draw(continuous, 20, 100_000), models=5),
        Contest(method, "linear, 100 by 5,000", draw(continuous, 100, 5000), models=3),
        Contest(method, "10% missing, 20 by 2,000", draw(gappy, 20, 2000), "mv_fisherz", models=10),
        Contest(method, "discrete, 10 by 2,000", draw(discrete, 10, 2000), "gsq", models=40),
        Contest(method, "discrete, 40 by 20,000", draw(discrete, 40, 20_000), "gsq", models=3),
        Contest(method, "curved, 6 by 400", curved, "kci", "kernel", models=15),
        Contest(
            method,
            "curved, 10 by 2,000",
            draw(continuous, 10, 2000, curved=True),
            "rcit",
            "kernel",
            8,
        ),
    ]


def _drifting(count, rows, **options):
    return partial(changing, count=count, density=2.5 / count, rows=rows, **options)


CONTESTS = [
    *_contests("pc", hidden=False),
    *_contests("fci", hidden=True),
    Contest("cdnod", "5 domains, 10 by 1,000", _drifting(10, 1000, domains=5), models=30),
    Contest("cdnod", "20 domains, 40 by 10,000", _drifting(40, 10_000, domains=20), models=3),
    Contest("cdnod", "time, 6 by 500", _drifting(6, 500), "kci", models=10),
    Contest("cdnod", "time, curved, 6 by 500", _drifting(6, 500, curved=True), "kci", models=10),
]
