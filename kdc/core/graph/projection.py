"""The latent projection: what a graph says of its visible variables."""

from functools import partial
from itertools import combinations, product

from kdc.core.graph.mixed import MixedGraph, Names, Nodes, as_nodes, reachable
from kdc.core.model.models import Model


def project(graph: MixedGraph, hidden: Names) -> MixedGraph:
    """Hide these nodes. A directed path through them becomes an arrow, and a fork a `<->`.

    >>> visible = project(MixedGraph.of("LXMY", directed=["LX", "LY", "XM", "MY"]), {"L", "M"})
    >>> visible == MixedGraph.of("XY", directed=["XY"], bidirected=["XY"])
    True
    """
    hidden = as_nodes(hidden)
    visible = [node for node in graph.nodes if node not in hidden]
    below = partial(surfacing, graph, hidden)
    directed = [(cause, effect) for cause in visible for effect in below(graph.children(cause))]
    roots = hidden - graph.children(hidden)
    forks = [pair for node in roots for pair in combinations(below(node), 2)]
    for first, second in graph.bidirected:
        forks += [(a, b) for a, b in product(below(first), below(second)) if a != b]
    return MixedGraph.of(visible, directed, forks)


def surfacing(graph: MixedGraph, hidden: Nodes, names: Names) -> Nodes:
    """The first visible nodes on the directed paths that start at these."""
    found = reachable(as_nodes(names), lambda node: graph.children(node) if node in hidden else ())
    return found - hidden


def full_graph(model: Model) -> MixedGraph:
    """The DAG of a model, with its latents."""
    arrows = [(parent, child) for child, parents in model.parents.items() for parent in parents]
    return MixedGraph.of(model.parents, arrows)


def visible_graph(model: Model) -> MixedGraph:
    return project(full_graph(model), model.latents)
