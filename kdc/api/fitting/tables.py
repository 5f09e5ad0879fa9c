"""Tables of probabilities, for a finite variable whose parents are finite and few."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod

import numpy as np

from kdc.api.fitting.scales import Scale
from kdc.core.arrays import Bools, Floats
from kdc.core.model.expressions import Draw, Expression, Match, Name, Number

MAX_CASES = 256  # a longer table is no longer read
ROWS_PER_CASE = 10
PARTS = 10_000  # probabilities are multiples of 1 / PARTS


def fits_a_table(scale: Scale, parents: Sequence[Scale], rows: Bools) -> bool:
    cases = prod(len(parent.column.levels) for parent in parents)
    return bool(scale.column.levels) and 0 < cases <= min(
        MAX_CASES, max(1, rows.sum() / ROWS_PER_CASE)
    )


def table(scale: Scale, parents: Sequence[Scale], rows: Bools) -> Expression:
    """Each case gets one further row, spread as all rows are, so that none is left empty."""
    counts = np.zeros([len(each.column.levels) for each in (*parents, scale)])
    np.add.at(counts, tuple(each.cells[rows].astype(np.int64) for each in (*parents, scale)), 1)
    overall = counts.reshape(-1, counts.shape[-1]).sum(axis=0) / rows.sum()
    return _nested(counts + overall, parents, scale.is_flag)


def _nested(counts: Floats, parents: Sequence[Scale], flag: bool) -> Expression:
    if parents:
        branches = (_nested(each, parents[1:], flag) for each in counts)
        return Match(Name(parents[0].name), tuple(branches))
    parts = np.diff(np.round(PARTS * counts.cumsum() / counts.sum()), prepend=0)
    chances = tuple(Number(Fraction(int(part), PARTS)) for part in parts)
    return Draw("Bernoulli", chances[1:]) if flag else Draw("Categorical", chances)


def depends_on_parents(scale: Scale, parents: Sequence[Scale], rows: Bools) -> bool:
    """By the BIC. Under a regime that sets the variable, it does not."""
    cases = np.column_stack([np.zeros(rows.sum()), *(each.cells[rows] for each in parents)])
    case = np.unique(cases, axis=0, return_inverse=True)[1].ravel()
    counts = np.zeros((case.max() + 1, len(scale.column.levels)))
    np.add.at(counts, (case, scale.cells[rows].astype(np.int64)), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / rows.sum()
    seen = counts > 0
    gain = 2 * counts[seen] @ np.log(counts[seen] / expected[seen])
    return bool(gain > (len(counts) - 1) * (counts.shape[1] - 1) * np.log(rows.sum()))
