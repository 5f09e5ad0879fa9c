"""What the independences of a known graph reveal of it.

A collider shows in the independences, and so does what follows it:

>>> graph = MixedGraph.of("ABCD", directed=["AC", "BC", "CD"])
>>> print(pag(graph))
A o-> C
B o-> C
C --> D

Hiding the collider leaves two causes of one effect:

>>> print(mag(graph, hidden="C"))
A --> D
B --> D
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations

from kdc.core.errors import InputError
from kdc.core.graph.equivalence.orientation import ARROWHEAD, TAIL, Orientation
from kdc.core.graph.equivalence.partial import PartialGraph, spell
from kdc.core.graph.equivalence.rules import MEEK, ZHANG, Rule, close
from kdc.core.graph.mixed import MixedGraph, Names, Nodes
from kdc.core.graph.separation import separated


def mag(graph: MixedGraph, hidden: Names = (), selected: Names = ()) -> PartialGraph:
    """The maximal ancestral graph of the other nodes, in rows that were picked by `selected`."""
    selected = graph.known(selected)
    unseen = graph.known(hidden) | selected
    nodes = [node for node in graph.nodes if node not in unseen]
    above = {node: graph.ancestors(selected | {node}) for node in nodes}
    edges = [
        (a, spell(TAIL if a in above[b] else ARROWHEAD, TAIL if b in above[a] else ARROWHEAD), b)
        for a, b in combinations(nodes, 2)
        if not separated(graph, a, b, (above[a] | above[b]) - unseen - {a, b} | selected)
    ]
    return PartialGraph.of(nodes, edges)


def pag(graph: MixedGraph, hidden: Names = (), selected: Names = ()) -> PartialGraph:
    """The marks that all MAGs equivalent to this graph's share."""
    ancestral = mag(graph, hidden, selected)
    index = ancestral.nodes.index
    skeleton = Orientation(ancestral.nodes, [(index(a), index(b)) for a, _, b in ancestral.edges])
    return _oriented(skeleton, graph, graph.known(selected), ZHANG).graph()


def cpdag(graph: MixedGraph) -> PartialGraph:
    """The arrows that all DAGs equivalent to this one share.

    >>> print(cpdag(MixedGraph.of("ABC", directed=["AB", "BC"])))
    A --- B
    B --- C
    """
    if graph.bidirected:
        raise InputError("A graph with hidden common causes has a PAG, not a CPDAG.")
    index = graph.nodes.index
    pairs = [(index(a), index(b)) for a, b in graph.directed]
    skeleton = Orientation(graph.nodes, pairs, confoundable=lambda a, b: False)
    return _oriented(skeleton, graph, frozenset(), MEEK).graph(open_mark=TAIL)


def refined(pattern: PartialGraph, arrows: Iterable[tuple[str, str]]) -> PartialGraph | None:
    """A CPDAG with these of its edges directed, and what follows; None if no DAG of it has them.

    >>> chain = cpdag(MixedGraph.of("ABC", directed=["AB", "BC"]))
    >>> print(refined(chain, [("A", "B")]))
    A --> B
    B --> C
    >>> print(refined(chain, [("A", "B"), ("C", "B")]))
    None
    """
    index = pattern.nodes.index
    pairs = [(index(a), index(b)) for a, _, b in pattern.edges]
    graph = Orientation(pattern.nodes, pairs, confoundable=lambda a, b: False)
    for a, marks, b in pattern.edges:
        if marks == "-->":
            graph.arrow(index(a), index(b), "the pattern")
    parents = [set(graph.parents(node)) for node in range(len(pattern.nodes))]
    for a, b in arrows:
        graph.arrow(index(a), index(b), "the added arrows")
        close(graph, lambda first, middle, last: {first, last} <= parents[middle], MEEK)
    return None if graph.conflicts else graph.graph(open_mark=TAIL)


def _oriented(
    skeleton: Orientation, truth: MixedGraph, selected: Nodes, rules: Sequence[Rule]
) -> Orientation:
    names = skeleton.names

    @cache
    def colliding(a: int, middle: int, b: int) -> bool:
        """If anything separates two nodes, their ancestors do."""
        return names[middle] not in truth.ancestors(selected | {names[a], names[b]})

    for triple in skeleton.unshielded():
        if colliding(*triple):
            skeleton.collide(*triple, "a collider")
    close(skeleton, colliding, rules)
    return skeleton
