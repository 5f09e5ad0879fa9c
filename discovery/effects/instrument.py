"""The effect as a ratio of what instruments do to the outcome and to the treatment.

The interval holds each effect that a test of "the instruments are unrelated to the outcome, less
that effect" does not reject (Anderson and Rubin), so it keeps its level as they get weaker.
A weak instrument passes for a strong one in just those samples that mislead the most, so the test
is made more lenient the nearer its first stage came to being refused.
"""

import numpy as np

from kdc.core.arrays import Floats
from kdc.discovery.effects.adjustment import step
from kdc.discovery.effects.curve import Curve, bent
from kdc.discovery.effects.interval import Interval, mean_interval, quantile
from kdc.discovery.effects.sample import Contrast, Sample, Unsuitable, joined
from kdc.discovery.regression import regression
from kdc.geometry.estimated.splines.basis import Design

WEAK = 10.0  # the customary least F statistic of a first stage


def by_instrument(sample: Sample, contrast: Contrast, level: float) -> Interval:
    """The instruments enter through the best prediction of the treatment that they give."""
    predicted = sample.expected(sample.treatment, joined(sample.covariates, sample.through))

    def free(values: Floats) -> Floats:
        return values - sample.expected(values, sample.covariates)

    push, treatment = sample.weights * free(predicted), sample.free_treatment()
    # With a first guess of the effect taken out, the covariates have less of the outcome to fit.
    guess = ratio(push * free(sample.outcome), push * treatment, None, level).value
    outcome = free(sample.outcome - guess * sample.treatment) + guess * treatment
    found = ratio(push * outcome, push * treatment, contrast, level)
    unpredicted = sample.treatment - predicted
    if contrast is None or sample.discrete or not _shifts_only(sample, unpredicted):
        return _as_a_line(found, sample, contrast)
    curved = mean_interval(_controlled(sample, unpredicted, *contrast), level)
    return curved._replace(assumption="what moves the treatment only adds to it")


def by_widening(sample: Sample, contrast: Contrast, level: float) -> Interval:
    """For instruments that scale the treatment's own noise, and leave its mean (Rigobon)."""
    treatment, outcome = (each - sample.mean(each) for each in (sample.treatment, sample.outcome))
    variance = sample.expected(treatment**2, sample.through)
    push = sample.weights * (variance - sample.mean(variance)) * treatment
    return _as_a_line(ratio(push * outcome, push * treatment, contrast, level), sample, contrast)


def _as_a_line(found: Interval, sample: Sample, contrast: Contrast) -> Interval:
    """A ratio is one slope, so it gives the difference between two values only of a line."""
    if contrast is None or len(np.unique(sample.treatment)) == 2:
        return found
    if bent(sample, joined(sample.covariates, sample.through)):
        raise Unsuitable("the effect may be curved, and this measures only its average slope")
    return found._replace(assumption="the effect is linear in the treatment")


def _shifts_only(sample: Sample, unpredicted: Floats) -> bool:
    """Whether the instruments leave the spread of the treatment as it is."""
    causes = joined(sample.covariates, sample.through)
    spread = regression(np.abs(unpredicted), causes, select=True)
    return all(each < len(sample.covariates.inputs) for each in spread.terms.inputs)


def _controlled(sample: Sample, unpredicted: Floats, before: float, after: float) -> Floats:
    """Scores for any curve, by the control function of Newey, Powell and Vella.

    What the instruments leave of the treatment holds all its hidden causes, so adjusting for that
    is enough. The last term corrects for its being fitted.
    """
    controls = joined(sample.covariates, Design.fit(unpredicted[:, None]))
    curve = Curve.of_treatment(sample, controls, additive=True)
    scores, weights, _ = step(sample, curve, before, after)
    rest = sample.outcome - curve.coefficients @ curve.features(-1, sample.treatment)
    leaning = sample.mean((rest - sample.mean(rest)) * unpredicted) / sample.mean(unpredicted**2)
    usual = sample.expected(weights / sample.weights, joined(sample.covariates, sample.through))
    return scores + leaning * sample.weights * usual * unpredicted


def ratio(above: Floats, below: Floats, contrast: Contrast, level: float) -> Interval:
    """Fieller's interval for the ratio of two means, times the size of the contrast."""
    above = above * (1 if contrast is None else contrast[1] - contrast[0])
    top, bottom, reach = above.mean(), below.mean(), quantile(level, len(above)) ** 2
    (top_variance, covariance), (_, bottom_variance) = np.cov(above, below) / len(above)
    strength = max(bottom, 0) ** 2 / max(bottom_variance, np.finfo(float).tiny)
    if strength <= max(WEAK, 2 * reach):
        raise Unsuitable(f"it hardly moves the treatment (F = {strength:.1f})")
    value, reach = top / bottom, reach * (1 + WEAK / strength)
    stderr = (above - value * below).std(ddof=1) / np.sqrt(len(above)) / bottom
    square = bottom**2 - reach * bottom_variance
    middle = (top * bottom - reach * covariance) / square
    half = np.sqrt(max(middle**2 - (top**2 - reach * top_variance) / square, 0))
    return Interval(float(value), float(stderr), float(middle - half), float(middle + half))
