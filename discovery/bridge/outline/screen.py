"""The screen: for each variable, the earlier ones that could be its parents or share a cause."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.compiled import compiled
from kdc.core.knowledge import Constraints
from kdc.discovery.bridge.gram.blankets import blanket
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.gram.sums import Rows
from kdc.discovery.bridge.outline.changes import Changes
from kdc.discovery.bridge.outline.order import arrow_cost, greatest
from kdc.discovery.bridge.outline.survey import Survey
from kdc.discovery.functional.verdict import DECISIVE

NOMINEES = 2  # the most that each kind of clue adds to a variable's candidates
OPEN_BRACKET = 6.0  # nats of change in a residual; one regime in 400 shows as much by chance
PLAIN = 2.5  # standard errors by which a slope must reject one kind of intervention
BATCH = 128  # variables whose residuals are held at once


@dataclass(frozen=True, eq=False)
class Ordering:
    hit: Bools
    """`[regime, variable]`: the targets."""
    order: list[int]
    influence: Floats
    """`[cause, effect]`: the evidence that intervening on the one moves the other."""
    shown: Floats
    """`[earlier, later]`: all the evidence of order that interventions give."""
    by_activity: bool
    """The regimes act on what their targets do, not on the values that are read."""


@dataclass(frozen=True, eq=False)
class Screen(Ordering):
    candidates: list[list[int]]
    """For each variable, in causal order."""
    cut: Bools
    """The targets that are cut off from their causes."""
    randomised: Bools
    """The same; or all targets, if so few seem soft that a wrong order is the likelier cause."""
    overlapping: Bools
    """The regimes whose targets stay within their usual range."""
    unclosed: Bools
    """`[target, variable]`: a regime on the one changes the residual of the other's regression."""

    @cached_property
    def regimes(self) -> list[list[int]]:
        """Those that manipulate each variable's value, and so can tell a cause from a sign."""
        return [[] if self.by_activity else own.nonzero()[0].tolist() for own in self.hit.T]

    def including(self, pairs: Bools) -> Self:
        """With the earlier of each pair among the candidates of the later."""
        rank, candidates = np.argsort(self.order), self.candidates.copy()
        for first, second in np.argwhere(pairs & (rank[:, None] < rank)).tolist():
            if first not in candidates[second]:
                candidates[second] = sorted([*candidates[second], first], key=rank.__getitem__)
        return self if candidates == self.candidates else replace(self, candidates=candidates)

    def admissible(self, allowed: Bools) -> Bools:
        """Each candidate's arrow, and its reverse too unless an influence rules that out."""
        kept = np.zeros_like(allowed)
        for variable, candidates in enumerate(self.candidates):
            kept[candidates, variable] = True
        return np.asarray((kept | kept.T & (self.shown + DECISIVE > self.shown.T)) & allowed)


class Screener:
    """Screens one sample. A later call looks again only at the variables that it could affect.

    A candidate predicts the variable, or its spread, or is a target that changes its law.
    """

    def __init__(self, sample: Sample, survey: Survey, known: Constraints, brackets: bool) -> None:
        self.sample, self.survey, self.known, self.brackets = sample, survey, known, brackets
        self.chosen, self.opened = np.zeros((2, len(sample), len(sample)), dtype=np.bool_)
        self.hard, self.soft = np.zeros((2, len(sample.spans), len(sample)), dtype=np.bool_)
        self._seen: dict[int, tuple[list[int], bytes]] = {}

    def __call__(self, ordering: Ordering, neighbours: list[list[int]] | None) -> Screen:
        """Without `neighbours` to start from, every earlier variable is kept."""
        hit, rank, known = ordering.hit, np.argsort(ordering.order), self.known
        eligible = (rank[:, None] < rank) & (known.allowed | known.confoundable)
        ranks, lost = rank.tolist(), (self.chosen > eligible).sum(axis=0)
        seen = {
            variable: (
                [
                    each
                    for each in (neighbours[variable] if neighbours else ())
                    if ranks[each] < place
                ],
                hit[:, variable].tobytes(),
            )
            for variable, place in enumerate(ranks)
        }
        stale = [each for each, key in seen.items() if lost[each] or self._seen.get(each) != key]
        self._seen = seen
        for start in range(0, len(stale), BATCH):
            self._examine(stale[start : start + BATCH], eligible, hit)
        chosen, order = (
            self.chosen | known.required if neighbours else eligible,
            np.array(ordering.order),
        )
        # Where the kind cannot be seen, as at a root, it is hard only if nearly all others are.
        excess = self.hard.sum() - 4 * self.soft.sum()
        cut = hit & ~self.soft if excess > 1 else self.hard.copy()
        return Screen(
            **vars(ordering),
            candidates=[order[row].tolist() for row in chosen[order].T],
            cut=cut,
            randomised=hit if excess > 5 else cut,
            overlapping=((hit & self.survey.beyond).sum(axis=1) == 0) & self.brackets,
            unclosed=self.opened & chosen & known.confoundable,
        )

    def _examine(self, variables: list[int], eligible: Bools, hit: Bools) -> None:
        sample, own = self.sample, hit[:, variables]
        among, chosen = (
            eligible[:, variables],
            np.zeros((len(sample), len(variables)), dtype=np.bool_),
        )
        residuals = sample.scratch(len(variables), len(sample.ones))
        for place, variable in enumerate(variables):
            near = [each for each in self._seen[variable][0] if among[each, place]]
            fit = blanket(
                sample, variable, among[:, place], own[:, place], self.survey.drifts[variable], near
            )
            chosen[fit.inputs, place], residuals[place] = True, fit.residual(sample)
        self.hard[:, variables] = self.soft[:, variables] = False
        for regime, place in np.argwhere(own).tolist():
            self._judge(regime, variables[place], residuals[place])
        changes = Changes.of(residuals, sample.bounds, sample.control).evidence(self.survey.batch)
        opened = hit.T @ (np.maximum(changes - OPEN_BRACKET, 0) * ~own) * self.brackets
        for clues in (opened, _spread_clues(sample, residuals, own)):
            chosen |= greatest(clues * (among & ~chosen), NOMINEES)
        self.chosen[:, variables], self.opened[:, variables] = chosen, opened > np.log(len(sample))

    def _judge(self, regime: int, target: int, residual: Rows) -> None:
        """Only in a soft regime does the target still follow its usual regression."""
        span, coarse = self.sample.spans[regime], self.sample.coarse
        slope, error = _slope(coarse.terms[coarse.starts[target], span], residual[span])
        self.hard[regime, target] = slope < 1 / 3 and slope < 1 - PLAIN * error
        self.soft[regime, target] = slope > 1 / 3 and slope > PLAIN * error


@compiled
def _slope(values: Rows, residuals: Rows) -> tuple[float, float]:
    """Of the values on their fit, with its standard error. NaN if the fit is flat."""
    count = x_total = y_total = xx = xy = yy = 0.0
    for row in range(len(values)):
        if residuals[row] == residuals[row]:
            x, y = float(values[row] - residuals[row]), float(values[row])
            count, x_total, y_total = count + 1, x_total + x, y_total + y
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
    xx, xy, yy = xx - x_total**2 / count, xy - x_total * y_total / count, yy - y_total**2 / count
    if not (count > 2 and xx > 1e-6 * count):
        return np.nan, np.nan
    return xy / xx, np.sqrt(max(yy / xx - (xy / xx) ** 2, 0.0) / count)


def _spread_clues(sample: Sample, residuals: Rows, hit: Bools) -> Floats:
    """`[input, variable]`: nats by which the input's terms predict the residual's size."""
    core, starts = sample.core, sample.coarse.starts
    _standard_sizes(sizes := core.of(residuals), hit.copy(), core.bounds)
    gains = np.add.reduceat((core.of(sample.coarse.terms) @ sizes.T) ** 2, starts[:-1]) / 2
    return np.asarray(gains - np.diff(starts)[:, None] - arrow_cost(sample.size, len(sample)))


@compiled
def _standard_sizes(residuals: Rows, hit: Bools, bounds: Ints) -> None:
    """Replace each residual by its size, centred and of unit length on the rows that count."""
    for variable in range(len(residuals)):
        own = residuals[variable]
        for regime in range(len(hit)):
            if hit[regime, variable]:
                own[bounds[regime] : bounds[regime + 1]] = np.nan
        count = total = square = 0.0
        for row in range(len(own)):
            size = float(abs(own[row])) if own[row] == own[row] else 0.0
            count += 1.0 if own[row] == own[row] else 0.0
            total, square = total + size, square + size * size
        mean = np.float32(total / max(count, 1))
        scale = np.float32(1 / np.sqrt(max(square - total * float(mean), 1e-9)))
        for row in range(len(own)):
            own[row] = (abs(own[row]) - mean) * scale if own[row] == own[row] else 0
