"""Row weights, for noise whose size differs between regimes, follows the inputs, or has outliers.

They matter most where a regime cuts off a confounded partner. Those rows decide whether there is
an arrow too, and they are also the noisiest, since the partner no longer reveals the hidden cause.
"""

import numpy as np

from kdc.discovery.bridge.basis import Rows
from kdc.discovery.bridge.contest import Contest
from kdc.discovery.bridge.design import Role
from kdc.discovery.bridge.scatter import regime_sums

PLAIN = 3.0  # standard errors from which a regime's own spread is believed
SPREAD_ERROR = 0.76  # the standard deviation of a normal value's size, over its mean
SPREAD_TERMS = 2
SPREAD_GAIN = 10.0  # nats, beyond one for each term, for the spread to follow the inputs
NARROWEST = 0.4  # no row is trusted more than one with this share of the typical spread
OUTLIER = 4.0  # mean absolute residuals, or 3.2 standard deviations, from which a pull is capped
UNEVEN = 0.02  # weights whose variance is below this change no decision


def reweigh(contest: Contest, residual: Rows) -> Rows | None:
    """The square roots of the weights, or None if they are nearly even. The design's are 0 or 1."""
    design, sample = contest.design, contest.design.sample
    used, counts = design.roots, design.scatter.counts.clip(1)
    sizes = np.abs(residual) * used
    sizes *= np.float32(design.rows / (sizes.sum() or 1))
    spread = spread_by_inputs(contest, sizes.clip(max=OUTLIER))
    relative = (sizes / spread).clip(max=OUTLIER)
    own = regime_sums(relative[None], sample.bounds, used)[:, 0] / counts
    own /= relative.sum() / design.rows or 1
    plain = np.abs(own - 1) * np.sqrt(counts) > PLAIN * SPREAD_ERROR
    spread *= sample.by_row(np.where(plain, own, 1).astype(np.float32))
    spread = spread.clip(NARROWEST)
    weights = used / (spread * np.maximum(spread, sizes / np.float32(OUTLIER)))
    weights *= np.float32(design.rows / (weights.sum() or 1))
    even = weights @ weights / design.rows < 1 + UNEVEN and not (plain & (own > 1)).any()
    return None if even and sizes.max() < 2 * OUTLIER else np.sqrt(weights)


def spread_by_inputs(contest: Contest, sizes: Rows) -> Rows:
    design = contest.design
    columns = [
        column
        for span in map(design.span, contest.chosen((Role.ARROW, Role.NOISE)))
        for column in range(span.start, span.stop)[:SPREAD_TERMS]
    ]
    if not columns:
        return np.ones_like(sizes)
    used = design.roots > 0
    terms = design.matrix[columns] / np.where(used, design.roots, 1)
    terms -= terms.sum(axis=1, keepdims=True) / np.float32(design.rows) * used
    centred = (sizes - sizes.sum() / np.float32(design.rows)) * used
    gram = terms @ terms.T + np.eye(len(columns))
    slopes = np.linalg.solve(gram, cross := terms @ centred)
    gain = design.rows * (slopes @ cross) / (centred @ centred or 1) / 2
    if gain < SPREAD_GAIN + len(columns):
        return np.ones_like(sizes)
    return (1 + slopes.astype(np.float32) @ terms).clip(NARROWEST)
