"""Graphs whose edges carry a mark at each end: CPDAGs, MAGs and PAGs.

An edge has one spelling, whichever way round it is given:

>>> print(PartialGraph.of("ABC", [("B", "<-o", "A"), ("C", "<->", "B")]))
A o-> B
B <-> C
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Self

MarkedEdge = tuple[str, str, str]
"""Source, marks, target."""


class Mark(Enum):
    """One end of an edge, with its symbols on the left and on the right."""

    TAIL = "--"
    CIRCLE = "oo"
    ARROWHEAD = "<>"


CPDAG_LEGEND = {
    "-->": "a causes b directly",
    "---": "one causes the other, and the independences do not say which",
}
PAG_LEGEND = {
    "-->": "a is a cause of b, perhaps an indirect or confounded one",
    "o->": "b is no cause of a; a causes b, or they share a hidden cause, or both",
    "<->": "neither causes the other; a hidden cause links them",
    "o-o": "either may cause the other, or they share a hidden cause",
    "--o": "a affects b, or which rows were recorded",
    "---": "both affect which rows were recorded",
}
_MIRROR = str.maketrans("<>", "><")


def spell(first: Mark, second: Mark) -> str:
    return f"{first.value[0]}-{second.value[1]}"


def canonical(source: str, marks: str, target: str) -> MarkedEdge:
    """The edge in a spelling of the legend; a symmetric one has its names in order."""
    mirrored = marks[::-1].translate(_MIRROR)
    if marks not in PAG_LEGEND or (mirrored == marks and target < source):
        return target, mirrored, source
    return source, marks, target


@dataclass(frozen=True)
class PartialGraph:
    """A tail says "is an ancestor", an arrowhead "is not", and a circle leaves it open."""

    nodes: tuple[str, ...]
    edges: frozenset[MarkedEdge]

    @classmethod
    def of(cls, nodes: Iterable[str], edges: Iterable[MarkedEdge]) -> Self:
        return cls(tuple(nodes), frozenset(canonical(*edge) for edge in edges))

    def __str__(self) -> str:
        return "\n".join(" ".join(edge) for edge in sorted(self.edges))
