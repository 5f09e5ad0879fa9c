"""Acyclic directed mixed graphs: arrows, and bidirected edges for hidden common causes.

>>> front_door = MixedGraph.of("XMY", directed=["XM", "MY"], bidirected=["XY"])
>>> front_door.ordered(front_door.descendants("M"))
('M', 'Y')
>>> [front_door.ordered(district) for district in front_door.districts]
[('X', 'Y'), ('M',)]
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from typing import Self, TypeVar

from kdc.core.errors import InputError, unknown

Nodes = frozenset[str]
Names = str | Iterable[str]
"""One name, or any collection of them."""
State = TypeVar("State")


def as_nodes(names: Names) -> Nodes:
    return frozenset([names] if isinstance(names, str) else names)


def reachable(start: Iterable[State], step: Callable[[State], Iterable[State]]) -> frozenset[State]:
    """The start, and everything that repeated steps lead to."""
    seen = set(start)
    frontier = list(seen)
    while frontier:
        for found in step(frontier.pop()):
            if found not in seen:
                seen.add(found)
                frontier.append(found)
    return frozenset(seen)


@dataclass(frozen=True)
class MixedGraph:
    """An ADMG. A pair may have both an arrow and a bidirected edge."""

    nodes: tuple[str, ...]
    directed: frozenset[tuple[str, str]] = frozenset()
    bidirected: frozenset[frozenset[str]] = frozenset()

    @classmethod
    def of(
        cls,
        nodes: Iterable[str],
        directed: Iterable[Iterable[str]] = (),
        bidirected: Iterable[Iterable[str]] = (),
    ) -> Self:
        arrows = frozenset((cause, effect) for cause, effect in directed)
        return cls(tuple(nodes), arrows, frozenset(map(frozenset, bidirected)))

    def known(self, names: Names) -> Nodes:
        """The names as a set, or an error for the first that is not a node."""
        for name in sorted((nodes := as_nodes(names)).difference(self.nodes)):
            raise unknown("variable", name, self.nodes)
        return nodes

    def parents(self, names: Names) -> Nodes:
        return _neighbours(self._parents, names)

    def children(self, names: Names) -> Nodes:
        return _neighbours(self._children, names)

    def siblings(self, names: Names) -> Nodes:
        """The other ends of their bidirected edges."""
        return _neighbours(self._siblings, names)

    def adjacent(self, names: Names) -> Nodes:
        nodes = as_nodes(names)
        return self.parents(nodes) | self.children(nodes) | self.siblings(nodes)

    def ancestors(self, names: Names) -> Nodes:
        """A node counts among its own ancestors."""
        return reachable(as_nodes(names), self.parents)

    def descendants(self, names: Names) -> Nodes:
        """A node counts among its own descendants."""
        return reachable(as_nodes(names), self.children)

    def district(self, names: Names, within: Names | None = None) -> Nodes:
        """The nodes that bidirected paths join to these, going only through `within` if given."""
        if within is None:
            return reachable(as_nodes(names), self.siblings)
        allowed = as_nodes(within)
        return reachable(as_nodes(names), lambda node: self.siblings(node) & allowed)

    @cached_property
    def districts(self) -> tuple[Nodes, ...]:
        """The c-components, in the order of their first nodes."""
        district_of: dict[str, Nodes] = {}
        for node in self.order:
            if node not in district_of:
                district = self.district(node)
                district_of |= dict.fromkeys(district, district)
        return tuple(dict.fromkeys(district_of.values()))

    def blanket(self, node: str, within: Names) -> Nodes:
        """The nodes of an ancestral set that screen a node with no children there from the rest."""
        district = self.district(node, within)
        return (district | self.parents(district)) - {node}

    @cached_property
    def order(self) -> tuple[str, ...]:
        """Causes before effects, and otherwise as in `nodes`. A cycle is an InputError."""
        sorter = TopologicalSorter({node: sorted(self._parents[node]) for node in self.nodes})
        try:
            sorter.prepare()
        except CycleError as error:
            raise InputError(f"The arrows form a cycle: {' -> '.join(error.args[1])}.") from None
        position = {node: index for index, node in enumerate(self.nodes)}
        ready: list[int] = []
        order: list[str] = []
        while sorter.is_active():
            for node in sorter.get_ready():
                heappush(ready, position[node])
            order.append(self.nodes[heappop(ready)])
            sorter.done(order[-1])
        return tuple(order)

    @cached_property
    def acyclic(self) -> bool:
        try:
            return len(self.order) == len(self.nodes)
        except InputError:
            return False

    def ordered(self, names: Names) -> tuple[str, ...]:
        """These nodes, as in `order`; where the arrows form cycles, as in `nodes`."""
        return tuple(sorted(as_nodes(names), key=self._rank.__getitem__))

    def subgraph(self, names: Names) -> Self:
        """These nodes and the edges among them."""
        kept = as_nodes(names)
        return type(self)(
            tuple(node for node in self.nodes if node in kept),
            frozenset(filter(kept.issuperset, self.directed)),
            frozenset(filter(kept.issuperset, self.bidirected)),
        )

    def cut_into(self, names: Names) -> Self:
        """The graph under `do`: no arrowhead, of either kind of edge, points at these nodes."""
        cut = as_nodes(names)
        return replace(
            self,
            directed=frozenset(arrow for arrow in self.directed if arrow[1] not in cut),
            bidirected=frozenset(filter(cut.isdisjoint, self.bidirected)),
        )

    def cut_out_of(self, names: Names) -> Self:
        """The graph without the arrows that leave these nodes."""
        cut = as_nodes(names)
        return replace(self, directed=frozenset(a for a in self.directed if a[0] not in cut))

    @cached_property
    def _rank(self) -> dict[str, int]:
        return {node: rank for rank, node in enumerate(self.order if self.acyclic else self.nodes)}

    @cached_property
    def _parents(self) -> dict[str, Nodes]:
        return self._index((effect, cause) for cause, effect in self.directed)

    @cached_property
    def _children(self) -> dict[str, Nodes]:
        return self._index(self.directed)

    @cached_property
    def _siblings(self) -> dict[str, Nodes]:
        return self._index(pair for a, b in self.bidirected for pair in ((a, b), (b, a)))

    def _index(self, pairs: Iterable[tuple[str, str]]) -> dict[str, Nodes]:
        found: dict[str, list[str]] = {node: [] for node in self.nodes}
        for node, neighbour in pairs:
            found[node].append(neighbour)
        return {node: frozenset(neighbours) for node, neighbours in found.items()}


def _neighbours(index: Mapping[str, Nodes], names: Names) -> Nodes:
    if isinstance(names, str):
        return index[names]
    return Nodes().union(*(index[name] for name in names))
