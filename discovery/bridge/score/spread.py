"""The size of a residual, and the row weights that follow from it.

Weights matter most where a regime cuts off a confounded partner. Those rows decide whether there
is an arrow too, and they are also the noisiest, since the partner no longer reveals the cause.
"""

import numpy as np

from kdc.core.arrays import Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.sums import Rows, regime_sums
from kdc.discovery.bridge.outline.order import arrow_cost
from kdc.discovery.bridge.score.contest import Contest
from kdc.discovery.bridge.score.design import CAUSAL, MAIN, Role

PLAIN = 1.2  # standard errors, beyond the most that chance gives, for a regime's own spread
PLAIN_GAIN = 8.0  # nats; chance gives that to one input in several thousand
SPREAD_ERROR = 0.76  # the standard deviation of a normal value's size, over its mean
NARROWEST = np.float32(0.4)  # no row is trusted more than one with this share of the usual spread
OUTLIER = np.float32(4)  # mean absolute residuals, or 3.2 standard deviations: a pull is capped
UNEVEN = 0.02  # weights whose variance is below this change no decision


class Spread:
    """A second contest, for the size of the first one's residual, within regimes."""

    def __init__(self, level: Contest, residual: Rows) -> None:
        self.design = design = level.design
        self.sizes = relative_sizes(residual, design.used)
        causes, partners = level.inputs(CAUSAL), level.inputs((Role.NOISE,))
        entry = level.entry.copy()
        for number, block in enumerate(design.blocks):
            own = block.inputs[0] in (causes if block.role is Role.ARROW else partners)
            if block.role not in MAIN or (not own and block.inputs[0] in partners):
                entry[number] = np.inf
            elif own:  # what acts on the level comes at half price
                entry[number] = arrow_cost(design.rows, len(design.sample)) / 2
        self.contest = Contest(design, design.gram_for(np.minimum(self.sizes, OUTLIER)), entry)
        self.contest.improve([])

    def fitted(self) -> Rows:
        """The relative size of the noise in each row of the design."""
        if not self.contest.taken:
            return self.design.extent.ones
        return np.maximum(self.contest.fitted() + 1, NARROWEST)

    def by_parents(self) -> Rows:
        """The same from the parents alone, in all the rows of the sample."""
        effect = self.contest.effects(np.zeros_like(self.design.responses), 1.0)[0]
        return np.asarray(np.maximum(effect + 1, NARROWEST))

    def uneven(self) -> list[int]:
        """The inputs whose values plainly change the size of the noise."""
        margins, blocks = self.contest.best.margins(), self.design.blocks
        return [
            blocks[each].inputs[0]
            for each in self.contest.chosen(CAUSAL)
            if margins[each] > PLAIN_GAIN
        ]

    def weights(self) -> Rows:
        """If they are nearly even, these are the design's `used` rows themselves."""
        used = self.design.used
        weights, even = _weights(self.sizes, self.fitted(), used, self.design.bounds)
        return used if even else weights


@compiled
def relative_sizes(residual: Rows, used: Rows) -> Rows:
    """Over their mean, and 0 in the rows not used."""
    sizes, count, total = np.empty_like(used), 0.0, 0.0
    for row in range(len(used)):
        sizes[row] = abs(residual[row]) * used[row]
        count, total = count + used[row], total + sizes[row]
    scale = np.float32(count / total if total else 1)
    for row in range(len(used)):
        sizes[row] *= scale
    return sizes


@compiled
def _weights(sizes: Rows, spread: Rows, used: Rows, bounds: Ints) -> tuple[Rows, bool]:
    weights, outliers = np.empty_like(sizes), 0
    for row in range(len(sizes)):
        weights[row] = min(sizes[row] / spread[row], OUTLIER)
        outliers += sizes[row] > 2 * OUTLIER
    sums, counts = regime_sums(weights, used, bounds), regime_sums(used, used, bounds)
    rows, typical = counts.sum(), sums.sum() / counts.sum()
    plainly = (np.sqrt(2 * np.log(len(counts))) + PLAIN) * SPREAD_ERROR
    total, square, widened = 0.0, 0.0, False
    for regime in range(len(counts)):
        ratio = sums[regime] / counts[regime] / typical
        plain = abs(ratio - 1) * np.sqrt(counts[regime]) > plainly
        factor, widened = np.float32(ratio if plain else 1), widened or (plain and ratio > 1)
        span = slice(bounds[regime], bounds[regime + 1])
        own, usual, seen, counted = weights[span], spread[span], sizes[span], used[span]
        for row in range(len(own)):
            scale = max(usual[row] * factor, NARROWEST)
            own[row] = counted[row] / (scale * max(scale, seen[row] / OUTLIER))
            total, square = total + own[row], square + own[row] * own[row]
    scale = np.float32(rows / total if total else 1)
    for row in range(len(weights)):
        weights[row] *= scale
    return weights, not (square * rows > (1 + UNEVEN) * total**2 or widened or outliers > 0)
