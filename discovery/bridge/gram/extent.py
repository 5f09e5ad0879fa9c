"""The regimes whose rows a regression reads one by one."""

import numpy as np

from kdc.core.arrays import Bools, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.sums import Rows

# The faintest effect that can become an arrow pays its price in this many rows. In a screen with
# many regimes, more rows from those on unrelated variables would add only time.
ENOUGH_ROWS = 6000
LARGE = ((32, 9000), (16, 100_000))  # regimes and rows


class Extent:
    """Some of the regimes that have `counts` rows. The others are left with none."""

    def __init__(self, counts: Ints, regimes: Bools) -> None:
        self.counts, self.regimes, self.whole = counts, regimes, bool(regimes.all())
        self.bounds = np.append(0, (counts * regimes).cumsum())
        self.ones = np.ones(self.bounds[-1], dtype=np.float32)

    def including(self, regimes: list[int]) -> "Extent":
        if self.whole:
            return self
        wider = self.regimes.copy()
        wider[regimes] = True
        return Extent(self.counts, wider)

    def of(self, terms: Rows, out: Rows | None = None) -> Rows:
        """These regimes' part of `terms[quantity, row]`."""
        if out is None:
            if self.whole:
                return terms
            out = np.empty((len(terms), len(self.ones)), dtype=np.float32)
        _gather(out, terms, self.counts, self.regimes)
        return out


def core(counts: Ints, control: int | None) -> Extent:
    """The control, and then regimes from the first on, until there are enough rows."""
    regimes = np.ones(len(counts), dtype=np.bool_)
    if any(len(counts) > least and counts.sum() > rows for least, rows in LARGE):
        # A control of any size is joined by some rows in which other things vary.
        others = counts * (np.arange(len(counts)) != control)
        wanted = max(ENOUGH_ROWS - (counts - others).sum(), ENOUGH_ROWS / 4)
        regimes = (others.cumsum() - others < wanted) | (others < counts)
    return Extent(counts, regimes)


@compiled
def _gather(out: Rows, terms: Rows, counts: Ints, regimes: Bools) -> None:
    for term in range(len(terms)):
        start = end = regime = 0
        while regime < len(counts):
            taken, rows = regimes[regime], 0
            while regime < len(counts) and regimes[regime] == taken:
                rows, regime = rows + counts[regime], regime + 1
            if taken:
                source, target = terms[term, start : start + rows], out[term, end : end + rows]
                for row in range(rows):
                    target[row] = source[row]
                end += rows
            start += rows
