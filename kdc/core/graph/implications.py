"""What a graph says that data can contradict.

>>> chain = MixedGraph.of("ABC", directed=["AB", "BC"])
>>> print(*independences(chain))
independent(A, C | B)
>>> print(*closures(chain, "push", targets="B"), sep="; ")
closes(push) at A; closes(push) at C given B
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from kdc.core.graph.identification.notation import TEXT
from kdc.core.graph.mixed import MixedGraph, Names, as_nodes
from kdc.core.graph.separation import separator


@dataclass(frozen=True)
class Independence:
    first: str
    second: str
    given: tuple[str, ...]

    @property
    def variables(self) -> tuple[str, ...]:
        return self.first, self.second, *self.given

    def __str__(self) -> str:
        pair, given = (_listed(each) for each in ((self.first, self.second), self.given))
        return f"independent({pair}{given and f' | {given}'})"


@dataclass(frozen=True)
class Closure:
    """The variable has the same conditional law in the regime as without it."""

    regime: str
    variable: str
    given: tuple[str, ...]

    @property
    def variables(self) -> tuple[str, ...]:
        return self.variable, *self.given

    def __str__(self) -> str:
        regime, variable, given = map(_listed, ((self.regime,), (self.variable,), self.given))
        return f"closes({regime}) at {variable}{given and f' given {given}'}"


def independences(graph: MixedGraph) -> Iterator[Independence]:
    """One for each pair that anything separates, the closest pairs first.

    The conditions are minimal, and as near as can be to the later variable.
    """
    for first, second in _pairs_by_distance(graph):
        if (given := separator(graph, first, second)) is not None:
            yield Independence(first, second, graph.ordered(given))


def closures(graph: MixedGraph, regime: str, targets: Names) -> Iterator[Closure]:
    """One for each variable that anything separates from the regime, a parent of its targets."""
    switch = next(name for length in count() if (name := "!" * length) not in graph.nodes)
    arrows = graph.directed | {(switch, target) for target in as_nodes(targets)}
    augmented = replace(graph, nodes=(switch, *graph.nodes), directed=arrows)
    for variable in graph.ordered(graph.nodes):
        if (given := separator(augmented, switch, variable)) is not None:
            yield Closure(regime, variable, graph.ordered(given))


def _pairs_by_distance(graph: MixedGraph) -> Iterator[tuple[str, ...]]:
    """Pairs that are not adjacent, each in causal order. Those with no path come last."""
    near = {node: graph.adjacent(node) | {node} for node in graph.ordered(graph.nodes)}
    while any(len(reached) < len(near) for reached in near.values()):
        wider = {node: reached | graph.adjacent(reached) for node, reached in near.items()}
        if wider == near:
            wider = dict.fromkeys(near, frozenset(near))
        for node in near:
            pairs = (
                graph.ordered({node, other}) for other in graph.ordered(wider[node] - near[node])
            )
            yield from (pair for pair in pairs if pair[1] == node)
        near = wider


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(map(TEXT.name, names))
