"""The skeleton by removing one variable at a time (Mokhtarian, Akbari and others).

A variable is removable if the graph of the others is the same with it unobserved. One with a small
Markov boundary always is, so every test stays inside a small boundary.
"""

from abc import ABC, abstractmethod
from itertools import combinations

from kdc.core.graph.equivalence.orientation import Pair
from kdc.discovery.constraint.boundaries import find_boundaries
from kdc.discovery.constraint.search import Search, ordered

STEP = "Removing variables one at a time"


class Elimination(ABC):
    """`boundaries` are those among the variables that remain."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.boundaries = find_boundaries(search)
        self.certain: set[Pair] = {pair for pair in search.edges() if search.required[pair]}
        """Edges that need no further test."""

    @classmethod
    def find_skeleton(cls, search: Search) -> None:
        state = cls(search)
        remaining, stuck = set(search.variables), set[int]()
        while remaining and not search.budget.spent(
            STEP, 1 - len(remaining) / len(search.variables)
        ):
            # Contradictory tests can leave nothing removable. The smallest boundary then goes.
            node = min(remaining - stuck or remaining, key=state._priority)
            if node in stuck or state.removable(node):
                state.settle_neighbours(node)
                remaining.remove(node)
                stuck -= state.boundaries[node]
                state._remove(node)
            else:
                stuck.add(node)

    @abstractmethod
    def removable(self, node: int) -> bool: ...

    @abstractmethod
    def separate_neighbours(self, node: int, doubtful: list[int]) -> None:
        """Part the node from those of the doubtful that are in its boundary without an edge."""

    def settle_neighbours(self, node: int) -> list[int]:
        """The node's neighbours among the variables that remain."""
        near = self.search.neighbours[node]
        inside = sorted(self.boundaries[node] & near)
        self.separate_neighbours(node, [n for n in inside if ordered(node, n) not in self.certain])
        kept = [other for other in inside if other in near]
        self.certain.update(ordered(node, other) for other in kept)
        return kept

    def by_chance(self, a: int, b: int) -> bool:
        """Whether the two may be in each other's boundary by a fluke."""
        finding = self.search.weakest.get(ordered(a, b))
        return finding is None or finding.outcome.p_value > self.search.alpha**2

    def _priority(self, node: int) -> tuple[int, int]:
        return len(self.boundaries[node]), node

    def _remove(self, node: int) -> None:
        """Two variables that shared a boundary only through the node now leave each other's."""
        boundaries = self.boundaries
        for member in boundaries[node]:
            boundaries[member].remove(node)
        questions = [
            (a, b, tuple(min(boundaries[a], boundaries[b], key=len) - {a, b}))
            for a, b in combinations(sorted(boundaries[node]), 2)
            if b in boundaries[a] and (a, b) not in self.certain
        ]
        for (a, b, _), outcome in zip(questions, self.search.weigh(questions, STEP), strict=True):
            if self.search.independent(outcome):
                boundaries[a].remove(b)
                boundaries[b].remove(a)
