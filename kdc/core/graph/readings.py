"""Graphs with open marks, as the mixed graphs that they may stand for.

Reading one edge may settle others, since a class of graphs allows no new collider:

>>> chain = OpenGraph.of("ABC", [("A", "---", "B"), ("B", "---", "C")], kind="CPDAG")
>>> sorted(chain.decide(Reading("A", "B")).certain.directed)
[('A', 'B'), ('B', 'C')]
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple, Self

from kdc.core.errors import unknown
from kdc.core.graph.equivalence.partial import PAG_LEGEND, MarkedEdge
from kdc.core.graph.mixed import MixedGraph, Nodes, reachable


class Reading(NamedTuple):
    """All that lies between two nodes."""

    source: str
    target: str
    causal: bool = True
    confounded: bool = False

    @classmethod
    def without_arrow(cls, pair: Iterable[str], confounded: bool = True) -> "Reading":
        first, second = sorted(pair)
        return cls(first, second, False, confounded)

    @property
    def pair(self) -> Nodes:
        return frozenset((self.source, self.target))

    @property
    def joins(self) -> bool:
        return self.causal or self.confounded

    def leaves(self, node: str) -> bool:
        return self.causal and self.source == node

    def __str__(self) -> str:
        kinds = ["->"] * self.causal + ["<->"] * self.confounded
        edges = " and ".join(f"{self.source} {kind} {self.target}" for kind in kinds)
        return edges or f"no edge between {self.source} and {self.target}"


Options = Mapping[Nodes, tuple[Reading, ...]]


@dataclass(frozen=True, eq=False)
class OpenGraph:
    """The readings that are left for each adjacent pair. A pair with only one is settled."""

    skeleton: MixedGraph
    """The adjacent pairs, as bidirected edges."""
    options: Options
    ancestral: bool = False
    """The readings are MAGs, in which an arrow may be indirect or confounded."""
    noncolliding: frozenset[tuple[str, str]] = frozenset()
    """Ends (far, near). Two at one node, from nodes not adjacent, are not both arrowheads."""

    @classmethod
    def of(
        cls,
        nodes: Iterable[str],
        edges: Iterable[MarkedEdge],
        kind: str | None = None,
        alternatives: Iterable[Reading] = (),
    ) -> Self:
        """From marks. They are those of an equivalence class if `kind` is "CPDAG" or "PAG"."""
        options: dict[Nodes, tuple[Reading, ...]] = {}
        for source, marks, target in sorted(edges):
            pair, readings = frozenset((source, target)), _readings(source, marks, target, kind)
            options[pair] = _joined(options[pair], readings) if pair in options else readings
        for reading in alternatives:
            options[reading.pair] = tuple(dict.fromkeys((*options.get(reading.pair, ()), reading)))
        ends = frozenset(
            (far, near)
            for (first, second), readings in options.items()
            for far, near in ((first, second), (second, first))
            if kind and all(reading.joins for reading in readings)
            if len({reading.leaves(near) for reading in readings}) > 1
        )
        graph = cls(MixedGraph.of(nodes, bidirected=options), options, kind == "PAG", ends)
        # Marks that break the rules of their class came from tests in conflict, and prove nothing.
        proper = not ends or all(graph._admits(each) for left in options.values() for each in left)
        return graph if proper else replace(graph, noncolliding=frozenset())

    @classmethod
    def settled(cls, graph: MixedGraph) -> Self:
        arrows = [(cause, "-->", effect) for cause, effect in graph.directed]
        return cls.of(graph.nodes, arrows + [(a, "<->", b) for a, b in graph.bidirected])

    @cached_property
    def open(self) -> list[Nodes]:
        return [pair for pair, readings in self.options.items() if len(readings) > 1]

    @cached_property
    def certain(self) -> MixedGraph:
        """The edges that every reading has."""
        return self._graph(
            first._replace(
                causal=all(each.leaves(first.source) for each in (first, *others)),
                confounded=all(each.confounded for each in (first, *others)),
            )
            for first, *others in self.options.values()
        )

    @cached_property
    def possible(self) -> MixedGraph:
        """The edges that any reading has. They may form cycles."""
        return self._graph(each for readings in self.options.values() for each in readings)

    @cached_property
    def widest(self) -> MixedGraph:
        """A graph whose separations hold under every reading, whatever hides behind a MAG."""
        if self.ancestral:
            return replace(self.possible, bidirected=self.skeleton.bidirected)
        return self.possible

    @cached_property
    def representative(self) -> MixedGraph:
        """A graph with the independences that all readings have: of a class, any one member.

        Edges point away from the nodes that a maximum cardinality search meets first, which makes
        no new collider.
        """
        partial: OpenGraph | None = self if self.noncolliding else None
        links = dict.fromkeys(self.skeleton.nodes, 0)
        while partial and links:
            del links[node := max(links, key=links.__getitem__)]
            for other in sorted(self.skeleton.siblings(node) & links.keys()):
                arrows = [each for each in self.options[Nodes((node, other))] if each.causal]
                links[other] += len(arrows) > 1
                if partial and arrows and (node, other) in self._in_class:
                    partial = partial.decide(max(arrows, key=lambda each: each.leaves(node)))
        return (partial or self).possible

    @cached_property
    def _in_class(self) -> frozenset[tuple[str, str]]:
        """Both ends of each edge whose readings are equivalent."""
        return self.noncolliding | {(near, far) for far, near in self.noncolliding}

    def pairs_at(self, node: str) -> Iterator[Nodes]:
        return (frozenset((node, other)) for other in sorted(self.skeleton.siblings(node)))

    def points_at(self, far: str, near: str) -> bool:
        """Whether every reading of their edge has an arrowhead at `near`, and no tail."""
        return all(e.joins and not e.leaves(near) for e in self.options[frozenset((far, near))])

    def decide(self, *kept: Reading) -> Self | None:
        """Keep only these readings of one pair, and draw the consequences; None if they clash."""
        options = {**self.options, kept[0].pair: kept}
        narrowed, pending = replace(self, options=options), [kept[0].pair]
        while pending:
            for pair in (pair for end in sorted(pending.pop()) for pair in self.pairs_at(end)):
                if len(options[pair]) == 1 and pair != kept[0].pair:
                    continue
                if not (left := tuple(filter(narrowed._admits, options[pair]))):
                    return None
                if left != options[pair]:
                    options[pair] = left
                    narrowed = replace(self, options=options)
                    pending.append(pair)
        return narrowed

    def _admits(self, reading: Reading) -> bool:
        source, target = reading.source, reading.target
        strict = self.ancestral and bool(self.noncolliding)
        for far, near in ((source, target), (target, source)):
            if reading.leaves(near) or not reading.joins:
                continue
            if (reading.causal or strict) and far in self._descendants(near):
                return False
            if (far, near) in self.noncolliding and any(
                (other, near) in self.noncolliding and self.points_at(other, near)
                for other in self.skeleton.siblings(near) - self.skeleton.siblings(far) - {far}
            ):
                return False
        return True

    @cached_property
    def _descendants(self) -> Callable[[str], Nodes]:
        """By the arrows that are certain. It looks only as far as it is asked to."""
        options, neighbours = self.options, self.skeleton.siblings

        @cache
        def children(node: str) -> list[str]:
            ends = ((other, options[Nodes((node, other))]) for other in neighbours(node))
            return [other for other, left in ends if all(each.leaves(node) for each in left)]

        return cache(lambda node: reachable([node], children))

    def _graph(self, readings: Iterable[Reading]) -> MixedGraph:
        edges = list(readings)
        arrows = [(each.source, each.target) for each in edges if each.causal]
        return MixedGraph.of(self.skeleton.nodes, arrows, (e.pair for e in edges if e.confounded))


def _readings(source: str, marks: str, target: str, kind: str | None) -> tuple[Reading, ...]:
    if marks not in PAG_LEGEND:
        raise unknown("marks", marks, PAG_LEGEND)
    forward, backward = Reading(source, target), Reading(target, source)
    hidden = Reading.without_arrow((source, target))
    fixed = {"-->": (forward,), "<->": (hidden,), "o->": (forward, hidden)}
    if marks == "---" and kind != "PAG":
        return forward, backward
    return fixed.get(marks, (forward, backward, hidden))


def _joined(first: tuple[Reading, ...], second: tuple[Reading, ...]) -> tuple[Reading, ...]:
    """The readings of a pair that has two edges, one of which is bidirected."""
    arrows = [each._replace(confounded=True) for each in (*first, *second) if each.causal]
    return tuple(dict.fromkeys(arrows)) or first
