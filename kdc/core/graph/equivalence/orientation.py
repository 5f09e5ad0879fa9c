"""A skeleton whose marks are being settled, and which stays ancestral whatever is asked of it.

>>> triangle = Orientation("ABC", [(0, 1), (1, 2), (0, 2)])
>>> [triangle.arrow(a, b, "a guess") for a, b in [(0, 1), (1, 2), (2, 0)]]
[True, True, False]
>>> list(triangle.conflicts)
['C --> A follows from a guess, but that would close a cycle or go against the tiers.']
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations

from kdc.core.graph.equivalence.partial import Mark, PartialGraph, spell

TAIL, CIRCLE, ARROWHEAD = Mark
Pair = tuple[int, int]
Triple = tuple[int, int, int]


class Orientation:
    """Nodes are positions in `names`, and `mark[a][b]` is the mark at b on the edge from a.

    Every mark starts as a circle. On an edge that is not `confoundable`, an arrowhead brings a
    tail with it. For each pair in `precedes`, the second node never becomes an ancestor of the
    first.
    """

    def __init__(
        self,
        names: Sequence[str],
        pairs: Iterable[Pair],
        confoundable: Callable[[int, int], bool] = lambda a, b: True,
        precedes: Iterable[Pair] = (),
    ) -> None:
        self.names, self.confoundable = tuple(names), confoundable
        self.mark: list[dict[int, Mark]] = [{} for _ in names]
        for a, b in sorted(map(sorted, pairs)):
            self.mark[a][b] = self.mark[b][a] = CIRCLE
        self.reasons: dict[Pair, str] = {}
        """Why `mark[a][b]` is no longer a circle."""
        self.conflicts: dict[str, None] = {}
        """What was refused, in order and once each."""
        # Sets of nodes as bits. A node is its own ancestor and descendant.
        self._ancestors = [1 << node for node in range(len(names))]
        self._descendants = self._ancestors.copy()
        self._barred_from_ancestors = [0] * len(names)
        for earlier, later in precedes:
            self._barred_from_ancestors[earlier] |= 1 << later

    def ends(self, at_first: Mark | None = None, at_second: Mark | None = None) -> Iterator[Pair]:
        """Each edge, read both ways, that has these marks. None stands for any mark."""
        for a, marks in enumerate(self.mark):
            for b, mark in marks.items():
                if at_second in (None, mark) and at_first in (None, self.mark[b][a]):
                    yield a, b

    def unshielded(self) -> Iterator[Triple]:
        """Each path of two edges whose ends are not adjacent."""
        for middle, neighbours in enumerate(self.mark):
            for a, b in combinations(neighbours, 2):
                if b not in self.mark[a]:
                    yield a, middle, b

    def into(self, node: int) -> list[int]:
        """The neighbours whose edges have an arrowhead at the node."""
        return [other for other in self.mark[node] if self.mark[other][node] is ARROWHEAD]

    def parents(self, node: int) -> list[int]:
        return [other for other in self.into(node) if self.mark[node][other] is TAIL]

    def may_lead(self, a: int, b: int) -> bool:
        """Whether the edge could be a step from a to b on a directed path."""
        return self.mark[b][a] is not ARROWHEAD and self.mark[a][b] is not TAIL

    def is_ancestor(self, a: int, b: int) -> bool:
        return bool(self._ancestors[b] >> a & 1)

    def may_cause(self, a: int, b: int) -> bool:
        """Whether a --> b would leave every arrowhead and tier true."""
        above, barred = self._ancestors[a], self._barred_from_ancestors
        return not any(above & barred[below] for below in _members(self._descendants[b]))

    def arrow(self, a: int, b: int, reason: str) -> bool:
        return self.settle(a, TAIL, ARROWHEAD, b, reason)

    def arrowhead(self, a: int, b: int, reason: str) -> bool:
        """At b."""
        return self.settle(a, self._beside_arrowhead(a, b), ARROWHEAD, b, reason)

    def tail(self, a: int, b: int, reason: str) -> bool:
        """At a."""
        return self.settle(a, TAIL, self.mark[a][b], b, reason)

    def collide(self, a: int, middle: int, b: int, reason: str) -> bool:
        """Put both arrowheads at the middle, or neither. Say whether they are there."""
        if not all(
            self._admits(end, self._beside_arrowhead(end, middle), ARROWHEAD, middle, reason)
            for end in (a, b)
        ):
            return False
        self.arrowhead(a, middle, reason)
        self.arrowhead(b, middle, reason)
        return True

    def settle(self, a: int, at_a: Mark, at_b: Mark, b: int, reason: str) -> bool:
        """Give the edge these marks, or list the conflict. Say whether anything changed."""
        ends = [(x, y, new) for x, y, new in ((b, a, at_a), (a, b, at_b)) if self.mark[x][y] != new]
        if not ends or not self._admits(a, at_a, at_b, b, reason):
            return False
        for other, node, mark in ends:
            self.mark[other][node], self.reasons[other, node] = mark, reason
            if mark is ARROWHEAD:
                self._barred_from_ancestors[other] |= 1 << node
        if {at_a, at_b} == {TAIL, ARROWHEAD}:
            self._descend(*((a, b) if at_a is TAIL else (b, a)))
        return True

    def drop(self, a: int, b: int) -> None:
        """Remove an edge whose marks are both circles."""
        del self.mark[a][b], self.mark[b][a]

    def path(self, *nodes: int) -> str:
        return " - ".join(self.names[node] for node in nodes)

    def graph(self, open_mark: Mark = CIRCLE, among: range | None = None) -> PartialGraph:
        """The result so far. A CPDAG draws its open marks as tails."""
        nodes = among or range(len(self.names))
        shown = {TAIL: TAIL, CIRCLE: open_mark, ARROWHEAD: ARROWHEAD}
        edges = [
            (self.names[a], spell(shown[self.mark[b][a]], shown[self.mark[a][b]]), self.names[b])
            for a, b in self.ends()
            if a < b and a in nodes and b in nodes
        ]
        return PartialGraph.of([self.names[node] for node in nodes], edges)

    def _beside_arrowhead(self, a: int, b: int) -> Mark:
        return self.mark[b][a] if self.confoundable(a, b) else TAIL

    def _admits(self, a: int, at_a: Mark, at_b: Mark, b: int, reason: str) -> bool:
        first, second = self.names[a], self.names[b]
        for other, node, near, far in ((b, a, at_a, at_b), (a, b, at_b, at_a)):
            if self.mark[other][node] not in (CIRCLE, near):
                obstacle = f"{self.reasons[other, node]} says otherwise"
            elif near is ARROWHEAD and (
                self.is_ancestor(node, other) or (far is TAIL and not self.may_cause(other, node))
            ):
                obstacle = "that would close a cycle or go against the tiers"
            elif near is far is ARROWHEAD and not self.confoundable(a, b):
                obstacle = "they have no hidden common cause"
            else:
                continue
            wanted = f"{first} {spell(at_a, at_b)} {second}"
            self.conflicts[f"{wanted} follows from {reason}, but {obstacle}."] = None
            return False
        return True

    def _descend(self, parent: int, child: int) -> None:
        above, below = self._ancestors[parent], self._descendants[child]
        for node in _members(below):
            self._ancestors[node] |= above
        for node in _members(above):
            self._descendants[node] |= below


def _members(bits: int) -> Iterator[int]:
    while bits:
        node = bits.bit_length() - 1
        yield node
        bits ^= 1 << node
