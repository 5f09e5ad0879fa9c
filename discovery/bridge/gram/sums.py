"""The passes over rows from which every statistic here is built.

A loop that starts past row 0 counts in unsigned integers, which cannot wrap around and so let it
vectorise.
"""

import numpy as np
from numpy.typing import NDArray

from kdc.core.arrays import Floats, Ints
from kdc.core.compiled import compiled

Rows = NDArray[np.float32]
"""`[quantity, row]`, or one quantity. Single precision halves the cost of every pass."""

CHUNK = 2048  # rows summed in single precision before they join a total in double
CACHED = 2**18  # values that stay in the processor's second cache
TILE = 4  # a tile of 4 by 4 sums stays in registers
ZERO = np.float32(0)
WILDEST = np.float32(5)  # standard deviations at which a term is clipped

Four = tuple[np.float32, np.float32, np.float32, np.float32]


@compiled
def dot(left: Rows, right: Rows) -> np.float32:
    total = ZERO
    for row in range(len(left)):
        total += left[row] * right[row]
    return total


@compiled
def inner(left: Rows, right: Rows, weights: Rows) -> float:
    total = 0.0
    for low in range(0, len(left), CHUNK):
        part = ZERO
        for row in range(np.uint64(low), np.uint64(min(low + CHUNK, len(left)))):
            part += left[row] * right[row] * weights[row]
        total += float(part)
    return total


@compiled
def regime_sums(values: Rows, weights: Rows, bounds: Ints) -> Floats:
    """Of one quantity. A regime has the rows `bounds[regime]:bounds[regime + 1]`."""
    sums = np.zeros(len(bounds) - 1)
    for regime in range(len(sums)):
        for low in range(bounds[regime], bounds[regime + 1], CHUNK):
            high, total = min(low + CHUNK, bounds[regime + 1]), ZERO
            for row in range(np.uint64(low), np.uint64(high)):
                total += values[row] * weights[row]
            sums[regime] += total
    return sums


@compiled
def centre(terms: Rows, bounds: Ints) -> None:
    """Clip each term, and centre it in each regime. A 0 is an unknown value, and stays 0."""
    for term in range(len(terms)):
        for regime in range(len(bounds) - 1):
            own, count, total = terms[term, bounds[regime] : bounds[regime + 1]], ZERO, ZERO
            for row in range(len(own)):
                own[row] = min(max(own[row], -WILDEST), WILDEST)
                count, total = count + np.float32(own[row] != 0), total + own[row]
            mean = total / count
            for row in range(len(own)):
                own[row] = own[row] - mean if own[row] != 0 else ZERO


@compiled
def add_terms(total: Rows, terms: Rows, columns: Ints, slopes: Floats) -> None:
    """Add `slopes @ terms[columns]`."""
    for place in range(len(columns)):
        term, slope = terms[columns[place]], np.float32(slopes[place])
        for row in range(len(total)):
            total[row] += slope * term[row]


@compiled
def add_products(
    gram: Floats, terms: Rows, columns: Ints, weights: Rows, start: int, stop: int, sign: float
) -> None:
    """Add `sign` times the weighted Gram matrix of `terms[columns, start:stop]`.

    On a few dozen columns this takes a third of the time of BLAS, which first repacks them.
    """
    step = max(CHUNK, min(4 * CHUNK, CACHED // max(len(columns), 1)))
    for low in range(start, stop, step):
        rows = range(np.uint64(low), np.uint64(min(low + step, stop)))
        for top in range(0, len(columns), TILE):
            a0, a1, a2, a3 = _strip(columns, top)
            for left in range(0, top + 1, TILE):
                b0, b1, b2, b3 = _strip(columns, left)
                s0 = s1 = s2 = s3 = (ZERO, ZERO, ZERO, ZERO)
                for row in rows:
                    w = weights[row]
                    y = (
                        terms[b0, row] * w,
                        terms[b1, row] * w,
                        terms[b2, row] * w,
                        terms[b3, row] * w,
                    )
                    s0, s1 = _plus(s0, terms[a0, row], y), _plus(s1, terms[a1, row], y)
                    s2, s3 = _plus(s2, terms[a2, row], y), _plus(s3, terms[a3, row], y)
                tile = s0, s1, s2, s3
                for first in range(top, min(top + TILE, len(columns))):
                    for second in range(left, min(left + TILE, first + 1)):
                        gram[first, second] += sign * tile[first - top][second - left]
                        gram[second, first] = gram[first, second]


@compiled
def _strip(columns: Ints, first: int) -> tuple[int, int, int, int]:
    """Four columns. Past the last one, that is repeated."""
    last = len(columns) - 1
    second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    return columns[first], columns[second], columns[third], columns[fourth]


@compiled
def _plus(sums: Four, x: np.float32, y: Four) -> Four:
    return sums[0] + x * y[0], sums[1] + x * y[1], sums[2] + x * y[2], sums[3] + x * y[3]
