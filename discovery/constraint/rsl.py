"""RSL-D: the CPDAG of a diamond-free model without hidden common causes, in few tests.

A diamond is two variables that are not adjacent, and a third adjacent to both, all three with a
common child. Where there is one, the result may have extra edges.
"""

from itertools import combinations

from kdc.discovery.constraint.elimination import STEP, Elimination
from kdc.discovery.constraint.method import Method


class DiamondFree(Elimination):
    def removable(self, node: int) -> bool:
        """It is, if no two members of its boundary are separated by it and the other members."""
        boundary = self.boundaries[node]
        pairs = [pair for pair in combinations(sorted(boundary), 2) if pair not in self.certain]
        if any(b not in self.boundaries[a] for a, b in pairs):
            return False
        candidates = {pair: [(node, *boundary.difference(pair))] for pair in pairs}
        return not self.search.separate(candidates, STEP)

    def separate_neighbours(self, node: int, doubtful: list[int]) -> None:
        """A removable node has one child in common with each of the other parents.

        That child is in both boundaries, unless a test missed it.
        """
        boundary, candidates = self.boundaries[node], {}
        for other in doubtful:
            shared = boundary & self.boundaries[other]
            omitted = [*sorted(shared), *sorted(boundary - shared - {other})]
            omitted += [other] * self.by_chance(node, other)
            candidates[node, other] = [tuple(boundary - {other, child}) for child in omitted]
        self.search.separate(candidates, STEP)


RSL = Method(DiamondFree.find_skeleton, hidden_causes=False)
discover = RSL.discover
