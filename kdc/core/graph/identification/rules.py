"""The three rules of the do-calculus. Each rewrites P(outcomes | do fixed, given, ...).

In the front-door graph, doing X is like seeing it for M, but not for Y:

>>> graph = MixedGraph.of("XMY", directed=["XM", "MY"], bidirected=["XY"])
>>> Rule.EXCHANGE.applies(graph, "M", moved="X"), Rule.EXCHANGE.applies(graph, "Y", moved="X")
(True, False)
"""

from collections.abc import Iterator
from enum import IntEnum
from itertools import permutations
from typing import NamedTuple

from kdc.core.graph.mixed import MixedGraph, Names, Nodes, as_nodes
from kdc.core.graph.separation import separated


class Rule(IntEnum):
    IGNORE_OBSERVATION = 1
    """P(y | do x, z, w) = P(y | do x, w)"""
    EXCHANGE = 2
    """P(y | do x, do z, w) = P(y | do x, z, w)"""
    IGNORE_ACTION = 3
    """P(y | do x, do z, w) = P(y | do x, w)"""

    def applies(
        self, graph: MixedGraph, outcomes: Names, moved: Names, fixed: Names = (), given: Names = ()
    ) -> bool:
        """Whether the graph licenses the rule, with y outcomes, z moved, x fixed and w given."""
        moved, fixed, given = as_nodes(moved), as_nodes(fixed), as_nodes(given)
        graph = graph.cut_into(fixed)
        if self is Rule.EXCHANGE:
            graph = graph.cut_out_of(moved)
        elif self is Rule.IGNORE_ACTION:
            graph = graph.cut_into(moved - graph.ancestors(given))
        return separated(graph, outcomes, moved, fixed | given)


class Application(NamedTuple):
    rule: Rule
    outcomes: Nodes
    fixed: Nodes
    moved: Nodes
    given: Nodes


def applications(graph: MixedGraph) -> Iterator[Application]:
    """Each licensed use of a rule with at most one variable in each role, the simplest first."""
    for fixing, seeing in ((0, 0), (0, 1), (1, 0), (1, 1)):
        for outcome, moved, *rest in permutations(graph.nodes, 2 + fixing + seeing):
            fixed, given = Nodes(rest[:fixing]), Nodes(rest[fixing:])
            for rule in Rule:
                if rule.applies(graph, outcome, moved, fixed, given):
                    yield Application(rule, as_nodes(outcome), fixed, as_nodes(moved), given)
