"""From a fitted graph to a result that claims only the directions for which there is evidence."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from kdc.core.graph.equivalence.orientation import ARROWHEAD, Orientation
from kdc.core.graph.equivalence.rules import MEEK, close
from kdc.core.graph.mixed import reachable
from kdc.core.knowledge import Constraints
from kdc.discovery.result import Edge, Result

Pair = tuple[int, int]
Parents = Mapping[int, Collection[int]]

DECISIVE = 6.0  # nats by which a direction must win; normal noise gives that to under 1 pair in 100
FORM = "the form of the mechanism and the shape of the noise"


@dataclass(frozen=True)
class Link:
    """The evidence for one edge."""

    strength: float | None = None
    p_value: float | None = None
    margin: float = 0.0
    """For an arrow: the nats by which it fits better than its reverse."""
    misfit: bool = False
    """For an arrow: the noise depends on the cause, so the margin proves nothing."""
    contested: bool = False
    """For an arrow: its reverse is less likely, but no test rejects it."""
    identified: bool = False
    """The pair is not linear and normal, so the fitted edge is worth giving even if undecided."""
    coefficient: float | None = None
    reason: str = ""
    """For a hidden cause: why it is thought to be there."""
    alternative: str | None = None

    @property
    def decided(self) -> bool:
        return self.margin > DECISIVE and not (self.misfit or self.contested)


def shared_causes(parents: Parents, cause: int, effect: int) -> list[int]:
    """What to hold fixed when weighing an arrow: both ends' parents, but none that it affects."""
    others = {*parents[cause], *parents[effect]}
    return sorted(each for each in others if cause not in reachable([each], parents.__getitem__))


def arrows_of(parents: Parents) -> list[Pair]:
    return sorted((cause, effect) for effect, causes in parents.items() for cause in causes)


@dataclass(frozen=True)
class Verdict:
    """An acyclic graph that obeys the knowledge, with the evidence for each edge."""

    names: Sequence[str]
    known: Constraints
    arrows: Mapping[Pair, Link]
    arcs: Mapping[Pair, Link] = field(default_factory=dict)
    """The pairs with a hidden common cause."""
    colliders: bool = True
    """The graph is the sparsest that fits, so its colliders are evidence."""
    hidden: bool = False
    """The method allows for hidden causes, so an edge may stand for one."""

    def result(self) -> Result:
        graph = self.oriented()
        directed, undirected = [], []
        for (cause, effect), link in sorted(self.arrows.items()):
            if graph.mark[cause][effect] is ARROWHEAD:
                directed.append(self._arrow(graph, cause, effect, link))
            elif link.identified:
                directed.append(self._leaning(cause, effect, link))
            else:
                undirected.append(self._open_edge(min(cause, effect), max(cause, effect), link))
        bidirected = [self._arc(*pair, link) for pair, link in sorted(self.arcs.items())]
        return Result(tuple(self.names), tuple(directed), tuple(undirected), tuple(bidirected))

    def oriented(self) -> Orientation:
        """Everything settled here agrees with the fitted graph, so nothing can conflict."""
        graph = Orientation(self.names, self.arrows, confoundable=lambda a, b: False)
        for (cause, effect), link in self.arrows.items():
            if not self.known.allowed[effect, cause]:
                graph.arrow(cause, effect, "the knowledge")
            elif link.decided:
                graph.arrow(cause, effect, FORM)
        for middle in range(len(self.names)) if self.colliders else ():
            for a, b in combinations(self._into(middle), 2):
                for end in () if self._adjacent(a, b) else (a, b):
                    if (end, middle) in self.arrows:
                        graph.arrow(end, middle, f"the collider on {graph.path(a, middle, b)}")
        close(graph, lambda a, middle, b: {(a, middle), (b, middle)} <= self.arrows.keys(), MEEK)
        return graph

    def _into(self, node: int) -> Iterable[int]:
        """The other ends of the edges with an arrowhead at the node."""
        arcs = (pair[::step] for pair in self.arcs for step in (1, -1))
        return sorted({tail for tail, head in (*self.arrows, *arcs) if head == node})

    def _adjacent(self, a: int, b: int) -> bool:
        return any(pair in self.arrows or pair in self.arcs for pair in ((a, b), (b, a)))

    def _may_be_hidden(self, a: int, b: int) -> bool:
        return self.hidden and bool(self.known.confoundable[a, b])

    def _arrow(self, graph: Orientation, cause: int, effect: int, link: Link) -> Edge:
        source, target = self.names[cause], self.names[effect]
        # A hidden cause alone would tie the effect to the cause's parents, once it is held fixed.
        visible = any(not self._adjacent(each, effect) for each in graph.parents(cause))
        visible &= not link.misfit
        certain = link.decided or visible or self.known.required[cause, effect]
        reason = f"The direction follows from {graph.reasons[cause, effect]}."
        if self._may_be_hidden(cause, effect) and visible and not link.decided:
            reason += f" No mere hidden cause, since {source} screens its parents from {target}."
        if certain or not self._may_be_hidden(cause, effect):
            return _edge(source, target, "-->", link, reason)
        reason += " A hidden common cause is not ruled out."
        return _edge(source, target, "o->", link, reason, f"{source} <-> {target}")

    def _leaning(self, cause: int, effect: int, link: Link) -> Edge:
        source, target = self.names[cause], self.names[effect]
        others = [f"{target} -> {source}"]
        if self._may_be_hidden(cause, effect):
            others.append(f"{source} <-> {target}")
        doubt = "the noise depends on the cause" if link.misfit else "not decisively"
        reason = f"The fit favours this direction, but {doubt}."
        return _edge(source, target, "-->", link, reason, " or ".join(others))

    def _open_edge(self, a: int, b: int, link: Link) -> Edge:
        first, second = self.names[a], self.names[b]
        why = "The model fits" if link.misfit else "The data favour"
        reason = f"{why} neither direction."
        if self._may_be_hidden(a, b):
            return _edge(first, second, "o-o", link, reason, f"{first} <-> {second}")
        return _edge(first, second, "---", link, reason)

    def _arc(self, a: int, b: int, link: Link) -> Edge:
        first, second = sorted((self.names[a], self.names[b]))
        evidence = {"reason": link.reason}
        return Edge(first, second, link.strength, link.p_value, "<->", link.alternative, evidence)


def _edge(
    source: str, target: str, marks: str, link: Link, reason: str, alternative: str | None = None
) -> Edge:
    evidence = {"reason": reason, "margin": round(float(link.margin), 1)}
    if link.coefficient is not None and marks.endswith(">"):
        evidence["coefficient"] = link.coefficient
    return Edge(source, target, link.strength, link.p_value, marks, alternative, evidence)
