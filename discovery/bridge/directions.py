"""Directions that no intervention shows, from the form of mechanisms and the shape of noise."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.bridge.blankets import Neighbourhood
from kdc.discovery.bridge.order import arrow_cost
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.functional.noise import negentropy
from kdc.discovery.functional.verdict import margin, shared_causes

Parents = Mapping[int, Sequence[int]]


class Directions:
    def __init__(self, sample: Sample, hit: Bools, drift: float) -> None:
        self.sample, self.hit, self.drift = sample, hit, drift
        self._fit = cache(self._likelihoods)

    def margins(self, parents: Parents, cause: int, effect: int) -> tuple[float, float]:
        """Nats by which the arrow beats its reverse: with normal noise, and from the noise's shape.

        A regression on or of a discrete variable has no noise term to judge, so only an
        intervention on one of the two can speak there.
        """
        pair = [cause, effect]
        continuous = self.sample.continuous[pair].all()
        if not continuous and not self.hit[:, pair].any():
            return 0.0, 0.0
        given = shared_causes(parents, cause, effect)
        normal = margin(lambda one, inputs: self._fit(one, *inputs)[0], cause, effect, given)
        shape = margin(lambda one, inputs: self._fit(one, *inputs)[1], cause, effect, given)
        return normal, shape if continuous else 0.0

    def corrections(self, parents: Parents) -> Floats:
        """`[earlier, later]`: what a normal likelihood misses about pairs that nobody targets.

        Left alone it gets some wrong for certain: with a uniform cause and a straight effect, the
        reverse regression is curved, and fits better.
        """
        weights, free = np.zeros((len(self.sample),) * 2), ~self.hit.any(axis=0)
        for effect, causes in parents.items():
            for cause in causes:
                if free[cause] and free[effect]:
                    weights[cause, effect] = self.margins(parents, cause, effect)[1]
        return weights

    def _likelihoods(self, variable: int, *inputs: int) -> tuple[float, float]:
        sample, hit = self.sample, self.hit[:, variable]
        around = Neighbourhood(sample, variable, inputs, hit, self.drift)
        cost = arrow_cost(around.rows, len(sample))
        best = around.start(np.full(len(inputs), cost)).climb()
        used = ~(sample.by_row(hit) | sample.missing[[variable, *inputs]].any(axis=0))
        noise = around.fit(best).residual(sample)[used].astype(np.float64)
        return best.score, around.rows * negentropy(noise) if len(noise) else 0.0
