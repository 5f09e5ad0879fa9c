"""From a skeleton to its marks: the knowledge first, then the colliders, then the rules."""

from collections.abc import Sequence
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
from kdc.discovery.constraint.search import Finding, Given, Search, subsets

KNOWLEDGE = "the knowledge"
HURRIED_PATHS = 200_000  # paths of two edges that are still oriented once time is up: a second
STRAY_CHANGES = 0.2  # a regime that changes more of the distant variables has no single target
SMALLEST_P = 1e-300  # keeps the logarithm finite


class Colliders:
    """Whether a node is a collider between two separated nodes.

    The test that separated them is repeated with each of their common neighbours put in or taken
    out. The best p-value without the node is then set against the best with it.
    """

    def __init__(self, search: Search) -> None:
        self._search = search
        self._support: dict[Triple, float] = {}

    def __call__(self, a: int, middle: int, b: int) -> bool | None:
        triple = min(a, b), middle, max(a, b)
        if triple not in self._support:
            self.weigh([triple])
        return self._support[triple] > 0 if self._support[triple] else None

    def weigh(self, triples: Sequence[Triple]) -> list[Triple]:
        """Those on which the tests give a verdict, the clearest first."""
        search = self._search
        self._support |= dict.fromkeys(triples, 0.0)
        variations = {
            (a, middle, b): self._variations(a, middle, b)
            for a, middle, b in triples
            if (a, b) in search.separators and middle in search.variables
        }
        questions = [(a, b, given) for (a, _, b), sets in variations.items() for given in sets]
        outcomes = iter(search.ask(questions, "Finding colliders"))
        for (a, middle, b), sets in variations.items():
            findings = [search.separators[a, b], *map(Finding, sets, outcomes)]
            self._support[a, middle, b] = self._weight(middle, findings)
        return sorted(filter(self._support.get, triples), key=lambda at: -abs(self._support[at]))

    def denies(self, triple: Triple) -> bool:
        """Whether tests that have already been made speak against the collider."""
        return self._support.get(triple, 0.0) < 0

    def doubt(self, triple: Triple) -> None:
        self._support[triple] = 0.0

    def _variations(self, a: int, middle: int, b: int) -> list[Given]:
        search = self._search
        separator = set(search.separators[a, b].given)
        if search.thrifty and b in search.variables:
            # A pair that is separated without the middle is known to be dependent given it.
            return [tuple(separator - {middle})] if middle in separator else []
        others = search.neighbours[a] & search.neighbours[b] - {middle}
        nearby = [separator ^ {other} for other in sorted(others) if other in search.variables]
        return [*map(tuple, nearby), *(tuple(given ^ {middle}) for given in [separator, *nearby])]

    def _weight(self, middle: int, findings: list[Finding]) -> float:
        """Positive for a collider, negative against, and 0 if the tests cannot tell."""
        best: dict[bool, float] = {}
        for given, outcome, _ in findings:
            if outcome.testable:
                best[middle in given] = max(best.get(middle in given, SMALLEST_P), outcome.p_value)
        if len(best) == 1:  # the separator decides alone, and faintly
            return -best[True] if True in best else best[False]
        return 0.0 if min(best.values()) > self._search.alpha else log(best[False] / best[True])


class Marking:
    """The marks of a search's skeleton, while they are being settled."""

    def __init__(self, search: Search) -> None:
        """Start from the knowledge and the colliders."""
        self.search, self.colliding = search, Colliders(search)
        self.graph = Orientation(
            search.names,
            search.edges(),
            lambda a, b: bool(search.confoundable[a, b]),
            [(a, b) for a, b in np.argwhere(search.constraints.precedes).tolist()],
        )
        self._obey_knowledge()
        paths = sum(len(near) ** 2 for near in search.neighbours)
        self._in_reach = paths <= HURRIED_PATHS or not search.budget.exhausted
        if self._in_reach:
            self._follow_targets()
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

    def _follow_targets(self) -> None:
        """Whatever changes under a regime with one target descends from that target.

        That trusts the declared target, so most variables that are not beside it must stay put.
        """
        graph, search = self.graph, self.search
        for context in search.contexts:
            targets = np.flatnonzero(search.required[context]).tolist()
            if len(targets) == 1 and search.hidden_causes:
                changed, beside = set(graph.mark[context]), set(graph.mark[targets[0]])
                distant = set(search.variables) - beside - set(targets)
                if len(changed & distant) <= STRAY_CHANGES * len(distant):
                    for node in sorted(changed & beside):
                        graph.arrow(targets[0], node, f"the regime {search.names[context]}")

    def _find_colliders(self) -> None:
        graph, search = self.graph, self.search
        triples = [
            (a, middle, b)
            for a, middle, b in graph.unshielded()
            if a in search.variables and CIRCLE in (graph.mark[a][middle], graph.mark[b][middle])
        ]
        self._separate_excluded({(a, b) for a, _, b in triples if not search.possible[a, b]})
        for triple in self.colliding.weigh(triples):
            a, middle, b = triple
            if self.colliding(*triple):
                if not graph.collide(*triple, f"the collider {graph.path(*triple)}"):
                    self.colliding.doubt(triple)
            elif b in search.contexts:  # a change that passes through outranks fainter colliders
                graph.arrow(middle, a, f"the lack of a collider on {graph.path(b, middle, a)}")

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
            inward = graph.mark[a][middle] is graph.mark[b][middle] is ARROWHEAD
            if inward and self.colliding.denies(triple):
                text = f"Both edges of {graph.path(*triple)} point inward, but its tests deny that."
                graph.conflicts[text] = None
