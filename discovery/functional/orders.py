"""Searching for the causal order in which the variables' mechanisms fit best."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import Generic, Protocol, TypeVar

import numpy as np

from kdc.core.arrays import Bools
from kdc.core.knowledge import Constraints
from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.mechanisms import Mechanism, Mechanisms
from kdc.discovery.problem import Budget

IMPROVEMENT = 0.1  # nats; nothing is moved for less
HOPELESS = 12.0  # nats; about what the later variables could win back by saving two edges


class Dependent(Protocol):
    @property
    def inputs(self) -> Sequence[int]:
        """The variables that it has a use for."""


Fitted = TypeVar("Fitted", bound=Dependent)


def respecting(precedes: Bools, preference: Sequence[int]) -> list[int]:
    """The preferred order, with each variable held back until all that must precede it are in."""
    waiting, left, order = precedes.sum(axis=0), list(preference), []
    while left:
        order.append(next(variable for variable in left if not waiting[variable]))
        left.remove(order[-1])
        waiting -= precedes[order[-1]]
    return order


class OrderSearch(Generic[Fitted]):
    """Hill climbing over orders. Only the order of `related` variables matters.

    `fit(variable, earlier)` is given the mechanisms of the related variables that come before, and
    returns a mechanism with its score. It should return the same object for the same mechanism.
    If the fit is `chained`, using more of `earlier` than its keys, a change is passed on.
    """

    def __init__(
        self,
        fit: Callable[[int, Mapping[int, Fitted]], tuple[Fitted, float]],
        related: Bools,
        precedes: Bools,
        start: Sequence[int],
        chained: bool = False,
    ) -> None:
        self.fit, self.order, self.chained = fit, respecting(precedes, start), chained
        self.neighbours: list[list[int]] = [np.flatnonzero(row).tolist() for row in related]
        self.follows = [set(np.flatnonzero(column).tolist()) for column in precedes.T]
        self.mechanisms: dict[int, Fitted] = {}
        self.scores: dict[int, float] = {}
        self._adopt(self._refit(self.order, self.order, len(self.order)))

    @property
    def score(self) -> float:
        return sum(self.scores.values())

    def climb(
        self, budget: Budget, unsettled: Iterable[int] | None = None
    ) -> "OrderSearch[Fitted]":
        """Try each variable on the other side of each neighbour, until no such move gains."""
        restless = set(self.order if unsettled is None else unsettled)
        while restless:
            for variable in [each for each in self.order if each in restless]:
                if budget.spent("Ordering the variables", 1 - len(restless) / len(self.order)):
                    return self
                restless.remove(variable)
                for changed in self._improve(variable):
                    restless.update([changed], self.neighbours[changed])
        return self

    def _improve(self, variable: int) -> list[int]:
        """Make the variable's best move, and say whose mechanisms it changes."""
        best, order, changes = IMPROVEMENT, self.order, dict[int, tuple[Fitted, float]]()
        for trial, moved, end in self._moves(variable):
            stale = [*moved, *(n for m in moved for n in self.neighbours[m])]
            refitted = self._refit(trial, stale, end)
            gain = sum(score - self.scores[each] for each, (_, score) in refitted.items())
            if gain > best:
                best, order, changes = gain, trial, refitted
        self.order = order
        self._adopt(changes)
        return list(changes)

    def _adopt(self, changes: Mapping[int, tuple[Fitted, float]]) -> None:
        for variable, (mechanism, score) in changes.items():
            self.mechanisms[variable], self.scores[variable] = mechanism, score

    def _moves(self, variable: int) -> Iterator[tuple[list[int], list[int], int]]:
        """Past a neighbour: alone, or taking along its ancestors or descendants on the way.

        Each is the new order, the variables that moved, and the last place that changed.
        """
        here = self.order.index(variable)
        for neighbour in self.neighbours[variable]:
            there = self.order.index(neighbour)
            low, high = sorted((here, there))
            step = 1 if here < there else -1
            span = self.order[low : high + 1][::step]
            alone, attended = (self._party(span, step, linked) for linked in (False, True))
            for party in [alone] if alone == attended else [alone, attended]:
                if neighbour not in party:
                    passed = [each for each in span if each not in party]
                    middle = [*passed, *party][::step]
                    yield [*self.order[:low], *middle, *self.order[high + 1 :]], party, high

    def _party(self, span: Sequence[int], step: int, linked: bool) -> list[int]:
        """The first of the span, and those tied to it by knowledge or, if `linked`, by arrows."""
        party = [span[0]]
        for other in span[1:]:
            for member in party:
                cause, effect = (member, other)[::step]
                if cause in self.follows[effect] or (
                    linked and other != span[-1] and cause in self.mechanisms[effect].inputs
                ):
                    party.append(other)
                    break
        return party

    def _refit(
        self, order: Sequence[int], stale: Sequence[int], end: int
    ) -> dict[int, tuple[Fitted, float]]:
        """The mechanisms that differ under this order, given the variables that it may touch.

        Past the place `end`, an order that is far behind is given up.
        """
        place = dict(zip(order, range(len(order)), strict=True))
        queued, changes = set(stale), dict[int, tuple[Fitted, float]]()
        queue = sorted(place[variable] for variable in queued)
        gain = 0.0
        while queue and (queue[0] <= end or gain > -HOPELESS):
            at = heappop(queue)
            variable = order[at]
            earlier = {
                each: changes[each][0] if each in changes else self.mechanisms[each]
                for each in self.neighbours[variable]
                if place[each] < at
            }
            fitted, score = self.fit(variable, earlier)
            changed = fitted is not self.mechanisms.get(variable)
            if changed or score != self.scores[variable]:
                changes[variable] = fitted, score
                gain += score - self.scores.get(variable, 0.0)
            if changed and self.chained:
                for each in self.neighbours[variable]:
                    if place[each] > at and each not in queued:
                        queued.add(each)
                        heappush(queue, place[each])
        return changes


def related(curves: Additive) -> Bools:
    """The pairs that may be joined, and of which one is in the other's Markov blanket."""
    known, found = curves.data.known, np.zeros_like(curves.curved)
    for variable, row in enumerate(found):
        if not curves.data.budget.spent("Screening the pairs", variable / len(found)):
            row[list(curves.blanket(variable))] = True
    found = found & (known.allowed | known.allowed.T | known.confoundable) | known.required
    return found | found.T


def likeliest(models: Mechanisms, pairs: Bools, start: Sequence[int]) -> OrderSearch[Mechanism]:
    """The order whose mechanisms score best, if there are no hidden causes."""

    def fit(variable: int, earlier: Mapping[int, Mechanism]) -> tuple[Mechanism, float]:
        mechanism = models.select(variable, earlier)
        return mechanism, models.score(mechanism)

    return OrderSearch(fit, pairs, models.data.known.precedes, start).climb(models.data.budget)


def closure(steps: Bools) -> Bools:
    """`[a, b]`: whether one or more steps lead from a to b."""
    reach = steps.copy()
    for middle in np.flatnonzero(steps.any(axis=0) & steps.any(axis=1)):
        reach[reach[:, middle]] |= reach[middle]
    return reach


class Ancestry:
    """Ancestors as they are found. They never form a cycle, or go against the knowledge."""

    def __init__(self, known: Constraints) -> None:
        self._found, self._before = closure(known.required), known.precedes.copy()

    def __getitem__(self, variable: int) -> set[int]:
        return set(np.flatnonzero(self._found[:, variable]).tolist())

    def count(self, variables: Sequence[int]) -> int:
        """Their ancestors in all. It grows whenever one of them gains any."""
        return int(np.count_nonzero(self._found[:, list(variables)]))

    def admits(self, causes: Sequence[int], effect: int) -> bool:
        return not self._before[effect, list(causes)].any()

    def add(self, causes: Sequence[int], effect: int) -> None:
        for reach in (self._found, self._before):
            above, below = np.asarray(reach[:, list(causes)].any(axis=1)), reach[effect].copy()
            above[list(causes)] = below[effect] = True
            reach[np.ix_(above, below)] = True


def cliques(joined: Bools, size: int) -> Iterator[tuple[int, ...]]:
    """Sets of so many variables, all joined to one another, each in increasing order."""
    if size == 1:
        yield from ((each,) for each in range(len(joined)))
        return
    for smaller in cliques(joined, size - 1):
        common = np.flatnonzero(joined[list(smaller)].all(axis=0))
        yield from ((*smaller, each) for each in common[common > smaller[-1]].tolist())
