"""A nested basis for smooth functions of one variable.

With z the standardised variable and h = sqrt(z^2 + 4), the terms are z, h and the powers of z / h,
made orthonormal in that order. Any first few terms are a basis in their own right, so one Gram
matrix serves every degree of smoothness; and no term grows faster than z, so a regime that pushes
a variable far out does not take over the fit.
"""

import numpy as np

from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.sums import ZERO, Rows, dot

BEND = np.float32(2)  # z / h is nearly straight within this many standard deviations
DEPENDENT = 1e-8  # a term with a smaller share left of it adds nothing: the variable has few values


@compiled
def expand(standard: Rows, count: int) -> Rows:
    """Up to `count` terms with mean 0 and variance 1. They are 0 where the variable is NaN.

    >>> terms = expand(np.linspace(-2, 2, 100, dtype=np.float32), 3)
    >>> np.allclose(terms @ terms.T / 100, np.eye(3), atol=1e-4)
    True
    """
    rows = len(standard)
    terms = np.empty((max(count, 3) + 1, rows), dtype=np.float32)
    for row in range(rows):
        present = standard[row] == standard[row]
        value = standard[row] if present else ZERO
        height = np.sqrt(value * value + BEND * BEND)
        terms[0, row], terms[1, row] = present, value
        terms[2, row], terms[3, row] = height if present else ZERO, value / height
    for term in range(4, count + 1):
        own, last, factor = terms[term], terms[term - 1], terms[3]
        for row in range(rows):
            own[row] = last[row] * factor[row]
    kept, seen = 1, max(dot(terms[0], terms[0]), np.float32(1))
    for term in range(1, count + 1):
        own, before = terms[term], dot(terms[term], terms[term])
        for earlier in range(kept):
            other = terms[earlier]
            overlap = dot(own, other) / seen
            for row in range(rows):
                own[row] -= overlap * other[row]
        after = dot(own, own)
        if after > DEPENDENT * before:
            scale = np.sqrt(seen / after)
            for row in range(rows):
                own[row] *= scale
            for row in range(rows if kept < term else 0):
                terms[kept, row] = own[row]
            kept += 1
    return terms[1:kept]


@compiled
def rescaled(values: Rows) -> Rows:
    """With mean 0 and variance 1. NaN stays NaN."""
    count = total = square = ZERO
    for row in range(len(values)):
        present = values[row] == values[row]
        value = values[row] if present else ZERO
        count, total, square = count + np.float32(present), total + value, square + value * value
    mean = total / count
    variance = square / count - mean * mean
    scale, scaled = np.float32(variance**-0.5 if variance > 0 else 0), np.empty_like(values)
    for row in range(len(values)):
        scaled[row] = (values[row] - mean) * scale
    return scaled
