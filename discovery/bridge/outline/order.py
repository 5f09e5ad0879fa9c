"""A causal order: influence points forward, and each variable is well fitted by those before it."""

from collections.abc import Collection, Sequence
from itertools import compress
from math import log

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.compiled import compiled
from kdc.core.knowledge import Constraints
from kdc.discovery.bridge.gram.blankets import Neighbourhood
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.gram.scatter import WITHIN_REGIMES
from kdc.discovery.bridge.outline.survey import Survey
from kdc.discovery.problem import Budget

BINDING = 1e12  # the weight of knowledge, in nats: more than any data can muster
IMPROVEMENT = 1.0  # nats; a variable is not moved for less
SUSPECTS = 3  # the targets, of regimes that change a variable's conditional, tried as its parents
FAINT = 20.0  # nats: a smaller lead only breaks ties in the first order
SETTLED = 0.05  # nats a row: an order that interventions show this plainly is not reopened


def arrow_cost(rows: float, variables: int) -> float:
    """In nats: BIC's price for a coefficient, and a prior of about one parent among them all."""
    return log(rows) / 2 + log(variables) + 1


class LocalScore:
    """The interventional score of one variable, given any of some inputs.

    It is fitted in its usual regimes, and again within those that target it. A soft intervention
    leaves the parents at work; were its rows left out, only the reverse arrow would get credit.
    """

    def __init__(
        self, sample: Sample, variable: int, inputs: Sequence[int], hit: Bools, drift: float
    ) -> None:
        self.inputs, self._known = inputs, dict[frozenset[int], float]()
        prices = np.full(len(inputs), arrow_cost(sample.size, len(sample)))
        self._empty = [Neighbourhood(sample, variable, inputs, hit, drift).start(prices)]
        if True in hit:
            own = Neighbourhood(sample, variable, inputs, hit, WITHIN_REGIMES, True).start(
                prices / 2
            )
            self._empty += [own] if own.without([]).sizes.any() else []

    def __call__(self, given: frozenset[int]) -> float:
        if (score := self._known.get(given)) is None:
            blocks = np.array(
                [at for at, each in enumerate(self.inputs) if each in given], dtype=np.int64
            )
            score = self._known[given] = sum([each.best_score(blocks) for each in self._empty])
        return score

    def parents(self, given: Collection[int]) -> list[int]:
        sizes = (
            self._empty[0]
            .without([at for at, each in enumerate(self.inputs) if each not in given])
            .sizes
        )
        return list(compress(self.inputs, sizes))


class OrderScore:
    """The scores of all variables, given which of their neighbours precede them.

    Those of an `earlier` score are kept where neither the neighbours nor the targets differ.
    """

    def __init__(
        self,
        sample: Sample,
        survey: Survey,
        hit: Bools,
        constraints: Constraints,
        shown: Floats,
        earlier: "OrderScore | None" = None,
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
        self.slack = SETTLED * sample.size
        self.form: dict[tuple[int, int], float] = {}
        """The same for neighbours, from what a normal likelihood misses."""
        self._locals: dict[int, LocalScore] = {
            variable: local
            for variable, local in (earlier._locals.items() if earlier else ())
            if earlier
            and local.inputs == self.neighbours[variable]
            and np.array_equal(earlier.hit[:, variable], hit[:, variable])
        }

    def parents(self, order: list[int]) -> dict[int, list[int]]:
        """The arrows of the best graph without hidden causes in this order."""
        return {
            variable: self._local(variable).parents(set(order[:place]))
            for place, variable in enumerate(order)
        }

    def swap(self, first: int, second: int, before: list[frozenset[int]]) -> float:
        """The gain if `first` comes just before `second` rather than just after it."""
        own, other = before[first] - {second}, before[second] - {first}
        leading, following = self._local(first), self._local(second)
        gain = (
            following(other | {first}) - following(other) - leading(own | {second}) + leading(own)
        )
        return gain + self.form.get((first, second), 0.0) - self.form.get((second, first), 0.0)

    def _local(self, variable: int) -> LocalScore:
        if variable not in self._locals:
            hit, drift = self.hit[:, variable], self.survey.drifts[variable]
            self._locals[variable] = LocalScore(
                self.sample, variable, self.neighbours[variable], hit, drift
            )
        return self._locals[variable]


def greatest(clues: Floats, count: int) -> Bools:
    """The greatest few positive entries of each column."""
    top, columns = np.argsort(-clues, axis=0, kind="stable")[:count], np.arange(clues.shape[1])
    chosen = np.zeros(clues.shape, dtype=np.bool_)
    chosen[top, columns] = clues[top, columns] > 0
    return chosen


def first_order(lead: Floats, earlier: list[int] | None = None) -> list[int]:
    """Next comes the variable that the rest lead by least.

    A tie goes by the `earlier` order if there is one, and else to the variable that leads most.
    """
    ahead = np.where(lead > FAINT, lead, 0)
    ties = np.argsort(earlier) if earlier else np.sign(lead).sum(axis=0)
    order, behind = [], ahead.sum(axis=0) + ties / len(lead)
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
    waiting = dict.fromkeys(start)
    while waiting and not budget.spent("Ordering the variables"):
        del waiting[variable := next(iter(waiting))]
        held = before[variable]
        if _reinsert(score, order, rank, before, variable):
            # It has passed these, which changes the choice for them and for their neighbours.
            for other in held ^ before[variable]:
                waiting |= dict.fromkeys(
                    [other, *score.neighbours[other], *score.neighbours[variable]]
                )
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
