"""L-MARVEL: the PAG of a model that may have hidden common causes, in few tests."""

from kdc.discovery.constraint.elimination import STEP, Elimination
from kdc.discovery.constraint.method import Method
from kdc.discovery.constraint.search import ordered, subsets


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
            pair: ((node, *given) for given in subsets(pool)) for pair, pool in pools.items()
        }
        separated = self.search.separate(with_node, STEP)
        without = {pair: subsets(pools[pair]) for pair in sorted(separated)}
        return self.search.separate(without, STEP) == separated

    def separate_neighbours(self, node: int, doubtful: list[int]) -> None:
        boundaries = self.boundaries
        candidates = {
            (node, other): subsets(self.search.ranked(node, other, boundaries[node]))
            for other in doubtful
        }
        self.search.separate(candidates, STEP)

    def _separated_inside(self, pair: tuple[int, int], boundary: set[int]) -> bool:
        finding = self.search.separators.get(pair)
        return finding is not None and boundary.issuperset(finding.given)


LMARVEL = Method(WithHiddenCauses.find_skeleton, hidden_causes=True)
discover = LMARVEL.discover
