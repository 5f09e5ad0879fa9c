"""Declared groups of variables, and orders of groups."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from kdc.core.errors import InputError
from kdc.discovery.functional.mechanisms import Inputs, Mechanisms
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import closure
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
        inside = np.array([np.isin(np.arange(len(data)), group) for group in self.members])
        between = (inside @ data.known.precedes @ inside.T) & ~np.eye(len(inside), dtype=np.bool_)
        self.precedes = closure(between)
        if self.precedes.diagonal().any():
            names = listing(self.named([self.members[self.precedes.diagonal().argmax()]])[0])
            raise InputError(f"The knowledge puts another group both before and after {names}.")
        if any(len(group) > 1 for group in self.members):
            data.notes.append("Edges within a group are not looked for.")

    def peel(
        self, misfit: Callable[[Group, list[int], list[int]], float], top: bool
    ) -> list[Group]:
        """Take groups off the top or the bottom, by the least `misfit(group, taken, others)`."""
        left, order = list(range(len(self.members))), list[Group]()
        bars = self.precedes if top else self.precedes.T
        while left:
            free = [each for each in left if not bars[left, each].any()]
            best, done = free[0], len(order) / len(self.members)
            if len(free) > 1 and not self.data.budget.spent("Ordering the variables", done):
                taken = [each for group in order for each in group]
                others = {k: [v for g in left if g != k for v in self.members[g]] for k in free}
                best = min(free, key=lambda k: misfit(self.members[k], taken, others[k]))
            left.remove(best)
            order.append(self.members[best])
        return order if top else order[::-1]

    def parents(self, models: Mechanisms, order: Sequence[Group]) -> dict[int, Inputs]:
        parents, earlier = dict[int, Inputs](), list(self.past)
        for group in order:
            parents |= {each: models.prune(each, earlier).inputs for each in group}
            earlier += group
        return parents

    def named(self, order: Sequence[Group]) -> list[list[str]]:
        return [[self.data.names[each] for each in group] for group in order]
