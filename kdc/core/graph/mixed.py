"""Acyclic directed mixed graphs: arrows, and bidirected edges for hidden common causes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self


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
