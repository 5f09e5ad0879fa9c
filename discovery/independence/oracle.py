"""The test that is never wrong, because it reads the true graph.

>>> oracle = Oracle(MixedGraph.of("ABC", directed=["AB", "BC"]), "ABC")
>>> oracle(0, 2).p_value, oracle(0, 2, given=[1]).p_value, oracle.count
(0.0, 1.0, 2)
"""

from collections.abc import Sequence

from kdc.core.graph.mixed import MixedGraph, Names
from kdc.core.graph.separation import separated
from kdc.discovery.independence.interface import IndependenceTest, Outcome, Question

INDEPENDENT, DEPENDENT = Outcome(1.0, 0.0), Outcome(0.0, 1.0)


class Oracle(IndependenceTest):
    """m-separation among the `observed` nodes, with the `selected` ones always given."""

    name = "oracle"

    def __init__(self, graph: MixedGraph, observed: Sequence[str], selected: Names = ()) -> None:
        super().__init__()
        self._graph, self._names, self._selected = graph, observed, graph.known(selected)

    def affords(self, variables: Sequence[int]) -> bool:
        return True

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        names, selected = self._names, self._selected
        return [
            INDEPENDENT
            if separated(self._graph, names[a], names[b], selected | {names[c] for c in given})
            else DEPENDENT
            for a, b, given in questions
        ]
