"""The rules that spread marks: Meek's four for a CPDAG, and Zhang's ten for a PAG.

Meek's first three are Zhang's first three on edges that cannot be confounded. Below, `*` is any
mark. Each rule yields whether it changed something, once for every place where it applies.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from kdc.core.graph.equivalence.orientation import ARROWHEAD, CIRCLE, TAIL, Orientation, Pair
from kdc.core.graph.mixed import reachable

Colliding = Callable[[int, int, int], bool | None]
"""Whether the middle node is in no set that separates the outer two; None if that is unclear."""
Rule = Callable[[Orientation, Colliding], Iterator[bool]]


def close(graph: Orientation, colliding: Colliding, rules: Sequence[Rule]) -> None:
    """Apply the rules until none changes a mark, each only when those before it are done."""
    while any(sum(rule(graph, colliding)) for rule in rules):
        pass


def away_from_collider(graph: Orientation, colliding: Colliding) -> Iterator[bool]:
    """Rule 1: a *-> b o-* c, with no collider at b, gives b --> c."""
    for a, b in graph.ends(at_second=ARROWHEAD):
        for c in graph.mark[b]:
            if graph.mark[c][b] is CIRCLE and _passes(graph, colliding, a, b, c):
                yield graph.arrow(b, c, f"the lack of a collider on {graph.path(a, b, c)}")


def away_from_cycle(graph: Orientation, colliding: Colliding) -> Iterator[bool]:
    """Rule 2, along paths of any length: a *-o b gives a *-> b if b cannot cause a."""
    for a, b in graph.ends(at_second=CIRCLE):
        if not graph.may_cause(b, a):
            yield graph.arrowhead(a, b, "the order of the other edges")


def double_triangle(graph: Orientation, colliding: Colliding) -> Iterator[bool]:
    """Rule 3: a *-> b <-* c, and d *-o b for a non-collider d between a and c, give d *-> b."""
    for d, b in graph.ends(at_second=CIRCLE):
        for a, c in combinations([node for node in graph.into(b) if node in graph.mark[d]], 2):
            if _passes(graph, colliding, a, d, c):
                yield graph.arrowhead(d, b, f"the lack of a collider on {graph.path(a, d, c)}")


def around_chain(graph: Orientation, colliding: Colliding) -> Iterator[bool]:
    """Meek's rule 4: c --> ... --> b, and no collider at a on c - a o-o b, give a --> b."""
    for a, b in graph.ends(CIRCLE, CIRCLE):
        for c in graph.mark[a]:
            if graph.is_ancestor(c, b) and _passes(graph, colliding, c, a, b):
                yield graph.arrowhead(a, b, f"the lack of a collider on {graph.path(c, a, b)}")


def discriminating_path(graph: Orientation, colliding: Colliding) -> Iterator[bool]:
    """Rule 4: on d *-> ... <-> a <-* b o-* c, whose colliders are parents of c, the sets that
    separate d from c say whether b is a collider too."""
    for c, b in graph.ends(at_second=CIRCLE):
        for d, a in _discriminating_ends(graph, b, c):
            if (collides := colliding(d, b, c)) is not None:
                reason = f"the discriminating path from {graph.names[d]} to {graph.names[c]}"
                if collides:
                    yield graph.collide(a, b, c, reason)
                    yield graph.arrowhead(b, c, reason)
                else:
                    yield graph.arrow(b, c, reason)
                break


def chordless_circles(graph: Orientation, colliding: Colliding) -> Iterator[bool]:
    """Rule 5: a o-o b on a chordless cycle without colliders gives a --- b."""
    for a, b in graph.ends(CIRCLE, CIRCLE):
        if a in _downstream(graph, colliding, a, b) and b in _downstream(graph, colliding, b, a):
            yield graph.settle(a, TAIL, TAIL, b, "a chordless cycle without a collider")


def beside_undirected(graph: Orientation, colliding: Colliding) -> Iterator[bool]:
    """Rule 6: a --- b o-* c gives b --* c."""
    for a, b in graph.ends(TAIL, TAIL):
        for c in graph.mark[b]:
            if graph.mark[c][b] is CIRCLE:
                yield graph.tail(b, c, f"the undirected edge {graph.path(a, b)}")


def beyond_tail(graph: Orientation, colliding: Colliding) -> Iterator[bool]:
    """Rule 7: a --o b o-* c, with no collider at b, gives b --* c."""
    for a, b in graph.ends(TAIL, CIRCLE):
        for c in graph.mark[b]:
            if graph.mark[c][b] is CIRCLE and _passes(graph, colliding, a, b, c):
                yield graph.tail(b, c, f"the lack of a collider on {graph.path(a, b, c)}")


def tail_of_ancestor(graph: Orientation, colliding: Colliding) -> Iterator[bool]:
    """Rule 8: a o-> c gives a --> c if a is an ancestor of c, or a --o b --> c."""
    for a, c in graph.ends(CIRCLE, ARROWHEAD):
        parents = graph.parents(c)
        if graph.is_ancestor(a, c) or any(graph.mark[b].get(a) is TAIL for b in parents):
            yield graph.tail(a, c, "a directed path beside the edge")


def tail_by_one_path(graph: Orientation, colliding: Colliding) -> Iterator[bool]:
    """Rule 9: a o-> c gives a --> c if an arrowhead at a would spread round to c."""
    for a, c in graph.ends(CIRCLE, ARROWHEAD):
        if c in _downstream(graph, colliding, c, a):
            yield graph.tail(a, c, "a chordless path beside the edge")


def tail_by_two_paths(graph: Orientation, colliding: Colliding) -> Iterator[bool]:
    """Rule 10: a o-> c gives a --> c if a is a non-collider between two neighbours, and an arrow
    to either would spread to a parent of c."""
    for a, c in graph.ends(CIRCLE, ARROWHEAD):
        parents = set(graph.parents(c))
        leads = [
            b
            for b in graph.mark[a]
            if parents and graph.may_lead(a, b) and parents & _downstream(graph, colliding, a, b)
        ]
        if any(_passes(graph, colliding, b, a, d) for b, d in combinations(leads, 2)):
            yield graph.tail(a, c, "two chordless paths beside the edge")


MEEK = (away_from_collider, away_from_cycle, double_triangle, around_chain)
ZHANG = (
    away_from_collider,
    away_from_cycle,
    double_triangle,
    discriminating_path,
    chordless_circles,
    beside_undirected,
    beyond_tail,
    tail_of_ancestor,
    tail_by_one_path,
    tail_by_two_paths,
)


def _passes(graph: Orientation, colliding: Colliding, a: int, middle: int, b: int) -> bool:
    """Whether the path is unshielded, and known to have no collider."""
    return a != b and b not in graph.mark[a] and colliding(a, middle, b) is False


def _downstream(graph: Orientation, colliding: Colliding, a: int, b: int) -> set[int]:
    """The nodes that rule 1 would make descendants of b, were the edge a *-> b.

    They are the ends of Zhang's uncovered potentially directed paths.
    """

    def onward(edge: Pair) -> Iterator[Pair]:
        before, node = edge
        for after in graph.mark[node]:
            if graph.may_lead(node, after) and _passes(graph, colliding, before, node, after):
                yield node, after

    return {node for _, node in reachable([(a, b)], onward)}


def _discriminating_ends(graph: Orientation, b: int, c: int) -> Iterator[Pair]:
    """The far end, and the node before b, of the paths to c that discriminate b."""
    parents = set(graph.parents(c))

    def siblings(node: int) -> list[int]:
        return [n for n in graph.into(node) if n in parents and graph.mark[node][n] is ARROWHEAD]

    for a in sorted(parents):
        if graph.mark[b].get(a) is ARROWHEAD:
            for collider in sorted(reachable([a], siblings)):
                yield from (
                    (d, a) for d in graph.into(collider) if d != c and d not in graph.mark[c]
                )
