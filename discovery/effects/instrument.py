"""The effect as a ratio of what instruments do to the outcome and to the treatment.

The interval holds each effect that a test of "the instruments are unrelated to the outcome, less
that effect" does not reject (Anderson and Rubin), so it keeps its level as they get weaker.
"""

import numpy as np

from kdc.core.arrays import Floats
from kdc.discovery.effects.interval import Interval, quantile
from kdc.discovery.effects.sample import Contrast, Sample, Unsuitable, joined

WEAK = 10.0  # the customary least F statistic of a first stage


def by_instrument(sample: Sample, contrast: Contrast, level: float) -> Interval:
    """The instruments enter through the best prediction of the treatment that they give."""
    predicted = sample.expected(sample.treatment, joined(sample.covariates, sample.through))

    def free(values: Floats) -> Floats:
        return values - sample.expected(values, sample.covariates)

    push, treatment = free(predicted), sample.free_treatment()
    # With a first guess of the effect taken out, the covariates have less of the outcome to fit.
    guess = ratio(push * free(sample.outcome), push * treatment, None, level).value
    outcome = free(sample.outcome - guess * sample.treatment) + guess * treatment
    return ratio(push * outcome, push * treatment, contrast, level)


def by_widening(sample: Sample, contrast: Contrast, level: float) -> Interval:
    """For instruments that scale the treatment's own noise, and leave its mean (Rigobon)."""
    treatment, outcome = (each - each.mean() for each in (sample.treatment, sample.outcome))
    variance = sample.expected(treatment**2, sample.through)
    push = (variance - variance.mean()) * treatment
    return ratio(push * outcome, push * treatment, contrast, level)


def ratio(above: Floats, below: Floats, contrast: Contrast, level: float) -> Interval:
    """Fieller's interval for the ratio of two means, times the size of the contrast."""
    above = above * (1 if contrast is None else contrast[1] - contrast[0])
    top, bottom, reach = above.mean(), below.mean(), quantile(level, len(above)) ** 2
    (top_variance, covariance), (_, bottom_variance) = np.cov(above, below) / len(above)
    strength = max(bottom, 0) ** 2 / max(bottom_variance, np.finfo(float).tiny)
    if strength <= max(WEAK, reach):
        raise Unsuitable(f"it hardly moves the treatment (F = {strength:.1f})")
    value = top / bottom
    stderr = (above - value * below).std(ddof=1) / np.sqrt(len(above)) / bottom
    square = bottom**2 - reach * bottom_variance
    middle = (top * bottom - reach * covariance) / square
    half = np.sqrt(max(middle**2 - (top**2 - reach * top_variance) / square, 0))
    return Interval(float(value), float(stderr), float(middle - half), float(middle + half))
