"""L-MARVEL: the PAG of a model that may have hidden common causes, in few tests."""

from collections.abc import Iterable
from itertools import filterfalse

from kdc.core.graph.equivalence.orientation import Pair
from kdc.discovery.constraint.elimination import STEP, Elimination
from kdc.discovery.constraint.method import Method
from kdc.discovery.constraint.search import Given, ordered, subsets


class WithHiddenCauses(Elimination):
    def removable(self, node: int) -> bool:
        """It is, unless a neighbour and another member of its boundary need it to be separated."""
        neighbours = self.settle_neighbours(node)
        pairs = {
            ordered(near, member)
            for near in neighbours
            for member in self.boundaries[node] - {near}
        }
        if any({a, b} <= set(neighbours) and b not in self.boundaries[a] for a, b in pairs):
            return False
        pools = {
            pair: self.search.ranked(*pair, self.boundaries[node])
            for pair in sorted(pairs - self.certain)
            if not self._separated_inside(pair, self.boundaries[node])
        }
        with_node = {
            pair: self._hopeful(pair, ((node, *given) for given in subsets(pool)))
            for pair, pool in pools.items()
        }
        separated = self.search.separate(with_node, STEP)
        without = {pair: self._hopeful(pair, subsets(pools[pair])) for pair in sorted(separated)}
        return self.search.separate(without, STEP) == separated

    def separate_neighbours(self, node: int, doubtful: list[int]) -> None:
        candidates = {(node, other): self._sets(node, other) for other in doubtful}
        self.search.separate(candidates, STEP)

    def _sets(self, node: int, other: int) -> Iterable[Given]:
        """The whole boundary separates no member, unless that one came in by chance."""
        pool = self.search.ranked(node, other, self.boundaries[node])
        return subsets(pool, len(self.boundaries[node]) - 2 + self.by_chance(node, other))

    def _hopeful(self, pair: Pair, sets: Iterable[Given]) -> Iterable[Given]:
        """Two variables in each other's boundary are adjacent, or joined by a path of colliders
        that lie in both boundaries. A set that holds all of those cannot separate them."""
        first, second = (self.boundaries[node] for node in pair)
        if pair[1] not in first:
            return sets
        shared = first & second
        return filterfalse(shared.issubset, sets) if shared else ()

    def _separated_inside(self, pair: Pair, boundary: set[int]) -> bool:
        finding = self.search.separators.get(pair)
        return finding is not None and boundary.issuperset(finding.given)


LMARVEL = Method(WithHiddenCauses.find_skeleton, hidden_causes=True)
discover = LMARVEL.discover
