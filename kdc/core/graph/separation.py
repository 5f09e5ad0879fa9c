"""m-separation: the independences that a mixed graph implies.

Conditioning on a common effect joins its causes:

>>> graph = MixedGraph.of("ABC", directed=["AB"], bidirected=["BC"])
>>> separated(graph, "A", "C"), separated(graph, "A", "C", given="B")
(True, False)
"""

from collections.abc import Iterator

from kdc.core.graph.mixed import MixedGraph, Names, Nodes, as_nodes, reachable

Visit = tuple[str, bool]
"""A node, and whether the walk came to it by an arrowhead."""


def connected(graph: MixedGraph, sources: Names, given: Names = ()) -> Nodes:
    """The nodes outside `given` that an open path joins to a source, in linear time."""
    blocked = as_nodes(given)
    return _walk(graph, as_nodes(sources) - blocked, blocked) - blocked


def separated(graph: MixedGraph, first: Names, second: Names, given: Names = ()) -> bool:
    """Whether `given` blocks every path between the two sets."""
    return connected(graph, first, given).isdisjoint(as_nodes(second))


def separator(
    graph: MixedGraph, first: Names, second: Names, among: Names | None = None, keep: Names = ()
) -> Nodes | None:
    """A minimal separating set that holds `keep` and is otherwise drawn from `among`, if any.

    Where there are several, this is one close to `second`. Finding it takes linear time (van der
    Zander and Liskiewicz).

    >>> separator(MixedGraph.of("ABCD", directed=["AB", "BC", "CD"]), "A", "D")
    frozenset({'C'})
    """
    first, second, keep = as_nodes(first), as_nodes(second), as_nodes(keep)
    ancestral = graph.ancestors(first | second | keep)
    graph = graph.subgraph(ancestral)
    candidates = ancestral if among is None else ancestral & as_nodes(among)
    candidates = (candidates | keep) - first - second
    for side, other in ((second, first), (first, second)):
        reached = _walk(graph, side, candidates, colliders_open=True)
        if not reached.isdisjoint(other):
            return None
        candidates = candidates & reached | keep
    return candidates


def _walk(graph: MixedGraph, sources: Nodes, given: Nodes, colliders_open: bool = False) -> Nodes:
    """Where a walk gets whose colliders, and only those, are given; or with any colliders."""

    def step(visit: Visit) -> Iterator[Visit]:
        node, by_arrowhead = visit
        passes = node not in given
        if passes:
            yield from ((child, True) for child in graph.children(node))
        if (colliders_open or not passes) if by_arrowhead else passes:
            yield from ((parent, False) for parent in graph.parents(node))
            yield from ((sibling, True) for sibling in graph.siblings(node))

    return frozenset(node for node, _ in reachable(((node, False) for node in sources), step))
