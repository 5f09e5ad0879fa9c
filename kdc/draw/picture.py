"""What a picture of a causal graph shows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from kdc.core.graph.mixed import MixedGraph

Style = Literal["plain", "doubtful", "wrong", "missed"]


@dataclass(frozen=True)
class Link:
    source: str
    target: str
    marks: str = "-->"
    """As in "o->": the mark at the source, a dash, and the mark at the target."""
    weight: float | None = None
    """From 0 to 1, shown as the width of the line."""
    style: Style = "plain"

    @property
    def bidirected(self) -> bool:
        return self.marks == "<->"

    @property
    def track(self) -> tuple[frozenset[str], bool]:
        """Links with the same track take the same route, whichever way they point."""
        return frozenset((self.source, self.target)), self.bidirected


@dataclass(frozen=True)
class Picture:
    nodes: tuple[str, ...]
    links: tuple[Link, ...] = ()
    hidden: frozenset[str] = frozenset()
    targeted: frozenset[str] = frozenset()

    @classmethod
    def of(cls, graph: MixedGraph, hidden: Iterable[str] = ()) -> Self:
        arrows = [Link(cause, effect) for cause, effect in sorted(graph.directed)]
        arcs = [Link(a, b, "<->") for a, b in sorted(map(sorted, graph.bidirected))]
        return cls(graph.nodes, (*arrows, *arcs), frozenset(hidden))
