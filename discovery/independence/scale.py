"""The scale on which columns are tested: standardised, and logarithmic where effects multiply.

Skew alone does not call for logarithms, since a skewed cause gives a skewed effect in a model that
is linear as it stands. The sign is that the scatter around a line widens along it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.table import Kind, Table
from kdc.discovery.logarithms import logarithms
from kdc.io.tables.spelling import listing

NUMERIC = (Kind.REAL, Kind.COUNT)
SKEW_ERRORS = 3  # standard errors of the skewness of a normal sample, sqrt(6 / rows)
CLEAR_WIDENING = 4  # a squared correlation that chance seldom gives, in units of 1 / rows


def straightened(table: Table, names: Sequence[str] | None = None) -> Table:
    """These columns as the tests see them. The notes say only what was done here."""
    chosen = table.select(table.names if names is None else names)
    plain = np.ascontiguousarray(chosen.values.T, dtype=float)  # a copy of our own
    numeric = np.array([column.kind in NUMERIC for column in chosen.columns])
    positive = np.flatnonzero(numeric & (np.fmin.reduce(plain, axis=1) >= 0))
    standardise(plain)
    skews = {at: _skewness(plain[at]) for at in positive.tolist()}
    marked = [at for at, skew in skews.items() if skew > SKEW_ERRORS * np.sqrt(6 / plain.shape[1])]
    logs = {at: logarithms(table.values[:, table.index(chosen.names[at])]) for at in marked}
    logs = {at: standardised(row[None])[0] for at, row in logs.items()}
    if skewed := [at for at in marked if abs(_skewness(logs[at])) < skews[at]]:
        logged = plain.copy()
        logged[skewed] = [logs[at] for at in skewed]
        if _effects_multiply(np.nan_to_num(plain), np.nan_to_num(logged), np.array(skewed)):
            listed = listing([chosen.names[at] for at in skewed])
            note = f"Skewed, and so tested on a logarithmic scale: {listed}."
            return replace(chosen, values=logged.T, notes=(note,))
    return replace(chosen, values=plain.T, notes=())


def standardise(values: Floats) -> None:
    """Each row of the array to mean 0 and variance 1, or to 0 if it is constant. NaN stays."""
    size, sums = values.shape[1], values.sum(axis=1, keepdims=True)
    gaps = np.isnan(sums).any()
    values -= np.nanmean(values, axis=1, keepdims=True) if gaps else sums / size
    variance = np.nanmean(values * values, axis=1) if gaps else np.vecdot(values, values) / size
    values /= np.sqrt(np.where(variance > 0, variance, 1))[:, None]


def standardised(values: Floats) -> Floats:
    standardise(copy := values.copy())
    return copy


def _skewness(standard: Floats) -> float:
    return float(np.nanmean(standard * standard * standard))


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
