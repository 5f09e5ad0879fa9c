"""How the treatment is distributed, given the covariates."""

from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.discovery.effects.sample import Sample

BINS = 9  # points that stand for a continuous treatment in each row
LEAST_SPREAD = 0.3  # of a row, against the average: it bounds the weight of any one row


@dataclass(frozen=True, eq=False)
class Assignment:
    """In each row a few values of the treatment, with their chances. Both are `[point, row]`."""

    values: Floats
    chances: Floats
    taken: Ints
    """The point that stands for the row's own treatment."""


@dataclass(frozen=True, eq=False)
class Spread:
    """A numeric treatment as mean + deviation * noise, where the noise has variance 1."""

    mean: Floats
    deviation: Floats
    noise: Floats

    @classmethod
    def fit(cls, sample: Sample) -> "Spread":
        free = sample.free_treatment()
        size = np.abs(free)
        shape = np.maximum(sample.expected(size, sample.covariates), LEAST_SPREAD * size.mean())
        deviation = shape * np.sqrt(sample.mean((free / shape) ** 2))
        return cls(sample.treatment - free, deviation, free / deviation)

    def assignment(self, treatment: Floats) -> Assignment:
        """The points are the means of equally likely bins of the noise."""
        taken = self.noise.argsort().argsort() * BINS // len(self.noise)
        points = np.bincount(taken, self.noise) / np.bincount(taken)
        values = (self.mean + np.outer(points, self.deviation)).clip(
            treatment.min(), treatment.max()
        )
        return Assignment(values, np.full(values.shape, 1 / BINS), taken)


def assignment(sample: Sample) -> Assignment:
    if not sample.discrete:
        return Spread.fit(sample).assignment(sample.treatment)
    states, taken = np.unique(sample.treatment, return_inverse=True)
    chances = np.array([sample.expected(sample.treatment == s, sample.covariates) for s in states])
    values = np.broadcast_to(states[:, None], chances.shape)
    return Assignment(values, chances / chances.sum(axis=0), taken)
