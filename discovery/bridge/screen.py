"""The screen: for each variable, the earlier ones that could be its parents or share a cause."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.core.knowledge import Constraints
from kdc.discovery.bridge.basis import Rows
from kdc.discovery.bridge.blankets import Fit, blanket
from kdc.discovery.bridge.changes import Changes
from kdc.discovery.bridge.order import arrow_cost
from kdc.discovery.bridge.sample import Sample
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
    unclosed: Bools
    """`[target, variable]`: a regime on the one changes the residual of the other's regression."""

    @cached_property
    def manipulated(self) -> Bools:
        return np.asarray(self.hit.any(axis=0))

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
    fits = [
        blanket(sample, variable, among, hit[:, variable], survey.drifts[variable], near)
        for variable, among in enumerate(eligible.T)
        for near in [[each for each in (neighbours[variable] if neighbours else []) if among[each]]]
    ]
    chosen = constraints.required.copy() if neighbours else eligible.copy()
    unclosed = np.zeros_like(chosen)
    for fit in fits:
        chosen[fit.inputs, fit.variable] = True
    for start in range(0, len(fits), BATCH):
        batch = slice(start, start + BATCH)
        residuals = np.array([fit.residual(sample) for fit in fits[batch]])
        changes = Changes.of(residuals, sample.bounds, sample.control).evidence(survey.batch)
        opened = hit.T @ np.where(hit[:, batch], 0, changes - OPEN_BRACKET).clip(0) * brackets
        unclosed[:, batch] = eligible[:, batch] & (opened > np.log(len(sample)))
        for clue in (opened, _spread_clues(sample, residuals, hit[:, batch])):
            chosen[:, batch] |= _best(np.where(eligible[:, batch] & ~chosen[:, batch], clue, 0))
    candidates = [sorted(np.flatnonzero(row).tolist(), key=rank.__getitem__) for row in chosen.T]
    unclosed &= chosen & constraints.confoundable
    cut = _severed(sample, fits, hit)
    return Screen(**vars(ordering), candidates=candidates, cut=cut, unclosed=unclosed)


def _severed(sample: Sample, fits: list[Fit], hit: Bools) -> Bools:
    """`[regime, variable]`: whether the intervention cuts the target off from all its causes.

    In a soft regime the target still follows its usual regression, with slope 1; in a hard one the
    slope is 0. Where that cannot be seen, as at a root, the regime is taken to be hard only if
    nearly all that can be seen are.
    """
    hard, soft = np.zeros_like(hit), np.zeros_like(hit)
    for regime, variable in np.argwhere(hit):
        fit, span = fits[variable], sample.spans[regime]
        present = ~sample.missing[variable, span]
        if not fit.inputs or present.sum() < 3:
            continue
        values = sample.coarse[sample.starts[variable], span][present]
        usual = (fit.coefficients[0] @ sample.coarse[fit.columns, span])[present]
        (usual_square, cross), (_, square) = np.cov(usual, values)
        if usual_square > 0:
            slope = cross / usual_square
            error = np.sqrt(max(square / usual_square - slope**2, 0) / present.sum())
            hard[regime, variable] = slope < min(1 / 3, 1 - PLAIN * error)
            soft[regime, variable] = slope > max(1 / 3, PLAIN * error)
    return hit & ~soft if hard.sum() > 4 * soft.sum() + 1 else hard


def _spread_clues(sample: Sample, residuals: Rows, hit: Bools) -> Rows:
    """`[input, variable]`: nats by which the input's first terms predict the residual's size."""
    sizes = np.abs(residuals, out=residuals)
    unused = np.isnan(sizes) | sample.by_row(hit.T)
    sizes[unused] = 0
    rows = np.maximum(sizes.shape[1] - unused.sum(axis=1), 1).astype(np.float32)
    sizes -= (sizes.sum(axis=1) / rows)[:, None]
    sizes[unused] = 0
    squares = np.einsum("ij,ij->i", sizes, sizes).clip(np.finfo(np.float32).tiny)
    gains = np.add.reduceat((sample.coarse @ sizes.T) ** 2, sample.starts[:-1]) / squares / 2
    return np.asarray(gains - np.diff(sample.starts)[:, None] - arrow_cost(rows.max(), len(sample)))


def _best(clues: Rows) -> Bools:
    """The greatest few positive entries of each column."""
    ranks = np.argsort(np.argsort(-clues, axis=0, kind="stable"), axis=0)
    return (ranks < NOMINEES) & (clues > 0)
