"""A quick look at whether a linear test suits a table."""

import numpy as np
from scipy.special import chdtri

from kdc.discovery.independence.rows import Rows
from kdc.discovery.independence.scale import standardised

LEVEL = 0.001  # for all pairs together
NOTABLE = 0.02  # the share of a variable's leftover variance that a curve must explain
REACH = 3.0  # standard deviations; clipping here keeps a few outliers from making a curve
LEAST_ROWS = 20  # in a regime that is looked at
MOST_CURVES = 100  # variables whose curves are tried; if many relations bend, some of these do


def curved_pair(rows: Rows) -> tuple[int, int] | None:
    """The input and the output of the most clearly bent relation within regimes, if one is."""
    count = len(rows.values)
    inputs = min(count, MOST_CURVES)
    scores, regimes, used = np.zeros((inputs, count)), 0, 0
    for stratum in rows.strata(slice(None)):
        if (size := stratum.stop - stratum.start) < LEAST_ROWS:
            continue
        lines = np.nan_to_num(standardised(np.nan_to_num(rows.values[:, stratum])))
        clipped = lines[:inputs].clip(-REACH, REACH)
        found = [lines[:inputs]]
        for curve in (clipped * clipped, clipped * clipped * clipped):
            for earlier in found:
                curve = curve - np.einsum("ij,ij->i", curve, earlier)[:, None] / size * earlier
            found.append(standardised(curve))
        line, square, cube = ((each @ lines.T / size) ** 2 for each in found)
        scores += size * (square + cube) / np.maximum(1 - line, NOTABLE)
        regimes, used = regimes + 1, used + size
    bound = max(chdtri(2 * regimes, LEVEL / scores.size), 2 * regimes + NOTABLE * used)
    cause, effect = np.unravel_index(scores.argmax(), scores.shape)
    return (int(cause), int(effect)) if scores.max() > bound else None
