"""A quick look at whether a linear test suits a table."""

import numpy as np
from scipy.special import chdtri

from kdc.core.arrays import Floats
from kdc.discovery.independence.rows import Rows
from kdc.discovery.independence.scale import NUMERIC, standardised

LEVEL = 0.001  # for all pairs together
NOTABLE = 0.02  # the share of a variable's leftover variance that a curve must explain
REACH = 3.0  # standard deviations; clipping here keeps a few outliers from making a curve
LEAST_ROWS = 20  # in a regime that is looked at
ENOUGH_ROWS, REGIME_ROWS = 2500, 250  # a notable curve is significant in this many
MOST_VARIABLES = 200  # if many relations bend, some among this many variables do


def curves(rows: Rows) -> Floats:
    """`[input, output]`: a chi-square for each relation that is clearly bent within regimes, or 0.

    A line with noise that is not normal looks bent when it is read from effect to cause. So a
    relation counts only if it bends both ways, or is more curve than line.
    """
    found = np.zeros((len(rows.kinds),) * 2)
    numeric = [at for at, kind in enumerate(rows.kinds) if kind in NUMERIC][:MOST_VARIABLES]
    strata = [each for each in rows.strata(slice(None)) if each.stop - each.start >= LEAST_ROWS]
    if len(numeric) < 2 or not strata:
        return found
    step = max(len(rows) // max(ENOUGH_ROWS, REGIME_ROWS * len(strata)), 1)
    parts = [_thinned(rows.values[:, each], numeric, step) for each in strata]
    lines, bends = np.sum([_evidence(standardised(part)) for part in parts], axis=0)
    freedom, used = 2 * len(parts), sum(part.shape[1] for part in parts)
    significant = bends > chdtri(freedom, LEVEL / bends.size)
    bent = significant & (bends > freedom + NOTABLE * used) & (significant.T | (bends > lines))
    found[np.ix_(numeric, numeric)] = bends * bent
    return found


def powers(standard: Floats) -> tuple[Floats, Floats]:
    """The square and the cube, level in the far tails."""
    clipped = np.minimum(np.maximum(standard, -REACH), REACH)
    square = clipped * clipped
    return square, square * clipped


def _thinned(values: Floats, variables: list[int], step: int) -> Floats:
    """Every so many rows along the first variable, with missing cells at the mean."""
    if (step := min(step, values.shape[1] // LEAST_ROWS)) > 1:
        values = values[:, values[variables[0]].argsort()[step // 2 :: step]]
    values = values[variables]
    return np.where(np.isnan(values), 0, values)


def _evidence(standard: Floats) -> tuple[Floats, Floats]:
    """Chi-square statistics `[input, output]` for a line, and for a square and a cube beyond it."""
    size, basis = standard.shape[1], [standard]
    for curve in powers(standard):
        for earlier in basis:
            curve = curve - np.einsum("ij,ij->i", curve, earlier)[:, None] / size * earlier
        basis.append(standardised(curve))
    line, square, cube = ((each @ standard.T / size) ** 2 for each in basis)
    scale = size / np.maximum(1 - line, NOTABLE)
    return scale * line, scale * (square + cube)
