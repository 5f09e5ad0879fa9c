"""A nested basis for smooth functions of one variable.

With z the standardised variable and h = sqrt(z^2 + 4), the terms are z, h and the powers of z / h,
made orthonormal in that order. Any first few terms are a basis in their own right, so one Gram
matrix serves every degree of smoothness; and no term grows faster than z, so a regime that pushes
a variable far out does not take over the fit.
"""

import numpy as np
from numpy.typing import NDArray

from kdc.core.compiled import compiled

Rows = NDArray[np.float32]
"""`[quantity, row]`, or one quantity. Single precision halves the cost of every Gram matrix."""

BEND = 2.0  # z / h is nearly straight within this many standard deviations
DEPENDENT = 1e-9  # a term with a smaller share left of it adds nothing: the variable has few values


@compiled
def expand(standard: Rows, count: int) -> Rows:
    """Up to `count` terms with mean 0 and variance 1. They are 0 where the variable is NaN."""
    rows = len(standard)
    raw = np.empty((count + 1, rows))
    for row in range(rows):
        present = standard[row] == standard[row]
        raw[0, row] = present
        raw[1, row] = standard[row] if present else 0.0
    for term in range(2, count + 1):
        if term == 2:
            for row in range(rows):
                raw[2, row] = raw[0, row] * np.sqrt(raw[1, row] ** 2 + BEND**2)
        elif term == 3:
            for row in range(rows):
                raw[3, row] = raw[1, row] / max(raw[2, row], BEND)
        else:
            for row in range(rows):
                raw[term, row] = raw[term - 1, row] * raw[3, row]
    terms = np.empty((count, rows), dtype=np.float32)
    kept, seen = 0, 1.0
    for term in range(count + 1):
        own, before = raw[term], _inner(raw[term], raw[term])
        for earlier in range(kept):
            other = raw[earlier]
            overlap = _inner(own, other) / seen
            for row in range(rows):
                own[row] -= overlap * other[row]
        after = _inner(own, own)
        if term == 0:
            seen = after
        if after > DEPENDENT * before:
            scale, place = np.sqrt(seen / after), raw[kept]
            for row in range(rows):
                place[row] = own[row] * scale
            if kept:
                for row in range(rows):
                    terms[kept - 1, row] = place[row]
            kept += 1
    return terms[: max(kept - 1, 0)]


@compiled
def _inner(left: NDArray[np.float64], right: NDArray[np.float64]) -> float:
    total = 0.0
    for row in range(len(left)):
        total += left[row] * right[row]
    return total


def squash(standard: Rows) -> Rows:
    """z / h, scaled to about unit variance: the factor of which interactions are made."""
    return standard * np.float32(BEND + 0.5) / np.sqrt(standard * standard + np.float32(BEND**2))
