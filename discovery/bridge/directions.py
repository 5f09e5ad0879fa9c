"""Directions that no intervention shows, from the form of mechanisms and the shape of noise."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.bridge.blankets import Neighbourhood
from kdc.discovery.bridge.order import arrow_cost
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.survey import Survey
from kdc.discovery.functional.noise import negentropy
from kdc.discovery.functional.verdict import shared_causes

Parents = Mapping[int, Sequence[int]]

STRAIGHT = (
    0.002  # nats a row: curves that gain less than this over lines leave a mechanism straight
)


class Directions:
    """Each reading of a pair is weighed three ways, in nats: by normal likelihood, by what curves
    add to lines in that, and by what the shape of the noise adds to it."""

    def __init__(self, sample: Sample, survey: Survey, hit: Bools) -> None:
        self.sample, self.survey, self.hit = sample, survey, hit
        self._fit = cache(self._likelihoods)

    def margin(self, parents: Parents, cause: int, effect: int) -> float:
        """Nats by which the arrow beats its reverse."""
        normal, misleading, shape = self._compare(parents, cause, effect)
        return normal + shape - misleading

    def corrections(self, parents: Parents) -> Floats:
        """`[earlier, later]`: what a normal likelihood misses about pairs that nobody targets."""
        weights, free = np.zeros((len(self.sample),) * 2), ~self.hit.any(axis=0)
        for effect, causes in parents.items():
            for cause in causes:
                if free[cause] and free[effect]:
                    _, misleading, shape = self._compare(parents, cause, effect)
                    weights[cause, effect] = shape - 2 * misleading
        return weights

    def _compare(self, parents: Parents, cause: int, effect: int) -> tuple[float, float, float]:
        """The normal margin, the part of it that misleads, and the margin from shapes.

        A straight effect of a cause that is not normal has a curved reverse, which fits better. So
        where one reading is straight, the other's curves are no evidence for it. A discrete
        variable has no noise term to judge, and only an intervention can speak for it.
        """
        pair = [cause, effect]
        continuous = self.sample.continuous[pair].all()
        if not continuous and not self.hit[:, pair].any():
            return 0.0, 0.0, 0.0
        given = shared_causes(parents, cause, effect)
        forward = self._fit(cause, *given), self._fit(effect, *given, cause)
        backward = self._fit(effect, *given), self._fit(cause, *given, effect)
        normal, _, shape = sum(forward) - sum(backward)
        bends = forward[1][1], backward[1][1]
        straight = min(bends) < STRAIGHT * len(self.sample.regime) and min(bends) >= 0
        return normal, bends[0] - bends[1] if straight else 0.0, shape if continuous else 0.0

    def _likelihoods(self, variable: int, *inputs: int) -> Floats:
        """The bend is that in the last input, and -1 if that input is left out."""
        sample, hit = self.sample, self.hit[:, variable]
        around = Neighbourhood(sample, variable, inputs, hit, self.survey.drifts[variable])
        best = around.start(np.full(len(inputs), arrow_cost(around.rows, len(sample)))).climb()
        bend = -1.0
        if inputs and best.sizes[-1]:
            line = around.start(best.costs[:, 1])
            line.costs[-1, 2:] = np.inf
            bend = max(best.score - line.climb().score, 0.0) if line.climb().sizes[-1] else -1.0
        used = ~(sample.by_row(hit) | sample.missing[[variable, *inputs]].any(axis=0))
        noise = around.fit(best).residual(sample)[used].astype(np.float64)
        return np.array([best.score, bend, around.rows * negentropy(noise) if len(noise) else 0.0])
