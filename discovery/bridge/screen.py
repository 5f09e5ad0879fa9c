"""The screen: for each variable, the earlier ones that could be its parents or share a cause."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.compiled import compiled
from kdc.core.knowledge import Constraints
from kdc.discovery.bridge.blankets import blanket
from kdc.discovery.bridge.changes import Changes
from kdc.discovery.bridge.influence import pair_sums
from kdc.discovery.bridge.order import arrow_cost, greatest
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.sums import Rows
from kdc.discovery.bridge.survey import Survey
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


@dataclass(frozen=True, eq=False)
class Screen(Ordering):
    candidates: list[list[int]]
    """For each variable, in causal order."""
    cut: Bools
    """The targets that are cut off from their causes."""
    overlapping: Bools
    """The regimes whose targets stay within their usual range."""
    unclosed: Bools
    """`[target, variable]`: a regime on the one changes the residual of the other's regression."""

    @cached_property
    def regimes(self) -> list[list[int]]:
        """Those that target each variable."""
        return [column.nonzero()[0].tolist() for column in self.hit.T]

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


def screen(
    sample: Sample,
    survey: Survey,
    ordering: Ordering,
    neighbours: list[list[int]] | None,
    constraints: Constraints,
    brackets: bool,
) -> Screen:
    """A candidate predicts the variable, or its spread, or is a target that changes its law.

    Without `neighbours` to start from, every earlier variable is kept.
    """
    hit, rank = ordering.hit, np.argsort(ordering.order)
    eligible = (rank[:, None] < rank) & (constraints.allowed | constraints.confoundable)
    chosen = constraints.required.copy() if neighbours else eligible.copy()
    unclosed, (hard, soft) = np.zeros_like(chosen), np.zeros((2, *hit.shape), dtype=np.bool_)
    for start in range(0, len(sample), BATCH):
        batch = slice(start, start + BATCH)
        residuals = np.empty_like(sample.standard[batch])
        for variable, among in enumerate(eligible.T[batch], start):
            near = [each for each in neighbours[variable] if among[each]] if neighbours else []
            fit = blanket(sample, variable, among, hit[:, variable], survey.drifts[variable], near)
            chosen[fit.inputs, variable], residuals[variable - start] = True, fit.residual(sample)
        changes = Changes.of(residuals, sample.bounds, sample.control).evidence(survey.batch)
        opened = hit.T @ (np.maximum(changes - OPEN_BRACKET, 0) * ~hit[:, batch]) * brackets
        unclosed[:, batch] = eligible[:, batch] & (opened > np.log(len(sample)))
        hard[:, batch], soft[:, batch] = _kinds(sample, residuals, hit[:, batch], start)
        for clues in (opened, _spread_clues(sample, residuals, hit[:, batch])):
            chosen[:, batch] |= greatest(clues * (eligible[:, batch] & ~chosen[:, batch]), NOMINEES)
    order = np.array(ordering.order)
    candidates = [order[row].tolist() for row in chosen[order].T]
    unclosed &= chosen & constraints.confoundable
    # Where the kind cannot be seen, as at a root, it is hard only if nearly all that can be are.
    cut = hit & ~soft if hard.sum() > 4 * soft.sum() + 1 else hard
    overlapping = (hit & survey.beyond).sum(axis=1) == 0
    return Screen(
        **vars(ordering), candidates=candidates, cut=cut, overlapping=overlapping, unclosed=unclosed
    )


def _kinds(sample: Sample, residuals: Rows, hit: Bools, first: int) -> tuple[Bools, Bools]:
    """`[regime, variable]`: the interventions that are plainly hard, and those plainly soft.

    In a soft regime the target still follows its usual regression, with slope 1; in a hard one the
    slope is 0.
    """
    regimes, targets = np.nonzero(hit)
    rows, square, cross, unfitted = pair_sums(sample, targets + first, residuals, targets, regimes)
    usual = square - 2 * cross + unfitted
    seen = (usual > 1e-6 * (square + rows)) & (rows > 2)
    usual[~seen] = np.inf
    slope = (square - cross) / usual
    error = np.sqrt(np.maximum(square / usual - slope**2, 0) / np.maximum(rows, 1))
    hard, soft = np.zeros_like(hit), np.zeros_like(hit)
    hard[regimes, targets] = seen & (slope < np.minimum(1 / 3, 1 - PLAIN * error))
    soft[regimes, targets] = seen & (slope > np.maximum(1 / 3, PLAIN * error))
    return hard, soft


def _spread_clues(sample: Sample, residuals: Rows, hit: Bools) -> Floats:
    """`[input, variable]`: nats by which the input's terms predict the residual's size."""
    _standard_sizes(residuals, hit.copy(), sample.bounds)
    starts = sample.coarse.starts
    gains = np.add.reduceat((sample.coarse.terms @ residuals.T) ** 2, starts[:-1]) / 2
    return np.asarray(
        gains - np.diff(starts)[:, None] - arrow_cost(len(sample.regime), len(sample))
    )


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
