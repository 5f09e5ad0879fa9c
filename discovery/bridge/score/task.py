"""What the score step is given for one variable, and what it finds."""

from collections.abc import Mapping
from dataclasses import dataclass

from kdc.core.arrays import Bools, Floats
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.gram.sums import Rows
from kdc.discovery.bridge.score.closure import Closure
from kdc.discovery.bridge.score.contest import Link
from kdc.discovery.bridge.score.design import Block


@dataclass(frozen=True, eq=False)
class Task:
    """One variable to explain."""

    sample: Sample
    variable: int
    blocks: list[Block]
    hit: Bools
    """The regimes that target it."""
    regimes: list[list[int]]
    """The regimes that target each variable."""
    overlapping: Bools
    """The regimes whose targets stay within their usual range."""
    randomised: list[int]
    """The regimes that set it at random."""
    required: list[int]
    unshown: list[int]
    """The candidates that no intervention shows to come first."""
    earlier: Mapping[int, "Mechanism"]
    """The mechanism of each candidate."""
    drift: float
    batch: Floats
    """The variance that batches add to a level, and to a log spread."""


@dataclass(frozen=True, eq=False)
class Mechanism:
    parents: dict[int, Link]
    partners: dict[int, Link]
    rejected: dict[int, float]
    """The gain of each candidate that is no parent."""
    siblings: list[int]
    """The candidates that are read as parallel effects of the same causes."""
    noise: Rows
    """`[response, row]`: the variable less its parents' effect. NaN where that is unknown."""
    spread: Rows | None
    """The relative size of the noise in each row, where the parents change it."""
    closure: Closure
    unclosed: dict[int, tuple[float, bool]]
    """The parents on which a regime leaves a residual here: its p-value, and whether it is wide."""
    persistent: dict[int, float]
    """For each input that may belong later, how well it predicts this one in regimes on this."""
    interplay: float
    """The strength of the parents' interactions."""
    explained: float
    """The share of the variance that the fit explains."""
    rows: int

    def standard_noise(self) -> Rows:
        return self.noise if self.spread is None else self.noise / self.spread
