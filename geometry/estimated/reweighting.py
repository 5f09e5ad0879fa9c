"""The check of fitted density ratios: reweighted control rows must reproduce each regime."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri, softmax

from kdc.core.arrays import Floats
from kdc.core.errors import InputError
from kdc.geometry.estimated.atlas import Atlas
from kdc.geometry.estimated.comparison import regime_index
from kdc.geometry.estimated.invariance import LEAST_ROWS, Untestable

LEAST_EFFECTIVE_ROWS = 100  # with fewer, a share is not known to within 0.1
LEVEL = 0.001  # for all the events of a regime together
NEGLIGIBLE_GAP = 0.02  # in the probability of an event: no fit is exact, so this much is allowed
QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class RatioCheck:
    regime: str
    verdict: Literal["passed", "failed", "undecided"]
    effective_rows: float | None = None
    """Kish's effective sample size of the reweighted control rows."""
    largest_gap: float | None = None
    """Between an event's reweighted share and its share in the regime."""
    note: str | None = None


def check_ratio(atlas: Atlas, regime: str) -> RatioCheck:
    """The events are each variable below each of its quantiles, and its quadrants with targets."""
    table, index = atlas.table, regime_index(atlas.table, regime)
    complete = ~np.isnan(table.values).any(axis=1)
    control, own = (table.values[complete & (table.regime == at)] for at in (atlas.control, index))
    if min(len(control), len(own)) < LEAST_ROWS:
        return RatioCheck(regime, "undecided", note="too few rows are complete")
    try:
        weights = softmax(atlas.log_ratio(regime, control))
    except (InputError, Untestable) as reason:
        return RatioCheck(regime, "undecided", note=str(reason))
    effective = float(1 / (weights @ weights))
    if not effective >= LEAST_EFFECTIVE_ROWS:
        note = f"the weights leave fewer than {LEAST_EFFECTIVE_ROWS} effective rows"
        return RatioCheck(regime, "undecided", effective, note=note)

    cuts, targets = np.quantile(own, QUANTILES, axis=0), np.flatnonzero(table.targeted[index])

    def events(rows: Floats) -> Floats:
        below = rows[:, None, :] <= cuts
        halves = below[:, QUANTILES.index(0.5)]
        quadrants = halves[:, targets, None] == halves[:, None, :]
        return np.concatenate([below, quadrants], axis=1).reshape(len(rows), -1).astype(float)

    reweighted, observed = events(control), events(own)
    shares = weights @ reweighted
    variance = weights**2 @ (reweighted - shares) ** 2 + observed.var(axis=0) / len(own)
    gaps = np.abs(shares - observed.mean(axis=0))
    allowed = NEGLIGIBLE_GAP - ndtri(LEVEL / 2 / len(gaps)) * np.sqrt(variance)
    return RatioCheck(
        regime, "failed" if (gaps > allowed).any() else "passed", effective, float(gaps.max())
    )
