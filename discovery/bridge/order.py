"""A causal order: influence points forward, and each variable is well fitted by those before it."""

from collections.abc import Collection

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.core.knowledge import Constraints
from kdc.discovery.bridge.blankets import Neighbourhood
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.survey import Survey
from kdc.discovery.problem import Budget

BINDING = 1e12  # the weight of knowledge, in nats: more than any data can muster
IMPROVEMENT = 0.1  # nats; a variable is not moved for less
SUSPECTS = 3  # the targets, of regimes that change a variable's conditional, tried as its parents


def arrow_cost(rows: float, variables: int) -> float:
    """In nats: BIC's price for a coefficient, and a prior of about one parent among them all."""
    return float(np.log(rows) / 2 + np.log(variables) + 1)


class OrderScore:
    """The interventional score of each variable, given which of its neighbours precede it."""

    def __init__(
        self, sample: Sample, survey: Survey, hit: Bools, constraints: Constraints, weights: Floats
    ) -> None:
        # A parent can hide from a regression, but not from the regime that moves it.
        changed = np.minimum(weights, hit.T @ survey.moved(survey.conditional).clip(0))
        top = np.argsort(-changed, axis=0, kind="stable")[:SUSPECTS]
        suspected = np.zeros_like(survey.related)
        np.put_along_axis(suspected, top, np.take_along_axis(changed, top, 0) > 0, 0)
        related = survey.related | suspected | suspected.T
        related &= constraints.allowed | constraints.allowed.T | constraints.confoundable
        self.neighbours: list[list[int]] = [np.flatnonzero(row).tolist() for row in related]
        self.weights = weights + BINDING * constraints.precedes
        """`[earlier, later]`: the loss in putting the pair the other way round."""
        cost = arrow_cost(len(sample.regime), len(sample))
        self._empty = []
        for variable, inputs in enumerate(self.neighbours):
            around = Neighbourhood(
                sample, variable, inputs, hit[:, variable], survey.drifts[variable]
            )
            self._empty.append(around.start(np.full(len(inputs), cost)))
        self._known: dict[tuple[int, frozenset[int]], float] = {}

    def parents(self, order: list[int]) -> dict[int, list[int]]:
        """The arrows of the best graph without hidden causes in this order."""
        rank, parents = np.argsort(order), {}
        for variable, neighbours in enumerate(self.neighbours):
            later = np.flatnonzero(rank[neighbours] > rank[variable]).tolist()
            sizes = self._empty[variable].without(later).sizes
            parents[variable] = [neighbours[block] for block in np.flatnonzero(sizes)]
        return parents

    def local(self, variable: int, before: Collection[int]) -> float:
        """`before` holds neighbours only."""
        key = variable, frozenset(before)
        if key not in self._known:
            neighbours = self.neighbours[variable]
            blocks = [block for block, each in enumerate(neighbours) if each in before]
            self._known[key] = self._empty[variable].best_score(np.array(blocks, dtype=np.int64))
        return self._known[key]


def first_order(weights: Floats) -> list[int]:
    """Within what is known, those that lead many and follow few come first."""
    leads, bound = weights > weights.T, (weights >= BINDING).sum(axis=0)
    return list(np.lexsort((leads.sum(axis=0) - leads.sum(axis=1), bound)).tolist())


def search(score: OrderScore, start: list[int], budget: Budget) -> list[int]:
    """Reinsert one variable at a time at its best place, until none moves."""
    order = start.copy()
    before = [
        set(score.neighbours[variable]).intersection(order[: order.index(variable)])
        for variable in range(len(order))
    ]
    improved = True
    while improved and not budget.spent("Ordering the variables"):
        improved = False
        for variable in order.copy():
            improved |= _reinsert(score, order, before, variable)
    return order


def _reinsert(score: OrderScore, order: list[int], before: list[set[int]], variable: int) -> bool:
    place = order.index(variable)
    del order[place]
    neighbours = sorted((order.index(each), each) for each in score.neighbours[variable])
    # steps[p] is what the variable gains by coming after order[p], rather than just before it.
    steps = score.weights[order, variable] - score.weights[variable, order]
    passed: set[int] = set()
    own = score.local(variable, passed)
    for position, other in neighbours:
        passed.add(other)
        own, last = score.local(variable, passed), own
        others = before[other] - {variable}
        lost = score.local(other, others | {variable}) - score.local(other, others)
        steps[position] += own - last - lost
    totals = np.concatenate([[0.0], np.cumsum(steps)])
    best = int(totals.argmax()) if totals.max() > totals[place] + IMPROVEMENT else place
    order.insert(best, variable)
    before[variable] = {other for position, other in neighbours if position < best}
    for position, other in neighbours:
        (before[other].discard if position < best else before[other].add)(variable)
    return best != place
