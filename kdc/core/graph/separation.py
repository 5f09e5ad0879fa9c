"""m-separation: the independences that a mixed graph implies.

Conditioning on a common effect joins its causes:

>>> graph = MixedGraph.of("ABC", directed=["AB"], bidirected=["BC"])
>>> separated(graph, "A", "C"), separated(graph, "A", "C", given="B")
(True, False)
"""

from collections import deque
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


def relevant(graph: MixedGraph, sources: Names, given: Names) -> Nodes:
    """The least part of `given` that separates the sources from the rest of it."""
    given = as_nodes(given)
    return _walk(graph, as_nodes(sources), given) & given


def separator(
    graph: MixedGraph, first: Names, second: Names, among: Names | None = None, keep: Names = ()
) -> Nodes | None:
    """The first of `separators`, if there is one. Finding it takes linear time.

    >>> separator(MixedGraph.of("ABCD", directed=["AB", "BC", "CD"]), "A", "D")
    frozenset({'C'})
    """
    return next(separators(graph, first, second, among, keep), None)


def separators(
    graph: MixedGraph, first: Names, second: Names, among: Names | None = None, keep: Names = ()
) -> Iterator[Nodes]:
    """Every minimal separating set that holds `keep` and is otherwise drawn from `among`.

    The one closest to `second` comes first. Each of the others is found by pushing one node of an
    earlier set over to that side.
    """
    first, second, keep = as_nodes(first), as_nodes(second), as_nodes(keep)
    ancestral = graph.ancestors(first | second | keep)
    graph = graph.subgraph(ancestral)
    allowed = (ancestral if among is None else ancestral & as_nodes(among)) - first - second

    def closest(candidates: Nodes) -> Nodes | None:
        for side, other in ((second, first), (first, second)):
            reached = _walk(graph, side, candidates | keep, colliders_open=True)
            if not reached.isdisjoint(other):
                return None
            candidates &= reached
        return candidates | keep

    seen: set[Nodes] = set()
    pending = deque([allowed])
    while pending:
        if (found := closest(pending.popleft())) is not None and found not in seen:
            seen.add(found)
            yield found
            beyond = allowed - (_walk(graph, second, found, colliders_open=True) - found)
            pending.extend(beyond - {node} for node in sorted(found - keep))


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
