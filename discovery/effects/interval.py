"""Estimates with their uncertainty."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from kdc.core.arrays import Floats


class Interval(NamedTuple):
    value: float
    stderr: float
    low: float
    high: float
    caution: str = ""
    """A clause on what the width of the interval leaves out."""
    assumption: str = ""
    """What it takes for granted beyond what its route does."""


def quantile(level: float, rows: int) -> float:
    """How many standard errors an interval reaches to each side."""
    return float(stdtrit(rows - 1, (1 + level) / 2))


def mean_interval(scores: Floats, level: float, caution: str = "", unseen: float = 0.0) -> Interval:
    """For the mean of a score for each row. `unseen` is variance that the scores do not show.

    >>> round(mean_interval(np.array([1.0, 2.0, 3.0]), level=0.95).high, 2)
    4.48
    """
    value, stderr = float(scores.mean()), float(np.sqrt(scores.var(ddof=1) / len(scores) + unseen))
    reach = quantile(level, len(scores)) * stderr
    return Interval(value, stderr, value - reach, value + reach, caution)
