"""What a mechanism's flow may be given: the values of earlier variables, and their noises.

An intervention on a variable moves its value and takes away its noise. So a flow that follows the
value has an arrow, and one that follows the noise has a hidden cause in common.
"""

from collections.abc import Collection
from enum import Enum
from typing import NamedTuple

import numpy as np
import torch

from kdc.core.arrays import Floats, Ints
from kdc.discovery.skfm.outline import Outline

WILDEST = 3.5  # standard deviations, at which what should be standard normal is clipped
NOMINEES = 3  # the most that one search adds to a variable's candidates


class Role(Enum):
    """The value is what an input costs, as a multiple of the price. Ties go to the cheapest."""

    VALUE = 1.0
    NOISE = 1.2
    ECHO = 1.4
    """The noise, in the regimes that target its variable and may leave its causes in place."""


class Source(NamedTuple):
    variable: int
    role: Role
    state: int = 0
    """Which indicator, of a categorical variable's value."""


class Inputs:
    def __init__(self, outline: Outline) -> None:
        self.outline, table = outline, outline.atlas.table
        self.columns: dict[Source, Floats] = {}
        noises = np.nan_to_num(outline.atlas.noise()).clip(-WILDEST, WILDEST).T
        for at, variable in enumerate(outline.atlas.flow.variables):
            for state, own in enumerate(variable.features(torch.tensor(table.values[:, at]))):
                self.columns[Source(at, Role.VALUE, state)] = own.numpy()
            targeted = table.targeted[table.regime, at]
            echoing = targeted & ~outline.severed[table.regime, at]
            for role, rows in ((Role.NOISE, ~targeted), (Role.ECHO, echoing)):
                if noises[at, rows].any():
                    self.columns[Source(at, role)] = noises[at] * rows
        levels = [self.columns[Source(at, Role.VALUE)] for at in range(len(table.names))]
        self._levels = np.nan_to_num(levels).clip(-WILDEST, WILDEST)

    def of(self, variable: int, candidates: Collection[int]) -> list[Source]:
        """Those that the knowledge admits."""
        known, offered = self.outline.known, []
        for source in self.columns:
            allowed = known.allowed[source.variable, variable]
            if source.role is not Role.VALUE:
                twin = allowed and self.is_own_noise(source.variable)
                allowed = known.confoundable[source.variable, variable] and not twin
            if allowed and source.variable in candidates:
                offered.append(source)
        return offered

    def is_own_noise(self, variable: int) -> bool:
        """True of a root that nobody targets. An arrow from it and a hidden cause fit alike."""
        targeted = self.outline.atlas.table.targeted[:, variable].any()
        return not (targeted or self.outline.candidates(variable))

    def usable_rows(self, variable: int, sources: list[Source], among: Ints) -> Ints:
        """Where the variable follows its own mechanism, and nothing is missing."""
        table = self.outline.atlas.table
        total = table.values[:, variable] + sum(self.columns[each] for each in sources)
        usable = ~table.targeted[table.regime, variable] & ~np.isnan(total)
        return np.compress(usable[among], among)

    def nominees(
        self, variable: int, chart: Floats, tried: Collection[int], bar: float
    ) -> list[int]:
        """Earlier variables that a flow's chart still depends on, by more than `bar` nats.

        Score tests look at the chart's level, size and skew, against curves and products.
        """
        rows = ~np.isnan(chart)
        z, levels = chart[rows].clip(-WILDEST, WILDEST), self._levels[:variable, rows]
        levels = standardised(levels)
        curves = standardised(np.stack([levels, np.abs(levels), np.sin(2 * levels)]))
        gains = np.zeros(variable)
        for score in standardised(np.array([z, np.abs(z), np.sin(2 * z)])):
            alone = ((curves @ score) ** 2).max(axis=0)
            squares = levels * levels
            paired = ((levels * score) @ levels.T) ** 2 / (squares @ squares.T + 1)
            gains += np.maximum(alone / len(z), paired.max(axis=1, initial=0)) / 2
        gains[list(tried)] = 0
        return [at for at in np.argsort(-gains)[:NOMINEES].tolist() if gains[at] > bar]


def standardised(values: Floats) -> Floats:
    """Along the last axis. What is constant becomes 0."""
    centred = values - values.mean(axis=-1, keepdims=True)
    return np.asarray(centred / (centred.std(axis=-1, keepdims=True) + 1e-9))
