"""One graph out of those that a result allows, with a named latent for each hidden cause."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, count

from kdc.core.graph.mixed import MixedGraph
from kdc.core.graph.readings import OpenGraph, Reading
from kdc.discovery.readings import open_graph
from kdc.discovery.result import Result


@dataclass(frozen=True)
class Outline:
    graph: MixedGraph
    latents: Mapping[str, tuple[str, ...]]
    """The children of each. They give exactly the graph's bidirected edges."""
    guesses: tuple[str, ...]
    """For each open edge, the reading that was taken and those that were not."""


def outline_of(result: Result) -> Outline:
    start = known = open_graph(result)
    drawn = result.graph
    for pair in start.open:
        readings = sorted(known.options[pair], key=lambda each: not _is_drawn(each, drawn))
        known = next(filter(None, map(known.decide, readings)), None) or _forced(known, readings)
    guesses = tuple(
        f"{known.options[pair][0]}, rather than "
        + " or ".join(str(each) for each in start.options[pair] if each not in known.options[pair])
        for pair in start.open
    )
    return Outline(known.certain, _latents(known.certain, result), guesses)


def _is_drawn(reading: Reading, graph: MixedGraph) -> bool:
    """Whether it is the reading that the result lists, and not an alternative to that."""
    arrows = {(reading.source, reading.target), (reading.target, reading.source)} & graph.directed
    wanted = {(reading.source, reading.target)} if reading.causal else set()
    return arrows == wanted and reading.confounded == (reading.pair in graph.bidirected)


def _forced(known: OpenGraph, readings: list[Reading]) -> OpenGraph:
    """Where tests contradicted each other, no reading is free of new colliders. Avoid cycles."""
    below = known.certain.descendants
    kept = next(
        (each for each in readings if not each.causal or each.source not in below(each.target)),
        Reading(readings[0].target, readings[0].source, confounded=readings[0].confounded),
    )
    options = {**known.options, kept.pair: (kept,)}
    return OpenGraph(known.skeleton, options, known.ancestral, known.noncolliding)


def _latents(graph: MixedGraph, result: Result) -> dict[str, tuple[str, ...]]:
    broods, covered = [], set[frozenset[str]]()
    for latent in result.latents:
        pairs = set(map(frozenset, combinations(latent.children, 2)))
        if pairs <= graph.bidirected and pairs - covered:
            broods.append(graph.ordered(latent.children))
            covered |= pairs
    broods += sorted(map(graph.ordered, graph.bidirected - covered))
    names = (name for number in count(1) if (name := f"L{number}") not in graph.nodes)
    return dict(zip(names, broods, strict=False))
