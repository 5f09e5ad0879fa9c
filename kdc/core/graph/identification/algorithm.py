"""The complete algorithms ID and IDC, in Tian's form.

Q[S] is the law of S when everything else is set by intervention. The effect is a sum of products
of Q[district], and each of those is reached from a district of the whole graph by two moves:
summing out what is no ancestor of it, and splitting what is left into districts.

>>> bow = MixedGraph.of("XY", directed=["XY"], bidirected=["XY"])
>>> identify(bow, "Y", "X").inner
('Y',)
>>> identify(bow, "X", "Y") == probability(bow, "X")
True
"""

from collections.abc import Iterator
from math import prod

from kdc.core.errors import InputError
from kdc.core.graph.identification.algebra import probability, total
from kdc.core.graph.identification.formula import Formula, Sum
from kdc.core.graph.identification.hedge import Hedge
from kdc.core.graph.identification.rules import Rule
from kdc.core.graph.identification.shrinking import shrink
from kdc.core.graph.mixed import MixedGraph, Names, Nodes
from kdc.core.graph.projection import project
from kdc.core.graph.separation import relevant, separator


def identify(
    graph: MixedGraph, outcomes: Names, treatments: Names, given: Names = ()
) -> Formula | Hedge:
    """P(outcomes | do treatments, given) in terms of a positive observational law, or a hedge.

    If the formula has free variables that the query lacks, it holds for any values of them.
    """
    outcomes, treatments, given = map(graph.known, (outcomes, treatments, given))
    for name in sorted(outcomes & treatments | outcomes & given | treatments & given):
        raise InputError(f"{name!r} has two roles in the query.")
    given &= relevant(graph.cut_into(treatments), outcomes, treatments | given)
    treatments &= graph.cut_into(treatments).ancestors(outcomes | given)
    if (adjusted := _back_door(graph, outcomes, treatments, given)) is not None:
        return adjusted
    for node in graph.ordered(given):
        if Rule.EXCHANGE.applies(graph, outcomes, node, treatments, given - {node}):
            return identify(graph, outcomes, treatments | {node}, given - {node})
    graph = graph.subgraph(graph.ancestors(outcomes | given))
    if obstruction(graph, outcomes | given, treatments):
        return _small_hedge(graph, outcomes | given, treatments)
    graph = _fewest_variables(graph, outcomes | given, treatments)
    joint = _joint_effect(graph, outcomes | given, treatments)
    return joint / total(graph, outcomes, joint) if given else joint


def _back_door(
    graph: MixedGraph, outcomes: Nodes, treatments: Nodes, given: Nodes
) -> Formula | None:
    """The plainest formula, where it holds."""
    unaffected = Nodes(graph.nodes) - graph.descendants(treatments)
    if not given <= unaffected:
        return None
    blocking = separator(graph.cut_out_of(treatments), treatments, outcomes, unaffected, given)
    if blocking is None:
        return None
    within = probability(graph, outcomes, treatments | blocking)
    if not (strata := blocking - given):
        return within
    summand = within * probability(graph, strata, given)
    averaged = summand.mentioning(strata)
    return summand / averaged * Formula.of(Sum(strata, averaged))


def _needed(graph: MixedGraph, outcomes: Nodes, treatments: Nodes) -> MixedGraph:
    """The part of the graph that still matters to the outcomes once the treatments are set."""
    return graph.subgraph(graph.cut_into(treatments).ancestors(outcomes) - treatments)


def _descent(graph: MixedGraph, district: Nodes) -> Iterator[tuple[Nodes, Nodes]]:
    """Ever smaller pairs of an ancestral set and its part that is joined to the district.

    The last part is the district itself exactly when Q[district] is identifiable.
    """
    ancestral = graph.ancestors(district)
    while True:
        joined = graph.district(district, within=ancestral)
        yield ancestral, joined
        ancestral = graph.subgraph(joined).ancestors(district)
        if ancestral == joined:
            return


def obstruction(graph: MixedGraph, outcomes: Nodes, treatments: Nodes) -> Hedge | None:
    """A hedge for P(outcomes | do treatments), if there is one."""
    confounded = graph.district(treatments)
    for district in _needed(graph, outcomes, treatments).districts:
        if district <= confounded:
            *_, (_, joined) = _descent(graph, district)
            if joined != district:
                inner, treated = graph.ordered(district), graph.ordered(joined & treatments)
                return Hedge(graph.subgraph(joined), inner, treated)
    return None


def _small_hedge(graph: MixedGraph, outcomes: Nodes, treatments: Nodes) -> Hedge:
    """A hedge of a subgraph is one of the graph, and is easier to read."""

    def hedge(kept: Nodes) -> Hedge | None:
        return obstruction(graph.subgraph(kept | outcomes), outcomes, treatments & kept)

    smallest = hedge(shrink(graph.order, lambda kept: hedge(kept) is not None))
    assert smallest is not None
    return smallest


def _fewest_variables(graph: MixedGraph, outcomes: Nodes, treatments: Nodes) -> MixedGraph:
    """Hide every variable that identification can do without."""
    others = Nodes(graph.nodes) - outcomes - treatments

    def suffices(kept: Nodes) -> bool:
        return not obstruction(project(graph, others - kept), outcomes, treatments)

    return project(graph, others - shrink(graph.ordered(others), suffices))


def _joint_effect(graph: MixedGraph, outcomes: Nodes, treatments: Nodes) -> Formula:
    needed = _needed(graph, outcomes, treatments)
    kernels = (_kernel(graph, district) for district in needed.districts)
    return total(graph, Nodes(needed.nodes) - outcomes, prod(kernels, start=Formula()))


def _kernel(graph: MixedGraph, district: Nodes) -> Formula:
    """Q[district]."""
    scope = graph.ancestors(district)
    kernel = probability(graph, scope)
    for ancestral, joined in _descent(graph, district):
        marginal = total(graph, scope - ancestral, kernel)
        scope, kernel = joined, Formula()
        for node in reversed(graph.ordered(ancestral)):
            earlier = total(graph, node, marginal)
            if node in joined:
                kernel *= marginal / earlier
            marginal = earlier
    return kernel
