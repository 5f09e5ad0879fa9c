"""Putting each variable on a scale where effects add and noise has one spread."""

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.basis import expand
from kdc.discovery.bridge.gram.sums import Rows
from kdc.discovery.logarithms import logarithms

WILD = 0.005  # values beyond this quantile by more than the whole range within it are pulled in
TAME = 6.0  # standard deviations; nothing nearer than this is wild
LOG_GAIN = 0.02  # log-likelihood a row by which logarithms must beat the scale that was given
WITNESSES = 8  # the variables on which a candidate for logarithms is regressed
WITNESS_TERMS = 4
TRIAL_ROWS = 5000  # enough to choose between two scales


def standardise(values: Floats) -> Rows:
    """One variable in units of its spread, with wild values pulled in. NaN stays NaN."""
    standard, far = _standard(values)
    if far:
        low, high = np.nanquantile(values, [WILD, 1 - WILD])
        if high > low:
            standard, _ = _standard(values.clip(2 * low - high, 2 * high - low))
    return standard


@compiled
def _standard(values: Floats) -> tuple[Rows, int]:
    """The standardised values, and how many of them are far out."""
    count = total = square = 0.0
    for row in range(len(values)):
        count += 1.0 if values[row] == values[row] else 0.0
        total += values[row] if values[row] == values[row] else 0.0
    centre = total / count
    for row in range(len(values)):
        square += (values[row] - centre) ** 2 if values[row] == values[row] else 0.0
    scale = np.sqrt(count / square) if square else 1.0
    standard, far = np.empty(len(values), dtype=np.float32), 0
    for row in range(len(values)):
        standard[row] = (values[row] - centre) * scale
        far += abs(standard[row]) > TAME
    return standard, far


def prefers_logarithms(values: Floats, eligible: Bools, regime: Ints) -> Bools:
    """Which of the eligible `values[variable, row]` are better modelled by their logarithms.

    Skew alone does not decide, since a skewed cause gives a skewed effect on the right scale. The
    logarithm must also be the likelier response in a regression on the variable's closest
    correlates. Unless most variables are skewed, these must also explain it at least as well.
    """
    step = -(-values.shape[1] // TRIAL_ROWS)
    values, regime = values[:, ::step], regime[::step]
    lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    alone, nothing = np.zeros(len(values)), np.empty((0, len(regime)))
    for variable in np.flatnonzero(eligible & (lowest >= 0) & (highest > 2 * lowest)):
        if (
            2 * values[variable].mean(where=values[variable] >= 0)
            < lowest[variable] + highest[variable]
        ):
            alone[variable] = _log_gain(values[variable], regime, nothing)
    chosen = alone > LOG_GAIN
    if not chosen.any():
        return chosen
    typical = 2 * chosen.sum() > eligible.sum()
    scaled = (logarithms(row) if log else row for row, log in zip(values, chosen, strict=True))
    standard = np.array([standardise(np.ascontiguousarray(row)) for row in scaled])
    filled = np.nan_to_num(standard)
    for variable in np.flatnonzero(chosen):
        closest = np.argsort(-np.abs(filled @ filled[variable]))[: WITNESSES + 1]
        blocks = [expand(standard[each], WITNESS_TERMS) for each in closest if each != variable]
        gain = _log_gain(values[variable], regime, np.vstack([nothing, *blocks]))
        chosen[variable] = gain > LOG_GAIN and (typical or gain > alone[variable] - LOG_GAIN)
    return chosen


def _log_gain(values: Floats, regime: Ints, regressors: Floats) -> float:
    """The normal log-likelihood of a row under logarithms, less that without, within regimes."""
    present = ~np.isnan(values)
    logged, regime = logarithms(values[present]), regime[present]
    both = np.vstack([regressors[:, present], values[present] / np.exp(logged.mean()), logged])
    counts = np.maximum(np.bincount(regime), 1)
    both -= both.mean(axis=1, keepdims=True)
    sums = np.array([np.bincount(regime, row) for row in both])
    gram = both @ both.T - sums / counts @ sums.T
    left = gram[-2:, -2:].diagonal()
    if 0 < 2 * len(regressors) < len(logged):
        slopes = np.linalg.lstsq(gram[:-2, :-2], gram[:-2, -2:])[0]
        left = left - (slopes * gram[:-2, -2:]).sum(axis=0)
    return float(np.log(left[0] / left[1]) / 2) if left.min() > 0 else 0.0
