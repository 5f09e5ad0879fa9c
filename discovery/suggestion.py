"""Which intervention would settle the most open marks.

An intervention on a variable shows, of each of its edges, whether it is the cause and whether a
hidden cause is there too. What follows from that counts as well. In a chain the middle is best:

>>> chain = OpenGraph.of("ABCDE", [(a, "---", b) for a, b in ("AB", "BC", "CD", "DE")], "CPDAG")
>>> suggestions(chain, chain.skeleton.nodes).best.target
'C'
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import Any

from kdc.core.display import Displayed
from kdc.core.graph.mixed import Nodes
from kdc.core.graph.readings import OpenGraph, Reading
from kdc.core.text import tabulate
from kdc.discovery.storage import plain
from kdc.io.tables.spelling import listing

MOST_OUTCOMES = 128  # of one experiment that are followed up; beyond that only its own edges count
SHOWN = 10  # candidates in the text; the JSON has them all


@dataclass(frozen=True)
class Candidate:
    target: str
    settles: int
    """Open marks that it settles whatever comes out."""
    expected: float
    """And on average over the outcomes, if all are equally likely."""
    neighbours: tuple[str, ...]
    """The other ends of the open edges that it bears on directly."""
    repeat: bool
    """The data already hold an experiment on it, which was too weak or too small."""


@dataclass(frozen=True, repr=False)
class Suggestions(Displayed):
    candidates: tuple[Candidate, ...]
    """The best first."""
    open_marks: int
    open_edges: int
    notes: tuple[str, ...] = ()

    @property
    def best(self) -> Candidate | None:
        return self.candidates[0] if self.candidates else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "best": self.best and self.best.target,
            "open_marks": self.open_marks,
            "open_edges": self.open_edges,
            "suggestions": [plain(vars(each)) for each in self.candidates],
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        if not self.open_marks:
            return "No mark is open, so no experiment is needed to settle one."
        if not self.best:
            return f"None of these interventions settles any of the {self.open_marks} open marks."
        rows = [
            (e.target + " (again)" * e.repeat, e.settles, e.expected, listing(e.neighbours))
            for e in self.candidates[:SHOWN]
        ]
        table = tabulate(["target", "at least", "on average", "open edges to"], rows)
        share = f"{self.best.settles} of the {self.open_marks} open marks"
        return f"Intervene on {self.best.target}: that settles at least {share}.\n\n{table}"


def suggestions(
    graph: OpenGraph, among: Iterable[str], targeted: Collection[str] = ()
) -> Suggestions:
    """Ranked by the worst outcome, then the average one. Of equals, a new target comes first."""
    found = [_candidate(graph, node, node in targeted) for node in among]
    useful = [each for each in found if each.neighbours]
    useful.sort(key=lambda each: (-each.settles, -each.expected, each.repeat))
    return Suggestions(tuple(useful), _open_marks(graph, graph.open), len(graph.open))


def _candidate(graph: OpenGraph, node: str, repeat: bool) -> Candidate:
    pairs = [pair for pair in graph.pairs_at(node) if len(_answers(graph, pair, node)) > 1]
    outcomes = list(islice(_outcomes(graph, node, pairs), MOST_OUTCOMES + 1))
    if 0 < len(outcomes) <= MOST_OUTCOMES:
        counts = [_gain(graph, outcome) for outcome in outcomes]
    else:
        counts = [sum(_direct_gain(graph, pair, node) for pair in pairs)]
    neighbours = tuple(other for pair in pairs for other in pair - {node})
    return Candidate(node, min(counts), fmean(counts), neighbours, repeat)


def _answers(graph: OpenGraph, pair: Nodes, node: str) -> list[list[Reading]]:
    return _told_apart(graph.options[pair], node)


def _told_apart(readings: Iterable[Reading], node: str) -> list[list[Reading]]:
    """The readings, grouped by what an intervention on the node would show."""
    groups: dict[tuple[bool, bool], list[Reading]] = {}
    for each in readings:
        leaves = each.leaves(node)
        shown = each.confounded if leaves else each.joins
        groups.setdefault((leaves, shown), []).append(each)
    return list(groups.values())


def _outcomes(graph: OpenGraph, node: str, pairs: list[Nodes]) -> Iterator[OpenGraph]:
    """The graph after each way in which the experiment can come out."""
    pending = [graph]
    while pending:
        partial = pending.pop()
        answers = (_answers(partial, pair, node) for pair in pairs)
        if choice := next((each for each in answers if len(each) > 1), None):
            pending += filter(None, (partial.decide(*answer) for answer in choice))
        else:
            yield partial


def _marks(readings: Collection[Reading], pair: Nodes) -> int:
    return sum(len(_told_apart(readings, end)) > 1 for end in pair)


def _open_marks(graph: OpenGraph, pairs: Iterable[Nodes]) -> int:
    return sum(_marks(graph.options[pair], pair) for pair in pairs)


def _gain(before: OpenGraph, after: OpenGraph) -> int:
    changed = [pair for pair in before.open if after.options[pair] != before.options[pair]]
    return _open_marks(before, changed) - _open_marks(after, changed)


def _direct_gain(graph: OpenGraph, pair: Nodes, node: str) -> int:
    left = max(_marks(answer, pair) for answer in _answers(graph, pair, node))
    return _open_marks(graph, [pair]) - left
