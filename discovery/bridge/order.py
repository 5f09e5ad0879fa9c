"""A causal order: influence points forward, and each variable is well fitted by those before it."""

from collections.abc import Sequence
from math import log

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.compiled import compiled
from kdc.core.knowledge import Constraints
from kdc.discovery.bridge.blankets import Neighbourhood
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.scatter import WITHIN_REGIMES
from kdc.discovery.bridge.stepwise import Selection
from kdc.discovery.bridge.survey import Survey
from kdc.discovery.problem import Budget

BINDING = 1e12  # the weight of knowledge, in nats: more than any data can muster
IMPROVEMENT = 0.1  # nats; a variable is not moved for less
SUSPECTS = 3  # the targets, of regimes that change a variable's conditional, tried as its parents
FAINT = 20.0  # nats: a smaller lead only breaks ties in the first order
SETTLED = 0.05  # nats a row: an order that interventions show this plainly is not reopened


def arrow_cost(rows: float, variables: int) -> float:
    """In nats: BIC's price for a coefficient, and a prior of about one parent among them all."""
    return log(rows) / 2 + log(variables) + 1


def selections(
    sample: Sample, variable: int, inputs: Sequence[int], hit: Bools, drift: float
) -> list[Selection]:
    """Empty models of a variable: in its usual regimes, and within any that target it.

    A soft intervention leaves the parents at work. Were those rows left out, only the reverse
    arrow would get credit for them.
    """
    prices = np.full(len(inputs), arrow_cost(len(sample.regime), len(sample)))
    usual = Neighbourhood(sample, variable, inputs, hit, drift).start(prices)
    if not hit.any():
        return [usual]
    own = Neighbourhood(sample, variable, inputs, hit, WITHIN_REGIMES, True).start(prices / 2)
    return [usual, own] if own.without([]).sizes.any() else [usual]


class OrderScore:
    """The interventional score of each variable, given which of its neighbours precede it."""

    def __init__(
        self, sample: Sample, survey: Survey, hit: Bools, constraints: Constraints, shown: Floats
    ) -> None:
        self.sample, self.survey, self.hit = sample, survey, hit
        # A parent can hide from a regression, but not from the regime that moves it.
        changed = np.minimum(shown, hit.T @ np.maximum(survey.moved(survey.conditional), 0))
        suspected = greatest(changed, SUSPECTS)
        related = survey.related | suspected | suspected.T
        related &= constraints.allowed | constraints.allowed.T | constraints.confoundable
        self.neighbours: list[list[int]] = [row.nonzero()[0].tolist() for row in related]
        weights = shown + BINDING * constraints.precedes
        self.lead = weights - weights.T
        """`[a, b]`: the nats by which interventions and knowledge prefer a before b."""
        self.slack = SETTLED * len(sample.regime)
        self.form: dict[tuple[int, int], float] = {}
        """The same for neighbours, from what a normal likelihood misses."""
        self._empty: dict[int, list[Selection]] = {}
        self._known: dict[tuple[int, frozenset[int]], float] = {}

    def parents(self, order: list[int]) -> dict[int, list[int]]:
        """The arrows of the best graph without hidden causes in this order."""
        rank, parents = np.argsort(order), {}
        for variable, neighbours in enumerate(self.neighbours):
            later = np.flatnonzero(rank[neighbours] > rank[variable]).tolist()
            sizes = self._start(variable)[0].without(later).sizes
            parents[variable] = [neighbours[block] for block in np.flatnonzero(sizes)]
        return parents

    def swap(self, first: int, second: int, before: list[frozenset[int]]) -> float:
        """The gain if `first` comes just before `second` rather than just after it."""
        own, other = before[first] - {second}, before[second] - {first}
        forward = self._local(first, own) + self._local(second, other | {first})
        backward = self._local(second, other) + self._local(first, own | {second})
        form = self.form.get((first, second), 0.0) - self.form.get((second, first), 0.0)
        return forward - backward + form

    def _local(self, variable: int, before: frozenset[int]) -> float:
        if (score := self._known.get((variable, before))) is None:
            blocks = [
                block for block, each in enumerate(self.neighbours[variable]) if each in before
            ]
            taken = np.array(blocks, dtype=np.int64)
            score = sum(each.best_score(taken) for each in self._start(variable))
            self._known[variable, before] = score
        return score

    def _start(self, variable: int) -> list[Selection]:
        if variable not in self._empty:
            hit, drift = self.hit[:, variable], self.survey.drifts[variable]
            self._empty[variable] = selections(
                self.sample, variable, self.neighbours[variable], hit, drift
            )
        return self._empty[variable]


def greatest(clues: Floats, count: int) -> Bools:
    """The greatest few positive entries of each column."""
    top, columns = np.argsort(-clues, axis=0, kind="stable")[:count], np.arange(clues.shape[1])
    chosen = np.zeros(clues.shape, dtype=np.bool_)
    chosen[top, columns] = clues[top, columns] > 0
    return chosen


def first_order(lead: Floats) -> list[int]:
    """Next comes the variable that the rest lead by least; in a tie, the one that leads most."""
    ahead = np.where(lead > FAINT, lead, 0)
    order, behind = [], ahead.sum(axis=0) + np.sign(lead).sum(axis=0) / len(lead)
    for _ in lead:
        order.append(int(behind.argmin()))
        behind -= ahead[order[-1]]
        behind[order[-1]] = np.inf
    return order


def search(score: OrderScore, start: list[int], budget: Budget) -> list[int]:
    """Reinsert one variable at a time at its best place, until none moves."""
    order, rank = np.array(start), np.argsort(start)
    before = [
        frozenset(each for each in neighbours if rank[each] < rank[variable])
        for variable, neighbours in enumerate(score.neighbours)
    ]
    improved = True
    while improved and not budget.spent("Ordering the variables"):
        improved = False
        for variable in order.tolist():
            improved |= _reinsert(score, order, rank, before, variable)
    return list(order.tolist())


def _reinsert(
    score: OrderScore, order: Ints, rank: Ints, before: list[frozenset[int]], variable: int
) -> bool:
    place = int(rank[variable])
    totals, low, high = _window(score.lead[variable], order, place, score.slack)
    neighbours = sorted([(int(rank[each]), each) for each in score.neighbours[variable]])
    held = before[variable]
    for position, other in neighbours:
        if low <= position < high:
            before[variable] = frozenset(each for at, each in neighbours if at < position)
            totals[position + 1 :] -= score.swap(variable, other, before)
    best = low + totals[low : high + 1].argmax()
    if totals[best] <= totals[place] + IMPROVEMENT:
        before[variable] = held
        return False
    before[variable] = frozenset(each for at, each in neighbours if at < best)
    for position, other in neighbours:
        before[other] = (
            before[other] - {variable} if position < best else before[other] | {variable}
        )
    moved = order.tolist()
    moved.insert(best - (best > place), moved.pop(place))
    order[:], rank[moved] = moved, np.arange(len(moved))
    return True


@compiled
def _window(lead: Floats, order: Ints, place: int, slack: float) -> tuple[Floats, int, int]:
    """What a variable's `lead` gains it just after each `order[p - 1]`, rather than first; and the
    first and the last of the places that are near the best, or its own."""
    totals, best = np.zeros(len(order) + 1), 0.0
    for position in range(len(order)):
        totals[position + 1] = totals[position] - lead[order[position]]
        best = max(best, totals[position + 1])
    low = high = place
    for position in range(len(totals)):
        if totals[position] >= best - slack:
            low, high = min(low, position), max(high, position)
    return totals, low, high
