"""From a skeleton to its marks: the knowledge first, then the colliders, then the rules."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise
from math import log

import numpy as np

from kdc.core.graph.equivalence.orientation import (
    ARROWHEAD,
    CIRCLE,
    TAIL,
    Orientation,
    Pair,
    Triple,
)
from kdc.core.graph.equivalence.rules import MEEK, ZHANG, close
from kdc.discovery.constraint.adjacency import separating_pools
from kdc.discovery.constraint.search import Search, subsets

KNOWLEDGE = "the knowledge"
HURRIED_PATHS = 200_000  # paths of two edges that are still oriented once time is up: a second
SMALLEST_P = 1e-300  # keeps the logarithm finite


class Colliders:
    """Whether a node is a collider between two separated nodes, from the test that separated
    them, taken once with that node given and once without."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._support: dict[Triple, float] = {}

    def __call__(self, a: int, middle: int, b: int) -> bool | None:
        triple = min(a, b), middle, max(a, b)
        if triple not in self._support:
            self.weigh([triple])
        return self._support[triple] > 0 if self._support[triple] else None

    def weigh(self, triples: Iterable[Triple]) -> list[Triple]:
        """The colliders among these, the best supported first."""
        search, triples = self._search, list(triples)
        self._support |= dict.fromkeys(triples, 0.0)
        separated = [
            (a, middle, b)
            for a, middle, b in triples
            if (a, b) in search.separators and middle in search.variables
        ]
        questions = []
        for a, middle, b in separated:
            given = search.separators[a, b].given
            other = (
                [node for node in given if node != middle] if middle in given else [*given, middle]
            )
            questions.append((a, b, tuple(other)))
        for (a, middle, b), toggled in zip(
            separated, search.ask(questions, "Finding colliders"), strict=True
        ):
            given, outcome, _ = search.separators[a, b]
            # Without a second answer, the separating set decides alone, and faintly.
            second = max(toggled.p_value, SMALLEST_P) if toggled.testable else search.alpha
            support = log(outcome.p_value / second)
            if search.independent(toggled) and abs(support) < AMBIGUOUS:
                support = 0.0
            self._support[a, middle, b] = -support if middle in given else support
        colliders = [triple for triple in triples if self._support[triple] > 0]
        return sorted(colliders, key=lambda triple: -self._support[triple])

    def denies(self, triple: Triple) -> bool:
        """Whether a test that has already been made speaks against the collider."""
        return self._support.get(triple, 0.0) < 0

    def doubt(self, triple: Triple) -> None:
        self._support[triple] = 0.0


AMBIGUOUS = 0.0


class Marking:
    """The marks of a search's skeleton, while they are being settled."""

    def __init__(self, search: Search) -> None:
        """Start from the knowledge and the colliders."""
        self.search, self.colliding = search, Colliders(search)
        self.graph = Orientation(
            search.names,
            search.edges(),
            lambda a, b: bool(search.confoundable[a, b]),
            np.argwhere(search.constraints.precedes).tolist(),
        )
        self._obey_knowledge()
        paths = sum(len(near) ** 2 for near in search.neighbours)
        self._in_reach = paths <= HURRIED_PATHS or not search.budget.exhausted
        if self._in_reach:
            self._find_colliders()

    def spread(self) -> None:
        if self._in_reach:
            close(self.graph, self.colliding, ZHANG if self.search.hidden_causes else MEEK)

    def finish(self) -> Orientation:
        self.spread()
        self._break_cycles()
        if self._in_reach:
            self._list_unfounded_colliders()
        return self.graph

    def _obey_knowledge(self) -> None:
        graph, known = self.graph, self.search.constraints
        # Required arrows and tiers agree with each other, so only a forbidden arrow can fail.
        for a, b in sorted(
            ((a, b) for a, b in graph.ends() if not known.allowed[b, a]),
            key=lambda pair: (not known.required[pair], not known.precedes[pair]),
        ):
            if b not in graph.mark[a] or graph.mark[a][b] is ARROWHEAD:
                continue
            if known.required[a, b] or not graph.confoundable(a, b):
                at_a = TAIL
            else:
                at_a = CIRCLE if known.allowed[a, b] else ARROWHEAD
            if not graph.settle(a, at_a, ARROWHEAD, b, KNOWLEDGE):
                graph.drop(a, b)

    def _find_colliders(self) -> None:
        graph, search = self.graph, self.search
        triples = [
            (a, middle, b)
            for a, middle, b in graph.unshielded()
            if a in search.variables and CIRCLE in (graph.mark[a][middle], graph.mark[b][middle])
        ]
        self._separate_excluded({(a, b) for a, _, b in triples if not search.possible[a, b]})
        for triple in self.colliding.weigh(triples):
            if not graph.collide(*triple, f"the collider {graph.path(*triple)}"):
                self.colliding.doubt(triple)

    def _separate_excluded(self, pairs: set[Pair]) -> None:
        """The knowledge parted these pairs without a test, and now their separators are needed."""
        candidates = {
            pair: chain.from_iterable(map(subsets, separating_pools(self.search, *pair)))
            for pair in sorted(pairs - self.search.separators.keys())
        }
        self.search.separate(candidates, "Finding colliders")

    def _break_cycles(self) -> None:
        """Edges such as o-> cannot all be arrows if they go round, so one of them gives way."""
        graph = self.graph
        while True:
            pointing = {
                node: [other for other in graph.into(node) if graph.may_lead(other, node)]
                for node in range(len(graph.names))
            }
            try:
                return TopologicalSorter(pointing).prepare()
            except CycleError as error:
                cycle = error.args[1]
            graph.conflicts[f"The arrowheads on {graph.path(*cycle)} go round in a cycle."] = None
            a, b = next(
                (a, b)
                for a, b in pairwise(cycle)
                if graph.mark[b][a] is CIRCLE and not graph.is_ancestor(a, b)
            )
            graph.arrowhead(b, a, "a cycle of arrowheads")

    def _list_unfounded_colliders(self) -> None:
        graph = self.graph
        for triple in graph.unshielded():
            a, middle, b = triple
            if graph.mark[a][middle] is graph.mark[b][
                middle
            ] is ARROWHEAD and self.colliding.denies(triple):
                path = graph.path(*triple)
                graph.conflicts[f"Both edges of {path} point inward, but its tests deny that."] = (
                    None
                )
