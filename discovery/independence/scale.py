"""The scale on which columns are tested: standardised, and logarithmic where effects multiply.

Skew alone does not call for logarithms, since a skewed cause gives a skewed effect in a model that
is linear as it stands. The sign is that the scatter around a line widens along it.
"""

from dataclasses import replace

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.table import Kind, Table
from kdc.discovery.logarithms import logarithms
from kdc.io.tables.spelling import listing

NUMERIC = (Kind.REAL, Kind.COUNT)
SKEW_ERRORS = 3  # standard errors of the skewness of a normal sample, sqrt(6 / rows)
CLEAR_WIDENING = 4  # a squared correlation that chance seldom gives, in units of 1 / rows


def straightened(table: Table) -> Table:
    """The table as the tests see it. Its notes say only what was done here."""
    values = np.array(table.values.T, order="C")
    plain = standardised(values)
    notes: tuple[str, ...] = ()
    numeric = np.array([column.kind in NUMERIC for column in table.columns])
    positive = np.flatnonzero(numeric & (np.fmin.reduce(values, axis=1) >= 0))
    skew = _skewness(plain[positive])
    if (marked := skew > SKEW_ERRORS * np.sqrt(6 / values.shape[1])).any():
        logs = standardised(np.array([logarithms(row) for row in values[positive[marked]]]))
        eased = np.abs(_skewness(logs)) < skew[marked]
        skewed, logged = positive[marked][eased], plain.copy()
        logged[skewed] = logs[eased]
        if skewed.size and _effects_multiply(np.nan_to_num(plain), np.nan_to_num(logged), skewed):
            names = listing([table.names[column] for column in skewed])
            plain, notes = logged, (f"Skewed, and so tested on a logarithmic scale: {names}.",)
    return replace(table, values=plain.T, notes=notes)


def standardised(values: Floats) -> Floats:
    """Each row of the array to mean 0 and variance 1, or to 0 if it is constant. NaN stays."""
    mean = np.nanmean if np.isnan(values).any() else np.mean
    centred = values - mean(values, axis=1, keepdims=True)
    spread = np.sqrt(mean(centred * centred, axis=1, keepdims=True))
    return np.asarray(centred / np.where(spread > 0, spread, 1))


def _skewness(standard: Floats) -> Floats:
    return np.asarray(np.nanmean(standard * standard * standard, axis=1))


def _effects_multiply(plain: Floats, logged: Floats, skewed: Ints) -> bool:
    """Judged on all the skewed columns together, each against its closest correlate.

    Where neither scale has clearly the more even scatter, the one with the tighter lines wins.
    """
    closeness = np.abs(logged[skewed] @ logged.T)
    closeness[np.arange(len(skewed)), skewed] = -1
    pair = np.array([skewed, closeness.argmax(axis=1)])
    widening, tie = [], []
    for scale in (plain, logged):
        either_way = (_widening(scale[a], scale[b], logged[a]) for a, b in (pair, pair[::-1]))
        widening.append(np.minimum(*either_way).mean() * scale.shape[1])
        tie.append(np.abs((scale[pair[0]] * scale[pair[1]]).mean(axis=1)).sum())
    if abs(widening[0] - widening[1]) > CLEAR_WIDENING:
        return bool(widening[1] < widening[0])
    return bool(tie[1] > tie[0])


def _widening(cause: Floats, effect: Floats, position: Floats) -> Floats:
    """The squared correlation of the residual's size with the position along the line."""
    residual = effect - (cause * effect).mean(axis=1, keepdims=True) * cause
    return np.asarray((standardised(np.abs(residual)) * position).mean(axis=1) ** 2)


def mid_ranks(values: Floats) -> Floats:
    """From 0 to 1. Equal values share a rank."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[which] / len(values))
