"""How far a discovered graph is from the truth."""

from dataclasses import dataclass

from kdc.core.graph.mixed import MixedGraph
from kdc.discovery.result import Result


@dataclass(frozen=True)
class Score:
    shd: float
    """Missing, extra and reversed arrows count 1; a true arrow left undirected counts 1/2."""
    f1: float
    bidirected_errors: int
    bidirected_f1: float


def score(truth: MixedGraph, result: Result) -> Score:
    arrows = {(edge.source, edge.target) for edge in result.directed}
    open_pairs = {frozenset((edge.source, edge.target)) for edge in result.undirected}
    confounded = {frozenset((edge.source, edge.target)) for edge in result.bidirected}
    true_pairs = set(map(frozenset, truth.directed))
    credit = len(arrows & truth.directed) + len(open_pairs & true_pairs) / 2
    return Score(
        shd=len(true_pairs | open_pairs | set(map(frozenset, arrows))) - credit,
        f1=_f1(credit, len(arrows) + len(open_pairs) + len(true_pairs)),
        bidirected_errors=len(confounded ^ truth.bidirected),
        bidirected_f1=_f1(
            len(confounded & truth.bidirected), len(confounded) + len(truth.bidirected)
        ),
    )


def _f1(hits: float, found_and_true: int) -> float:
    return 2 * hits / found_and_true if found_and_true else 1.0
