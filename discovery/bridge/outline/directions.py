"""Directions that no influence shows, from the form of mechanisms and the shape of noise."""

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.bridge.gram.basis import expand, rescaled
from kdc.discovery.bridge.gram.blankets import Fit, Neighbourhood
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.gram.sums import centre
from kdc.discovery.bridge.outline.order import LocalScore, arrow_cost
from kdc.discovery.bridge.outline.survey import Survey
from kdc.discovery.functional.verdict import DECISIVE, Parents, arrows_of, shared_causes

CAUSE_TERMS, EFFECT_TERMS = 6, 4
CLEARER = 3.0  # how many times more dependence a reading must leave, to lose by that alone
MISFIT = 0.01  # nats a row: a reading that leaves more dependence than this is wrong in form
PLAIN = 0.005  # nats a row by which interventions settle a direction, whatever the noise


class Directions:
    """The two readings of a pair are weighed twice, in nats.

    Normal likelihood is sharp, but is misled by noise of other shapes: a straight effect of such a
    cause has a curved reverse, which fits better. The true reading alone leaves two independent
    noise terms, so where that test is clear it has the last word.
    """

    def __init__(self, sample: Sample, survey: Survey, hit: Bools, by_activity: bool) -> None:
        self.sample, self.survey, self.hit = sample, survey, hit
        self.targeted = np.asarray(hit.any(axis=0) & (not by_activity))

    def margin(self, parents: Parents, cause: int, effect: int) -> float:
        """By how much the arrow beats its reverse."""
        given = shared_causes(parents, cause, effect)
        likelihood = self._likelihood(given, cause, effect)
        targeted = self.targeted[cause] or self.targeted[effect]
        if not self.sample.continuous[[cause, effect]].all():
            return likelihood if targeted else 0.0  # a discrete variable has no noise to judge
        if targeted and likelihood > PLAIN * self.sample.size + DECISIVE:
            return likelihood
        return self._checked(likelihood, given, cause, effect)

    def corrections(self, parents: Parents) -> dict[tuple[int, int], float]:
        """What a normal likelihood misses about arrows between variables that nobody targets."""
        free, corrections = self.sample.continuous & ~self.targeted, {}
        for cause, effect in arrows_of(parents):
            if free[cause] and free[effect]:
                given = shared_causes(parents, cause, effect)
                likelihood = self._likelihood(given, cause, effect)
                if (checked := self._checked(likelihood, given, cause, effect)) < 0:
                    corrections[cause, effect] = checked - likelihood
        return corrections

    def _checked(self, likelihood: float, given: list[int], cause: int, effect: int) -> float:
        """The margin in likelihood, unless the noise terms overrule it, or neither reading fits."""
        forward, backward = self._left(given, cause, effect), self._left(given, effect, cause)
        lead = backward - forward
        if max(forward, backward) > CLEARER * (min(forward, backward) + DECISIVE):
            return lead
        contrary = lead * likelihood < 0 and abs(lead) > DECISIVE
        misfit = min(forward, backward) > DECISIVE + MISFIT * self.sample.size
        return 0.0 if contrary or misfit else likelihood

    def _likelihood(self, given: list[int], cause: int, effect: int) -> float:
        return self._gain(given, cause, effect) - self._gain(given, effect, cause)

    def _gain(self, given: list[int], cause: int, effect: int) -> float:
        hit, drift, inputs = self.hit[:, effect], self.survey.drifts[effect], [*given, cause]
        score = LocalScore(self.sample, effect, inputs, hit, drift)
        return score(frozenset(inputs)) - score(frozenset(given))

    def _left(self, given: list[int], cause: int, effect: int) -> float:
        """The information that one reading's two noise terms share, within regimes."""
        sample = self.sample
        fits = self._fit(cause, *given), self._fit(effect, *given, cause)
        noises = np.array([fit.residual(sample) for fit in fits])
        unused = sample.by_row(self.hit[:, cause] | self.hit[:, effect])
        unused |= sample.missing[[cause, effect, *given]].any(axis=0)
        noises[:, unused] = 0
        # What the coarse fit missed of the curve is no dependence of the noise.
        finer = sample.terms(cause) * ~unused
        noises[1] -= np.linalg.lstsq(finer @ finer.T, finer @ noises[1])[0] @ finer
        centre(noises, sample.bounds)
        noises[:, unused] = np.nan
        first = expand(rescaled(noises[0]), CAUSE_TERMS)
        cross = first @ expand(rescaled(noises[1]), EFFECT_TERMS).T
        rows = max(len(unused) - np.count_nonzero(unused), 1)
        return max(float((cross**2).sum() / rows - cross.size) / 2, 0.0)

    def _fit(self, variable: int, *inputs: int) -> Fit:
        sample, hit = self.sample, self.hit[:, variable]
        around = Neighbourhood(sample, variable, inputs, hit, self.survey.drifts[variable])
        best = around.start(np.full(len(inputs), arrow_cost(around.rows, len(sample)))).climb()
        return around.fit(best)
