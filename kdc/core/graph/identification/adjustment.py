"""Sets Z with P(y | do x) = sum over z of P(y | x, z) P(z).

The empty set means that no adjustment is needed, and None that none is possible:

>>> minimal_adjustment(MixedGraph.of("XY", directed=["XY"]), "X", "Y")
frozenset()
>>> print(minimal_adjustment(MixedGraph.of("XY", directed=["XY"], bidirected=["XY"]), "X", "Y"))
None
"""

from collections.abc import Iterator
from dataclasses import replace

from kdc.core.graph.mixed import MixedGraph, Names, Nodes, as_nodes, reachable
from kdc.core.graph.separation import connected, separated, separators


def adjusts(graph: MixedGraph, treatments: Names, outcomes: Names, covariates: Names) -> bool:
    """The adjustment criterion of Shpitser, VanderWeele and Robins, which is complete."""
    treatments, outcomes, covariates = map(as_nodes, (treatments, outcomes, covariates))
    back_doors, allowed = _back_doors(graph, treatments, outcomes)
    return covariates <= allowed and separated(back_doors, treatments, outcomes, covariates)


def minimal_adjustments(graph: MixedGraph, treatments: Names, outcomes: Names) -> Iterator[Nodes]:
    """Every valid set from which nothing can be left out. There may be exponentially many."""
    treatments, outcomes = as_nodes(treatments), as_nodes(outcomes)
    back_doors, allowed = _back_doors(graph, treatments, outcomes)
    return separators(back_doors, treatments, outcomes, among=allowed)


def minimal_adjustment(graph: MixedGraph, treatments: Names, outcomes: Names) -> Nodes | None:
    return next(minimal_adjustments(graph, treatments, outcomes), None)


def optimal_adjustment(graph: MixedGraph, treatment: str, outcome: str) -> Nodes | None:
    """Runge's O-set: it explains the most of the outcome, and the least of the treatment.

    Without hidden causes it is the other parents of the outcome and the mediators, and no valid
    set gives a smaller asymptotic variance. With them, a set that is best for every law may not
    exist.

    >>> graph = MixedGraph.of("IWXY", directed=["IX", "XY", "WY"])
    >>> optimal_adjustment(graph, "X", "Y")
    frozenset({'W'})
    """
    _, allowed = _back_doors(graph, as_nodes(treatment), as_nodes(outcome))
    affected = mediators(graph, treatment, outcome) | {outcome}
    ancestral = graph.ancestors({treatment, outcome}) & allowed
    colliders = allowed - connected(graph, treatment, ancestral)
    joined = reachable(affected, lambda node: graph.siblings(node) & colliders)
    covariates = (joined | graph.parents(joined)) & allowed
    return covariates if adjusts(graph, treatment, outcome, covariates) else None


def mediators(graph: MixedGraph, treatments: Names, outcomes: Names) -> Nodes:
    """The nodes after the start of a directed path from a treatment to an outcome."""
    treatments = as_nodes(treatments)
    leading = graph.cut_into(treatments).ancestors(outcomes)
    return leading & graph.descendants(treatments) - treatments


def _back_doors(graph: MixedGraph, treatments: Nodes, outcomes: Nodes) -> tuple[MixedGraph, Nodes]:
    """The graph without the first arrow of any causal path, and the nodes that may be used."""
    causal = mediators(graph, treatments, outcomes)
    first_arrows = {(x, child) for x in treatments for child in graph.children(x) & causal}
    forbidden = graph.cut_into(treatments).descendants(causal) | treatments | outcomes
    return replace(graph, directed=graph.directed - first_arrows), Nodes(graph.nodes) - forbidden
