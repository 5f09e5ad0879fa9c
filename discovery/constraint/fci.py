"""FCI: the PAG of a model that may have hidden common causes (Spirtes, Meek and Richardson).

Two variables that no set of their neighbours separates may still be separated by D-SEP: those of
their ancestors that a path of colliders joins to one of them. It serves from either end, so only
the end with fewer candidates is searched.
"""

from collections.abc import Iterator

from kdc.core.graph.equivalence.orientation import ARROWHEAD, Orientation, Pair
from kdc.core.graph.mixed import reachable
from kdc.discovery.constraint.adjacency import find_adjacencies
from kdc.discovery.constraint.marks import Marking
from kdc.discovery.constraint.method import Method
from kdc.discovery.constraint.search import Given, Search, subsets


def find_skeleton(search: Search) -> None:
    find_adjacencies(search)
    if search.budget.exhausted:
        return
    graph = Marking(search).graph
    candidates = {}
    for a, b in search.open_edges():
        if search.budget.spent("Finding Possible-D-SEP"):
            return
        if b in graph.mark[a]:
            ends = [
                (possible_d_sep(graph, *pair), set(graph.mark[pair[0]]))
                for pair in ((a, b), (b, a))
            ]
            if not any(pool <= neighbours for pool, neighbours in ends):
                pool, neighbours = min(ends, key=lambda end: len(end[0]))
                candidates[a, b] = _reaching_beyond(search.ranked(a, b, pool), neighbours)
    search.separate(candidates, "Testing edges given Possible-D-SEP")


def possible_d_sep(graph: Orientation, a: int, b: int) -> set[int]:
    """A superset of D-SEP(a, b), were the edge between them false.

    Every node on the path is an ancestor of a or b. The first collider is no ancestor of a, so it
    is one of b; and as the same holds from the other end, it is no descendant of a either.
    """

    def upstream(end: int, other: int) -> frozenset[int]:
        def step(node: int) -> list[int]:
            return [n for n in graph.mark[node] if n != other and graph.may_lead(n, node)]

        return reachable([end], step) - {end}

    above_b = upstream(b, a)
    eligible = upstream(a, b) | above_b

    def onward(edge: Pair) -> Iterator[Pair]:
        before, node = edge
        if before == a and node not in above_b:
            return
        for after in eligible.intersection(graph.mark[node]) - {before}:
            collides = graph.mark[before][node] is graph.mark[after][node] is ARROWHEAD
            if collides or after in graph.mark[before]:
                yield node, after

    first_steps = [(a, node) for node in eligible.intersection(graph.mark[a])]
    return {node for _, node in reachable(first_steps, onward)}


def _reaching_beyond(pool: list[int], neighbours: set[int]) -> Iterator[Given]:
    return (given for given in subsets(pool) if not neighbours.issuperset(given))


FCI = Method(find_skeleton, hidden_causes=True)
discover = FCI.discover
