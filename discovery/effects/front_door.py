"""The effect through mediators, in two unconfounded steps.

The first is what the mediators do to the outcome, with the treatment held fixed. Averaging that
over the treatment gives a stand-in for the outcome which no hidden cause touches. The second is the
effect of the treatment on the stand-in. The score adds the errors of both steps and of the average.
"""

from dataclasses import replace

import numpy as np

from kdc.discovery.effects.adjustment import adjusted
from kdc.discovery.effects.assignment import assignment
from kdc.discovery.effects.curve import Curve
from kdc.discovery.effects.interval import Interval, mean_interval
from kdc.discovery.effects.sample import Contrast, Sample


def by_front_door(sample: Sample, contrast: Contrast, level: float) -> Interval:
    for mediator in sample.through.values.T:
        sample.free(mediator, sample.treated, "a mediator does not vary apart from the treatment")
    curve, law = Curve.fit(sample, sample.treated, sample.through), assignment(sample)
    averaged = np.zeros_like(curve.influence)
    heights = np.empty_like(law.chances)
    for point, (value, chance) in enumerate(zip(law.values, law.chances, strict=True)):
        features = curve.features(len(sample.covariates.inputs), value)
        averaged += chance * features
        heights[point] = curve.coefficients @ features
    second = adjusted(replace(sample, outcome=curve.coefficients @ averaged), contrast)
    weights = (second.weights - sample.weights * second.weights.mean()) / len(second.weights)
    effects = heights @ weights
    of_the_average = sample.weighted(effects[law.taken] - effects @ law.chances)
    of_the_first = (averaged @ weights) @ curve.influence
    scores = second.scores + of_the_first + of_the_average - of_the_average.mean()
    return mean_interval(scores, level, second.caution)
