"""Mediators that carry the whole effect, and that no hidden cause touches.

>>> front_door(MixedGraph.of("XMY", directed=["XM", "MY"], bidirected=["XY"]), "X", "Y")
FrontDoor(mediators=('M',), covariates=())
"""

from dataclasses import dataclass

from kdc.core.graph.identification.shrinking import shrink
from kdc.core.graph.mixed import MixedGraph, Names, Nodes, as_nodes
from kdc.core.graph.separation import connected


@dataclass(frozen=True)
class FrontDoor:
    """Pearl's criterion holds for the mediators within each stratum of the covariates."""

    mediators: tuple[str, ...]
    covariates: tuple[str, ...] = ()


def front_door(graph: MixedGraph, treatments: Names, outcomes: Names) -> FrontDoor | None:
    """A front door, found whenever one exists without covariates or with all earlier causes."""
    treatments, outcomes = as_nodes(treatments), as_nodes(outcomes)
    causes = graph.ancestors(outcomes) - treatments - outcomes

    def door(candidates: Nodes, covariates: Nodes) -> Nodes:
        return _widest(graph, treatments, outcomes, candidates - covariates, covariates)

    for earlier in (Nodes(), causes - graph.descendants(treatments)):
        if door(causes, earlier):
            covariates = shrink(graph.ordered(earlier), lambda kept: bool(door(causes, kept)))
            break
    else:
        return None
    widest = graph.ordered(door(causes, covariates))
    mediators = door(shrink(widest, lambda kept: bool(door(kept, covariates))), covariates)
    unaffected = mediators - graph.descendants(treatments)  # these serve as well held fixed
    if not (mediators := mediators - unaffected):
        return None
    return FrontDoor(graph.ordered(mediators), graph.ordered(covariates | unaffected))


def _widest(
    graph: MixedGraph, treatments: Nodes, outcomes: Nodes, candidates: Nodes, covariates: Nodes
) -> Nodes:
    """The largest front-door set among the candidates, which is empty if there is none."""
    door = candidates - connected(graph.cut_out_of(treatments), treatments, covariates)
    while leaking := door & connected(graph.cut_out_of(door), outcomes, treatments | covariates):
        door -= leaking
    bypassed = graph.cut_out_of(door).descendants(treatments) & outcomes
    return Nodes() if bypassed else door
