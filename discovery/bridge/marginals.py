"""Putting each variable on a scale where effects add and noise has one spread."""

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.discovery.bridge.basis import Rows, expand
from kdc.discovery.logarithms import logarithms

WILD = 0.005  # values beyond this quantile by more than the whole range within it are pulled in
LOG_GAIN = 0.02  # log-likelihood a row by which logarithms must beat the scale that was given
WITNESSES = 8  # the variables on which a candidate for logarithms is regressed
WITNESS_TERMS = 4
TRIAL_ROWS = 5000  # enough to choose between two scales


def standardise(values: Floats) -> Rows:
    """One variable in units of its spread, with wild values pulled in. NaN stays NaN."""
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    if not len(ordered):
        return values.astype(np.float32)
    edge = int(WILD * len(ordered))
    low, high = ordered[edge], ordered[-1 - edge]
    if high > low and (ordered[0] < 2 * low - high or ordered[-1] > 2 * high - low):
        values, ordered = (each.clip(2 * low - high, 2 * high - low) for each in (values, ordered))
    centre = ordered.sum() / len(ordered)
    ordered -= centre
    spread = np.sqrt(ordered @ ordered / len(ordered)) or 1.0
    return ((values - centre) / spread).astype(np.float32)


def prefers_logarithms(values: Floats, eligible: Bools, regime: Ints) -> Bools:
    """Which of the eligible `values[variable, row]` are better modelled by their logarithms.

    Skew alone does not decide, since a skewed cause gives a skewed effect on the right scale. The
    logarithm must also be the likelier response in a regression on the variable's closest
    correlates.
    """
    step = -(-values.shape[1] // TRIAL_ROWS)
    values, regime = values[:, ::step], regime[::step]
    lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    chosen = eligible & (lowest >= 0) & (highest > 2 * lowest)
    for variable in np.flatnonzero(chosen):
        chosen[variable] = (
            _log_gain(values[variable], regime, np.empty((0, len(regime)))) > LOG_GAIN
        )
    if not chosen.any():
        return chosen
    scaled = (logarithms(row) if log else row for row, log in zip(values, chosen, strict=True))
    standard = np.array([standardise(row) for row in scaled])
    filled = np.nan_to_num(standard)
    for variable in np.flatnonzero(chosen):
        closest = np.argsort(-np.abs(filled @ filled[variable]))[: WITNESSES + 1]
        blocks = [expand(standard[each], WITNESS_TERMS) for each in closest if each != variable]
        witnesses = np.vstack([np.empty((0, len(regime))), *blocks])
        chosen[variable] = _log_gain(values[variable], regime, witnesses) > LOG_GAIN
    return chosen


def _log_gain(values: Floats, regime: Ints, regressors: Floats) -> float:
    """The normal log-likelihood of a row under logarithms, less that without, within regimes."""
    present = ~np.isnan(values)
    logged, regime = logarithms(values[present]), regime[present]
    both = np.vstack([regressors[:, present], values[present] / np.exp(logged.mean()), logged])
    counts = np.maximum(np.bincount(regime), 1)
    both -= np.array([np.bincount(regime, row) / counts for row in both])[:, regime]
    gram = both @ both.T
    left = gram[-2:, -2:].diagonal()
    if 0 < 2 * len(regressors) < len(logged):
        slopes = np.linalg.lstsq(gram[:-2, :-2], gram[:-2, -2:])[0]
        left = left - (slopes * gram[:-2, -2:]).sum(axis=0)
    return float(np.log(left[0] / left[1]) / 2) if left.min() > 0 else 0.0
