"""ID beside that of y0, from lists of edges to a printed formula, on random graphs."""

from itertools import combinations
from time import perf_counter

import numpy as np

from benchmarks.peers import call
from benchmarks.publish import publish
from kdc.core.graph.identification.algorithm import identify
from kdc.core.graph.identification.hedge import Hedge
from kdc.core.graph.identification.notation import TEXT
from kdc.core.graph.mixed import MixedGraph

SIZES = {10: 100, 30: 50, 100: 10}  # variables, and the queries on so many
REACH = 8  # an edge joins variables at most this far apart in the order, so that paths are long
SEED = 10_000


def query(rng, size):
    """The effect on the last variable of one of its causes."""
    nodes = [f"V{at}" for at in range(size)]
    pairs = [[nodes[a], nodes[b]] for a, b in combinations(range(size), 2) if b - a <= REACH]
    directed, bidirected = (rng.permutation(pairs)[:n].tolist() for n in (2 * size, size // 2))
    causes = sorted(MixedGraph.of(nodes, directed).ancestors(nodes[-1]) - {nodes[-1]})
    if not causes:
        return query(rng, size)
    edges = {"nodes": nodes, "directed": directed, "bidirected": bidirected}
    return edges | {"treatment": str(rng.choice(causes)), "outcome": nodes[-1]}


def ours(nodes, directed, bidirected, treatment, outcome):
    start = perf_counter()
    found = identify(graph := MixedGraph.of(nodes, directed, bidirected), outcome, treatment)
    length = None if isinstance(found, Hedge) else TEXT.formula(found, graph).count("P(")
    return length, perf_counter() - start


def compare(size, count):
    rng = np.random.default_rng(SEED + size)
    cases = [query(rng, size) for _ in range(count)]
    runs = [ours(**case) for case in cases], call("y0", "identification.formula_length", cases)
    agreed = sum((a is None) == (b is None) for (a, _), (b, _) in zip(*runs, strict=True))
    times = [1000 * np.mean([seconds for _, seconds in each]) for each in runs]
    lengths = [np.median([length for length, _ in each if length]) for each in runs]
    return [size, f"{agreed} of {count}", *times, *(f"{each:,.0f}" for each in lengths)]


def main():
    header = ["Variables", "Same verdict", "kdc (ms)", "y0 (ms)", "kdc's factors", "y0's factors"]
    publish("identification-speed", header, [compare(*each) for each in SIZES.items()])
