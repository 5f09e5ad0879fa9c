"""The marks that a result leaves open."""

from collections.abc import Iterator

from kdc.core.errors import InputError
from kdc.core.graph.readings import OpenGraph, Reading
from kdc.discovery.result import Edge, Result


def open_graph(result: Result) -> OpenGraph:
    """Undirected edges, circles, alternatives and untested pairs, as the readings they allow."""
    edges = [(edge.source, marks, edge.target) for edge, marks in result.edges()]
    for source, _, target in edges:
        if source == target:
            raise InputError(f"The result has an edge from {source} to itself.")
    # Methods say when they give a class of graphs. The circles of the others stand edge by edge.
    foreign = "method" not in result.settings and any("o" in marks for _, marks, _ in edges)
    kind = "PAG" if foreign else result.details.get("graph")
    others = [reading for edge, _ in result.edges() for reading in _alternatives(edge)]
    for edge in result.absent:
        if edge.evidence.get("untestable"):
            pair = edge.source, edge.target
            others += [*_plain(pair), Reading.without_arrow(pair, confounded=False)]
    return OpenGraph.of(result.nodes, edges, kind if kind in ("CPDAG", "PAG") else None, others)


def _alternatives(edge: Edge) -> Iterator[Reading]:
    """Those that the text spells. Text that spells none leaves the pair wholly open."""
    if not edge.alternative:
        return
    pair = edge.source, edge.target
    spelled = {"no edge": Reading.without_arrow(pair, confounded=False)}
    for a, b in (pair, pair[::-1]):
        spelled[f"{a} <-> {b}"] = Reading.without_arrow(pair)
        spelled |= {str(each): each for each in (Reading(a, b), Reading(a, b, confounded=True))}
    text = str(edge.alternative).replace(" --> ", " -> ")
    for part in [text] if text in spelled else text.split(" or "):
        yield from [spelled[part]] if part in spelled else _plain(pair)


def _plain(pair: tuple[str, str]) -> list[Reading]:
    return [Reading(*pair), Reading(*pair[::-1]), Reading.without_arrow(pair)]
