"""Declared groups of variables, and orders of groups."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from kdc.core.arrays import Bools
from kdc.core.errors import InputError
from kdc.discovery.functional.mechanisms import Inputs, Mechanism, Mechanisms
from kdc.discovery.functional.observations import Observations, information
from kdc.discovery.functional.orders import OrderSearch, closure
from kdc.io.tables.spelling import listing

Group = tuple[int, ...]


class Groups:
    """A variable in no declared group is a group of its own. Lags are in none, and come first."""

    def __init__(self, data: Observations) -> None:
        self.data, declared = data, data.settings.groups
        counts = Counter(name for group in declared for name in set(group))
        if twice := [name for name, count in counts.items() if count > 1]:
            raise InputError(f"A variable can be in one group only: {listing(twice)}.")
        named = [*declared, *([name] for name in data.present - counts.keys())]
        self.members = sorted(tuple(sorted(set(map(data.names.index, group)))) for group in named)
        self.past = [each for each, name in enumerate(data.names) if name not in data.present]
        self._inside = np.array([np.isin(np.arange(len(data)), group) for group in self.members])
        self.precedes = closure(self._between(data.known.precedes))
        if self.precedes.diagonal().any():
            names = listing(self.named([self.members[self.precedes.diagonal().argmax()]])[0])
            raise InputError(f"The knowledge puts another group both before and after {names}.")
        if any(len(group) > 1 for group in self.members):
            data.notes.append("Edges within a group are not looked for.")

    def from_the_top(self, misfit: Callable[[Group, list[int], list[int]], float]) -> list[Group]:
        """Take the group of least `misfit(group, earlier, others)` first, and repeat."""
        left, order, earlier = list(range(len(self.members))), list[Group](), list(self.past)
        while left:
            free = [each for each in left if not self.precedes[left, each].any()]
            best, done = free[0], len(order) / len(self.members)
            if len(free) > 1 and not self.data.budget.spent("Ordering the variables", done):
                others = {k: [v for g in left if g != k for v in self.members[g]] for k in free}
                best = min(free, key=lambda k: misfit(self.members[k], earlier, others[k]))
            left.remove(best)
            order.append(self.members[best])
            earlier += self.members[best]
        return order

    def likeliest(self, models: Mechanisms, pairs: Bools, start: Sequence[Group]) -> list[Group]:
        """The order whose mechanisms score best, with arrows between these pairs only."""

        @cache
        def joint(fits: tuple[Mechanism, ...]) -> tuple[_Joint, float]:
            causes = self._inside[:, [each for fit in fits for each in fit.inputs]].any(axis=1)
            score = sum(map(models.score, fits)) + _copula(models, fits)
            return _Joint(np.flatnonzero(causes).tolist()), score

        def fit(group: int, earlier: Mapping[int, _Joint]) -> tuple[_Joint, float]:
            before = [*self.past, *(each for other in earlier for each in self.members[other])]
            members = self.members[group]
            return joint(
                tuple(models.select(v, (k for k in before if pairs[k, v])) for v in members)
            )

        search = OrderSearch(
            fit, self._between(pairs), self.precedes, list(map(self.members.index, start))
        )
        return [self.members[each] for each in search.climb(self.data.budget).order]

    def parents(
        self, models: Mechanisms, order: Sequence[Group], pairs: Bools | None = None
    ) -> dict[int, Inputs]:
        parents, earlier = dict[int, Inputs](), list(self.past)
        for group in order:
            for each in group:
                candidates = earlier if pairs is None else [k for k in earlier if pairs[k, each]]
                parents[each] = models.prune(each, candidates).inputs
            earlier += group
        return parents

    def named(self, order: Sequence[Group]) -> list[list[str]]:
        return [[self.data.names[each] for each in group] for group in order]

    def _between(self, relation: Bools) -> Bools:
        """`[group, group]`: whether it holds between some members of two different groups."""
        inside = self._inside.astype(np.float32)
        return np.asarray((inside @ relation @ inside.T > 0) & ~np.eye(len(inside), dtype=np.bool_))


@dataclass(frozen=True, eq=False)
class _Joint:
    inputs: list[int]
    """The groups that act on this one."""


def _copula(models: Mechanisms, fits: Sequence[Mechanism]) -> float:
    """What the correlation of the members' noise terms adds to their likelihood."""
    if len(fits) == 1:
        return 0.0
    noise = np.nan_to_num([models.noise(fit) for fit in fits])
    return float(models.data.rows * information(noise) / 2)
