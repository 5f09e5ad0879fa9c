"""The scale on which columns are tested: standardised, and logarithmic where effects multiply.

Skew alone does not call for logarithms, since a skewed cause gives a skewed effect in a model that
is linear as it stands. The sign is that the scatter around a line widens along it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.table import Kind, Table
from kdc.discovery.logarithms import logarithms
from kdc.io.tables.spelling import listing

NUMERIC = (Kind.REAL, Kind.COUNT)
SKEW_ERRORS = 3  # standard errors of the skewness of a normal sample, sqrt(6 / rows)
CLEAR_WIDENING = 4  # a squared correlation that chance seldom gives, in units of 1 / rows
FAR = 4.5  # standard deviations; a column that stays within them has no wild cell
TAIL, WILD = 0.05, 5  # a wild cell lies this many times the span between the tails from its middle
WILD_SHARE = 0.3  # of a column's variance; wild cells that hold less do little harm


def straightened(table: Table, names: Sequence[str] | None = None) -> Table:
    """These columns as the tests see them. The notes say only what was done here."""
    chosen = table.select(table.names if names is None else names)
    values = np.ascontiguousarray(chosen.values.T, dtype=float)  # a copy of our own
    numeric = np.array([column.kind in NUMERIC for column in chosen.columns])
    positive = np.flatnonzero(numeric & (np.fmin.reduce(values, axis=1) >= 0)).tolist()
    standardise(values)
    notes = []
    raw = {at: table.values[:, table.index(chosen.names[at])] for at in positive}
    if logged := _take_logarithms(values, raw):
        listed = listing([chosen.names[at] for at in logged])
        notes.append(f"Skewed, and so tested on a logarithmic scale: {listed}.")
    reach = np.maximum(np.fmax.reduce(values, axis=1), -np.fmin.reduce(values, axis=1))
    wild = {at: _blank_wild_cells(values[at]) for at in np.flatnonzero(numeric & (reach > FAR))}
    if counts := [f"{count:,} in {chosen.names[at]}" for at, count in wild.items() if count]:
        notes.append(f"Cells far beyond all others were taken as missing: {listing(counts)}.")
    return replace(chosen, values=values.T, notes=tuple(notes))


def _take_logarithms(standard: Floats, raw: Mapping[int, Floats]) -> list[int]:
    """Of those among the `raw` columns that call for it, in place. Say which."""
    least, logs = SKEW_ERRORS * np.sqrt(6 / standard.shape[1]), {}
    for at, values in raw.items():
        if (skew := _skewness(standard[at])) > least:
            standardise(logged := logarithms(values)[None])
            if abs(_skewness(logged)) < skew:
                logs[at] = logged[0]
    if not logs:
        return []
    skewed, plain = list(logs), np.nan_to_num(standard)
    logged = plain.copy()
    logged[skewed] = np.nan_to_num([*logs.values()])
    if not _effects_multiply(plain, logged, np.array(skewed)):
        return []
    standard[skewed] = [*logs.values()]
    return skewed


def _blank_wild_cells(standard: Floats) -> int:
    """A few slips of the pen would decide every correlation. Say how many there were."""
    low, high = np.nanquantile(standard, [TAIL, 1 - TAIL], method="nearest")
    wild = np.abs(standard - (low + high) / 2) > WILD * (high - low)
    if low == high or standard[wild] @ standard[wild] < WILD_SHARE * len(standard):
        return 0
    standard[wild] = np.nan
    standardise(standard[None])
    return int(wild.sum())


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
