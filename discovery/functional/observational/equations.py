"""Additive equations whose noise may be shared, through a hidden cause, with earlier variables.

A variable is regressed on curves of its parents and on the noise of its partners: the earlier
variables with which it shares a hidden cause. That fits the correlations. Any other earlier
variable must have noise that is independent of its own, and each one that does not is charged for.
The charge is capped, so that one pair which no model fits cannot bend the rest of the graph.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.discovery.bridge.gram.stepwise import Selection
from kdc.discovery.functional.additive import FORCED, Additive, Equation, selection
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.verdict import Pair

PARTNER_PRICE = 1.5  # in arrows: dearer than one, and cheaper than the two that would imitate it
CAP = 1.5  # in arrows: the most that a dependent pair is charged
CHANCE = 2.0  # nats of surprise that independent noise is allowed
SHAPE_ROWS = 100
SIBLING = 1.0  # in arrows: the rebate for partners of each other, whom one hidden cause explains
MET = 20  # the rows in which two noise terms must both be known, to be compared
DIGITS = 2  # equations whose coefficients agree to so many places are one


@dataclass(frozen=True, eq=False)
class Shared:
    equation: Equation
    """Its noise still holds what it shares with the partners."""
    partners: tuple[int, ...]

    @property
    def inputs(self) -> tuple[int, ...]:
        return self.equation.inputs + self.partners


def shape_weight(data: Observations) -> float:
    """Along lines, an arrow that cancels part of a hidden cause leaves noise of a sharper shape
    than the true equation does. So shapes count only as much as in a small sample."""
    return min(SHAPE_ROWS / data.rows, 1.0)


class Equations:
    def __init__(self, curves: Additive, shape_weight: float) -> None:
        self.curves, self.data, self.shape_weight = curves, curves.data, shape_weight
        smooth = self.data.smooth
        self.confoundable: Bools = self.data.known.confoundable & np.outer(smooth, smooth)
        self._best: dict[tuple[int, tuple[Shared, ...]], tuple[Shared, float]] = {}
        self._equations: dict[tuple[bytes, bytes], Equation] = {}
        self._shared: dict[tuple[Equation, tuple[int, ...]], Shared] = {}

    def fit(self, variable: int, earlier: Mapping[int, Shared]) -> tuple[Shared, float]:
        """The best equation and its score, given the equations of those that may enter it."""
        key = variable, tuple(earlier.values())
        if key not in self._best:
            self._best[key] = self._search(*key)
        return self._best[key]

    def surprise(self, first: Equation, second: Equation) -> float:
        """Nats by which the noise terms are more dependent than chance allows."""
        p_value = self.curves.dependence(first, second).p_value
        return max(-float(np.log(p_value + 1e-300)) - CHANCE, 0.0)

    def _search(self, variable: int, before: Sequence[Shared]) -> tuple[Shared, float]:
        """The most dependent variable is made a partner, one at a time, in case that is cheaper."""
        allowed, smooth = self.data.known.allowed[:, variable], self.data.smooth
        earlier = [each.equation for each in before]
        parents = [each.variable for each in earlier if allowed[each.variable]]
        partners = [each for each in earlier if self._may_share(each, variable)]
        arcs = [(each.equation.variable, other) for each in before for other in each.partners]
        testable = [each for each in earlier if smooth[each.variable] and smooth[variable]]
        layout, tried = _Layout(self.curves, variable, parents, partners, arcs), []
        forced: list[int] = []
        while True:
            shared, score = self._solve(layout, forced)
            charges = {
                each.variable: self.surprise(each, shared.equation)
                for each in testable
                if each.variable not in shared.partners
            }
            score -= sum(min(charge, CAP * self.data.price) for charge in charges.values())
            score += (
                SIBLING * self.data.price * any(set(pair) <= set(shared.partners) for pair in arcs)
            )
            tried.append((shared, score))
            suspects = [
                each.variable
                for each in partners
                if each.variable not in forced and charges.get(each.variable, 0) > CHANCE
            ]
            if not suspects:
                return max(tried, key=lambda each: each[1])
            forced.append(max(suspects, key=charges.__getitem__))

    def _may_share(self, equation: Equation, variable: int) -> bool:
        rows = self.data.complete([variable, equation.variable, *equation.inputs])
        met = isinstance(rows, slice) or np.count_nonzero(rows) >= MET
        return bool(met and self.confoundable[equation.variable, variable])

    def _solve(self, layout: "_Layout", forced: Collection[int]) -> tuple[Shared, float]:
        best, score = layout.select(forced)
        if self.data.incomplete[layout.variables].any():
            layout = layout.narrowed(best.sizes)
            best = layout.select(forced, self.data.complete(layout.variables))[0]
        count, parents = len(layout.plain.blocks), layout.plain.inputs(best.sizes)
        taken = zip(layout.partners, best.sizes[count:], strict=True)
        partners = tuple(each.variable for each, size in taken if size)
        edge = layout.starts[count]
        weights = np.append(-best.coefficients()[0, :edge], 1.0)
        used = np.flatnonzero(weights)
        equation = self._equation(layout.variable, parents, layout.own[used], weights[used])
        shared = self._shared.setdefault((equation, partners), Shared(equation, partners))
        return shared, score + self.shape_weight * self.curves.shape(equation)

    def _equation(
        self, variable: int, parents: tuple[int, ...], columns: Ints, weights: Floats
    ) -> Equation:
        key = columns.tobytes(), (weights.round(DIGITS) + 0).tobytes()
        if key not in self._equations:
            rows = self.data.complete([variable, *parents])
            count = len(self.data.values[variable, rows])
            noise = partial(self.curves.residuals, columns, weights, rows)
            self._equations[key] = Equation(
                variable, parents, count, len(columns) - 1, np.nan, noise, columns, weights
            )
        return self._equations[key]


class _Layout:
    """One regression: the parents' curves, the partners' noise terms, and then the response."""

    def __init__(
        self,
        curves: Additive,
        variable: int,
        parents: Sequence[int],
        partners: Sequence[Equation],
        arcs: Sequence[Pair],
    ) -> None:
        self.curves, self.variable, self.parents, self.partners = (
            curves,
            variable,
            parents,
            partners,
        )
        self.own, starts, _ = self.plain = curves.layout(variable, parents)
        self.starts = np.append(starts, starts[-1] + 1 + np.arange(len(partners)))
        self.columns = np.concatenate([self.own, *(each.columns for each in partners)])
        self.variables = [
            variable,
            *parents,
            *(k for q in partners for k in (q.variable, *q.inputs)),
        ]
        edge, outputs = starts[-1], curves.outputs[variable]
        self.mixing = np.zeros((self.starts[-1] + outputs, len(self.columns)))
        self.mixing[:edge, :edge] = np.eye(edge)
        self.mixing[-outputs:, edge : len(self.own)] = np.eye(outputs)
        column = len(self.own)
        for row, each in enumerate(partners, start=edge):
            self.mixing[row, column : column + len(each.columns)] = each.weights
            column += len(each.columns)
        self.arcs = arcs
        self._isolate({each.variable: row for row, each in enumerate(partners, start=edge)})

    def _isolate(self, row_of: Mapping[int, int]) -> None:
        """Keep of each noise term only what the others of its district do not explain.

        Its coefficient is then 0 exactly if it is uncorrelated with the response's noise. These are
        the pseudo-variables of Drton, Eichler and Richardson (2009).
        """
        districts: dict[int, frozenset[int]] = {}
        for a, b in self.arcs:
            if a in row_of and b in row_of:
                merged = districts.get(a, frozenset([a])) | districts.get(b, frozenset([b]))
                districts |= dict.fromkeys(merged, merged)
        for district in set(districts.values()):
            rows = [row_of[each] for each in sorted(district)]
            noises = self.mixing[rows]
            scatter = noises @ self.curves.scatter(self.columns, slice(None))[0] @ noises.T
            precision = np.linalg.inv(scatter + 1e-9 * np.eye(len(rows)))
            self.mixing[rows] = precision @ noises / precision.diagonal()[:, None]

    def narrowed(self, sizes: Ints) -> "_Layout":
        partners = list(compress(self.partners, sizes[len(self.plain.blocks) :]))
        return _Layout(self.curves, self.variable, self.plain.inputs(sizes), partners, self.arcs)

    def select(
        self, forced: Collection[int], rows: Bools | slice = slice(None)
    ) -> tuple[Selection, float]:
        """A partner and an arrow can stand in for each other, so each choice is tried undone."""
        data = self.curves.data
        prices = [data.price] * len(self.plain.blocks) + [PARTNER_PRICE * data.price] * len(
            self.partners
        )
        entry = self.curves.entry(self.plain, data.required(self.variable))
        sharing = [FORCED if q.variable in forced else prices[-1] for q in self.partners]
        entry = np.append(entry, sharing)
        gram, count = self.curves.scatter(self.columns, rows)
        best = selection(self.mixing @ gram @ self.mixing.T, self.starts, entry, count)
        costs = best.climb().costs
        for block in np.flatnonzero(best.sizes).tolist() if self.partners else ():
            if best.sizes[block] and entry[block] > 0 and np.count_nonzero(best.sizes) > 1:
                other = best.without([block]).priced(costs)
                best = other if other.score > best.score + 1e-6 else best
        return best, best.score + float((best.sizes > 0) @ (entry - prices))
