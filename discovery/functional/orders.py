"""Searching for the causal order in which the variables' mechanisms fit best."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import Generic, Protocol, TypeVar

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.problem import Budget

IMPROVEMENT = 0.1  # nats; nothing is moved for less


class Mechanism(Protocol):
    @property
    def score(self) -> float:
        """A penalised log-likelihood."""

    @property
    def inputs(self) -> Sequence[int]:
        """The variables that it has a use for."""


Fitted = TypeVar("Fitted", bound=Mechanism)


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

    `fit(variable, earlier)` is given the mechanisms of the related variables that come before.
    It should return the same object for the same fit, which spares refitting those after it.
    """

    def __init__(
        self,
        fit: Callable[[int, Mapping[int, Fitted]], Fitted],
        related: Bools,
        precedes: Bools,
        start: Sequence[int],
    ) -> None:
        self.fit, self.order = fit, respecting(precedes, start)
        self.neighbours: list[list[int]] = [np.flatnonzero(row).tolist() for row in related]
        self.follows = [set(np.flatnonzero(column).tolist()) for column in precedes.T]
        self.mechanisms: dict[int, Fitted] = {}
        self.mechanisms = self._refit(self.order, self.order)

    @property
    def score(self) -> float:
        return sum(each.score for each in self.mechanisms.values())

    def climb(self, budget: Budget) -> "OrderSearch[Fitted]":
        """Try each variable on the other side of each neighbour, until no such move gains."""
        restless = set(self.order)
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
        best, order, changes = IMPROVEMENT, self.order, dict[int, Fitted]()
        for trial, moved in self._moves(variable):
            refitted = self._refit(trial, [*moved, *(n for m in moved for n in self.neighbours[m])])
            gain = sum(new.score - self.mechanisms[each].score for each, new in refitted.items())
            if gain > best:
                best, order, changes = gain, trial, refitted
        self.order = order
        self.mechanisms |= changes
        return list(changes)

    def _moves(self, variable: int) -> Iterator[tuple[list[int], list[int]]]:
        """Past a neighbour: alone, or taking along its ancestors or descendants on the way."""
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
                    yield [*self.order[:low], *middle, *self.order[high + 1 :]], party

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

    def _refit(self, order: Sequence[int], stale: Sequence[int]) -> dict[int, Fitted]:
        """The mechanisms that differ under this order, given the variables that it may touch."""
        place = dict(zip(order, range(len(order)), strict=True))
        queued, changes = set(stale), dict[int, Fitted]()
        queue = sorted(place[variable] for variable in queued)
        while queue:
            at = heappop(queue)
            variable = order[at]
            earlier = {
                each: changes.get(each) or self.mechanisms[each]
                for each in self.neighbours[variable]
                if place[each] < at
            }
            if (fitted := self.fit(variable, earlier)) is not self.mechanisms.get(variable):
                changes[variable] = fitted
                for each in self.neighbours[variable]:
                    if place[each] > at and each not in queued:
                        queued.add(each)
                        heappush(queue, place[each])
        return changes
