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
    values = np.nan_to_num(rows.values[numeric])
    lines, bends = np.sum([_evidence(standardised(values[:, each])) for each in strata], axis=0)
    freedom, used = 2 * len(strata), sum(each.stop - each.start for each in strata)
    significant = bends > chdtri(freedom, LEVEL / bends.size)
    bent = significant & (bends > freedom + NOTABLE * used) & (significant.T | (bends > lines))
    found[np.ix_(numeric, numeric)] = bends * bent
    return found


def _evidence(standard: Floats) -> tuple[Floats, Floats]:
    """Chi-square statistics `[input, output]` for a line, and for a square and a cube beyond it."""
    size, clipped, basis = standard.shape[1], standard.clip(-REACH, REACH), [standard]
    for curve in (clipped * clipped, clipped * clipped * clipped):
        for earlier in basis:
            curve = curve - np.einsum("ij,ij->i", curve, earlier)[:, None] / size * earlier
        basis.append(standardised(curve))
    line, square, cube = ((each @ standard.T / size) ** 2 for each in basis)
    scale = size / np.maximum(1 - line, NOTABLE)
    return scale * line, scale * (square + cube)
