"""The two questions that these methods ask of noise: how far from normal, and how independent."""

from typing import NamedTuple

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.core.compiled import compiled
from kdc.discovery.hsic import Dependence, Embedding, hsic

BLUR = 0.25  # standard deviations; it hides rounding, and keeps the sampling error near 2 nats
CELLS = 12  # a standard deviation: three to a blur
REACH = 12 * CELLS  # anything further out is counted there
_BELL = np.exp(-((np.arange(-CELLS, CELLS + 1) / (BLUR * CELLS)) ** 2) / 2)
_BELL /= _BELL.sum()
# Sharing each value between its two nearest cells adds a sixth of a cell's variance.
_NORMAL_ENTROPY = np.log(2 * np.pi * np.e * (CELLS**2 * (1 + BLUR**2) + 1 / 6)) / 2
LEAST_VARIANCE = 1e-12  # of a standardised variable's noise: below this it is rounding
FEATURES = 4  # of noise, for a test: one each for its level, spread, skew and tails
BEND = 1.5  # standard deviations, beyond which the features level off
ROWS_PER_FEATURE = 8
UNTESTED = Dependence(0.0, 1.0, 0.0, 0.0)


@compiled
def negentropy(noise: Floats) -> float:
    """What a row gains in log-likelihood if the noise keeps its own shape, slightly blurred.

    Rows that are NaN are left out.

    >>> draw = np.random.default_rng(0)
    >>> [round(negentropy(noise), 1) for noise in (draw.normal(size=5000), draw.random(5000))]
    [0.0, 0.1]
    """
    rows, total, squares = 0, 0.0, 0.0
    for row in range(len(noise)):
        seen = noise[row] == noise[row]
        value = noise[row] if seen else 0.0
        rows, total, squares = rows + seen, total + value, squares + value * value
    if rows < 2:
        return 0.0
    mean = total / rows
    scale = CELLS / np.sqrt(max(squares / rows - mean * mean, 0.0) + LEAST_VARIANCE)
    counts = np.zeros(2 * REACH + 2)
    for row in range(len(noise)):
        if noise[row] == noise[row]:
            place = min(max((noise[row] - mean) * scale, -REACH), REACH) + REACH
            cell = int(place)
            counts[cell] += cell + 1 - place
            counts[cell + 1] += place - cell
    masses = np.zeros(len(counts) + len(_BELL))
    for cell in range(len(counts)):
        for step in range(len(_BELL) if counts[cell] else 0):
            masses[cell + step] += counts[cell] * _BELL[step] / rows
    gain = _NORMAL_ENTROPY
    for mass in masses:
        gain += mass * np.log(mass) if mass > 0 else 0.0
    return float(gain)


@compiled
def precedence(first: Floats, second: Floats) -> float:
    """Nats by which a line from the first to the second is likelier than the line back.

    This is the pairwise measure of Hyvarinen and Smith (2013), on the rows that have both.

    >>> cause, noise = np.random.default_rng(0).random((2, 1000))
    >>> precedence(cause, cause + noise) > 50, precedence(cause + noise, cause) < -50
    (True, True)
    """
    a, b, rows = np.empty(len(first)), np.empty(len(first)), 0
    for row in range(len(first)):
        a[rows], b[rows] = first[row], second[row]
        rows += not np.isnan(first[row] + second[row])
    a, b = a[:rows], b[:rows]
    sum_a = sum_b = aa = ab = bb = 0.0
    for row in range(rows):
        sum_a, sum_b = sum_a + a[row], sum_b + b[row]
        aa, ab, bb = aa + a[row] * a[row], ab + a[row] * b[row], bb + b[row] * b[row]
    aa, ab, bb = rows * aa - sum_a**2, rows * ab - sum_a * sum_b, rows * bb - sum_b**2
    if min(aa, bb) <= 0:
        return 0.0
    gain = negentropy(a) - negentropy(b)
    for row in range(rows):
        a[row], b[row] = a[row] - ab / bb * b[row], b[row] - ab / aa * a[row]
    return rows * (gain + negentropy(b) - negentropy(a))


def together(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Both, centred, in the rows where neither is missing."""
    rows = ~np.isnan(first + second)
    first, second, count = first[rows], second[rows], max(np.count_nonzero(rows), 1)
    return first - first.sum() / count, second - second.sum() / count


def correlation(first: Floats, second: Floats) -> tuple[float, int]:
    """And the number of rows that it rests on."""
    a, b = together(first, second)
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1.0)), len(a)


class Views(NamedTuple):
    """Features of one noise term, which are 0 in the rows that it lacks."""

    as_cause: Embedding
    """Without the line, so that the error in a fitted slope does not count as dependence."""
    as_effect: Embedding
    seen: Bools | None


def views(noise: Floats, curved: bool = False) -> Views:
    """The noise is `curved` if it is the residual of a fitted curve."""
    seen = ~np.isnan(noise)
    rows = int(np.count_nonzero(seen))
    powers = _bounded_powers(noise, max(min(FEATURES, rows // ROWS_PER_FEATURE), 1))
    bases = _orthonormal(powers, rows)[1:], _orthonormal(powers[1:], rows)
    cause, effect = (Embedding(each, np.full(3, float(len(each)))) for each in bases)
    if curved and rows:
        steady = powers[2:] - _slopes(powers[0, seen], len(powers) - 1)[1:] * powers[0]
        features = np.vstack([powers[0], _orthonormal(steady, rows)])
        effect = Embedding(features, Embedding.of(features[:, seen]).traces)
    return Views(cause, effect, None if rows == len(noise) else seen)


def dependence(cause: Views, effect: Views) -> Dependence:
    """HSIC with a polynomial kernel, which is small enough to run thousands of times.

    >>> x, noise = np.random.default_rng(0).random((2, 500)) - 0.5
    >>> [dependence(views(x), views(y)).p_value < 0.01 for y in (noise, x * noise)]
    [False, True]
    """
    first, masks = cause.as_cause, [each.seen for each in (cause, effect) if each.seen is not None]
    if masks:
        shared = np.count_nonzero(masks[0] & masks[-1])
        if shared < 2 * ROWS_PER_FEATURE:
            return UNTESTED
        first = Embedding(
            first.features, first.traces * (shared / len(masks[0])) ** np.arange(1, 4)
        )
    return hsic(first, effect.as_effect)


def _slopes(standard: Floats, count: int) -> Floats:
    """`[power, 1]`: how each bounded power's mean moves as the noise is shifted.

    Less that much of the line, a feature no longer sees the small errors of a fitted curve, which
    noise with sharp edges would magnify.
    """
    radius = np.hypot(standard, BEND)
    bounded, rise, slopes = standard / radius, BEND**2 / (radius * radius * radius), []
    for power in range(1, count + 1):
        slopes.append([power * rise.mean()])
        rise *= bounded
    return np.array(slopes)


@compiled
def _bounded_powers(noise: Floats, count: int) -> Floats:
    """The standardised noise, and then powers of a copy that levels off. All are centred."""
    seen, powers = np.empty(len(noise)), np.empty((count + 1, len(noise)))
    line, rows, squares = powers[0], 1e-9, 0.0
    for row in range(len(noise)):
        seen[row] = noise[row] == noise[row]
        line[row] = noise[row] if seen[row] else 0.0
        rows, squares = rows + seen[row], squares + line[row] * line[row]
    scale, first = 1 / np.sqrt(squares / rows + LEAST_VARIANCE), powers[1]
    for row in range(len(noise)):
        line[row] *= scale
        first[row] = line[row] / np.sqrt(line[row] * line[row] + BEND**2)
    for power in range(2, count + 1):
        lower, higher = powers[power - 1], powers[power]
        for row in range(len(noise)):
            higher[row] = lower[row] * first[row]
    for power in range(count + 1):
        own, total = powers[power], 0.0
        for row in range(len(noise)):
            total += own[row]
        for row in range(len(noise)):
            own[row] -= seen[row] * (total / rows)
    return powers


@compiled
def _orthonormal(features: Floats, rows: int) -> Floats:
    """By Gram-Schmidt, to a mean square of 1. What adds nothing to those before it is dropped."""
    basis, kept = np.empty_like(features), 0
    for feature in range(len(features)):
        own, source, squares = basis[kept], features[feature], 0.0
        for row in range(len(own)):
            own[row] = source[row]
        for earlier in range(kept):
            other, overlap = basis[earlier], 0.0
            for row in range(len(own)):
                overlap += own[row] * other[row]
            for row in range(len(own)):
                own[row] -= other[row] * (overlap / rows)
        for row in range(len(own)):
            squares += own[row] * own[row]
        if squares > LEAST_VARIANCE * rows:
            scale, kept = np.sqrt(rows / squares), kept + 1
            for row in range(len(own)):
                own[row] *= scale
    return basis[:kept]
