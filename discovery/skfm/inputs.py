"""What a mechanism's flow may be given: the values of earlier variables, and their noises.

An intervention on a variable moves its value and takes away its noise. So a flow that follows the
value has an arrow, and one that follows the noise has a hidden cause in common.
"""

from collections.abc import Collection, Iterable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import torch

from kdc.core.arrays import Floats, Ints
from kdc.discovery.skfm.outline import Outline

WILDEST = 3.5  # standard deviations, at which what should be standard normal is clipped
NOMINEES = 4  # the most that one search adds to a variable's inputs
CLUE = 12.0  # nats in the score tests that make an input worth trying


class Role(Enum):
    VALUE = auto()
    NOISE = auto()


class Source(NamedTuple):
    variable: int
    role: Role


class Inputs:
    """`columns` are `[feature, row]`.

    A noise is 0 where its variable is a target. The flow is told where that is, since it knows less
    of the hidden cause there, and is given the target's own noise unless that is cut off from it.
    """

    def __init__(self, outline: Outline) -> None:
        self.outline, table = outline, outline.atlas.table
        self.columns: dict[Source, Floats] = {}
        self.targeted = table.targeted[table.regime].T
        self._charts = outline.atlas.noise().clip(-WILDEST, WILDEST).T
        noises = np.nan_to_num(self._charts)
        self._noises = noises * ~self.targeted
        echoes = noises * (self.targeted & ~outline.severed[table.regime].T)
        for at, variable in enumerate(outline.atlas.flow.variables):
            own = variable.features(torch.tensor(table.values[:, at]))
            self.columns[Source(at, Role.VALUE)] = own.numpy()
            features = np.array([self._noises[at], self.targeted[at], echoes[at]])
            if noises[at].any():
                self.columns[Source(at, Role.NOISE)] = features[features.any(axis=1)]
        levels = [self.columns[Source(at, Role.VALUE)][0] for at in range(len(table.names))]
        self._levels = np.nan_to_num(levels).clip(-WILDEST, WILDEST)

    def admitted(self, variable: int, role: Role, candidates: Collection[int]) -> list[Source]:
        """Those that exist, and that the knowledge allows."""
        known = self.outline.known
        allowed = known.allowed[:, variable]
        if role is Role.NOISE:
            twins = allowed & [self.is_own_noise(each) for each in range(len(allowed))]
            allowed = known.confoundable[:, variable] & ~twins
        sources = (Source(each, role) for each in sorted({*candidates}) if allowed[each])
        return [each for each in sources if each in self.columns]

    def is_own_noise(self, variable: int) -> bool:
        """True of a root that nobody targets. An arrow from it and a hidden cause fit alike."""
        return not (self.targeted[variable].any() or self.outline.candidates(variable))

    def features(self, sources: Iterable[Source]) -> Floats:
        return np.vstack([self._levels[:0], *(self.columns[each] for each in sources)])

    def usable_rows(self, variable: int, sources: Iterable[Source], among: Ints) -> Ints:
        """Where the variable follows its own mechanism, and nothing is missing."""
        total = self.outline.atlas.table.values[:, variable] + self.features(sources).sum(axis=0)
        return np.compress((~self.targeted[variable] & ~np.isnan(total))[among], among)

    def overlooked(self, variable: int) -> list[int]:
        """Earlier variables outside the screen on which the variable's chart still depends."""
        chart = np.where(self.targeted[variable], np.nan, self._charts[variable])
        gains = _clues(chart, self._levels[:variable], self._levels[:variable])
        gains[self.outline.candidates(variable)] = 0
        return _best(gains)

    def echoed(self, variable: int, chart: Floats, known: list[int]) -> list[int]:
        """Other earlier variables whose noises predict a chart, or whose regimes upset it."""
        noises, levels = self._noises[:variable], self._levels[:variable]
        others = levels[self.outline.candidates(variable)]
        imposed = levels * self.targeted[:variable]
        gains = _clues(chart, noises, others) + _clues(chart, imposed, others[:0])
        gains[known] = 0
        return _best(gains)


def _clues(chart: Floats, suspects: Floats, others: Floats) -> Floats:
    """Nats by which each suspect predicts the chart's level, size, skew and peaks.

    Each is a score test of the suspect's best curve, or of its best product with one of `others`.
    """
    rows, gains = ~np.isnan(chart), np.zeros(len(suspects))
    if not rows.any():
        return gains
    suspects, others = standardised(suspects[:, rows]), standardised(others[:, rows])
    curves, variances = shapes(suspects), suspects**2 @ others.T**2 + 1
    z = chart[rows].clip(-WILDEST, WILDEST)
    for score in (*shapes(z), standardised(np.cos(3 * z))):
        alone = ((curves @ score) ** 2).max(axis=0) / len(score)
        paired = ((suspects * score) @ others.T) ** 2 / variances
        gains += np.maximum(alone, paired.max(axis=1, initial=0)) / 2
    return gains


def _best(gains: Floats) -> list[int]:
    return [at for at in np.argsort(-gains)[:NOMINEES].tolist() if gains[at] > CLUE]


def shapes(values: Floats) -> Floats:
    """Three views of values that are about standard normal: a line, a bowl and a wave."""
    return standardised(np.stack([values, np.hypot(1, values), np.sin(2 * values)]))


def standardised(values: Floats) -> Floats:
    """Along the last axis. What is constant becomes 0."""
    centred = values - values.mean(axis=-1, keepdims=True)
    return np.asarray(centred / (centred.std(axis=-1, keepdims=True) + 1e-9))
