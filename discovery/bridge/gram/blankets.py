"""Coarse regressions of one variable on others, read from the one Gram matrix of the sample."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.sample import Coarse, Sample
from kdc.discovery.bridge.gram.scatter import Scatter, add_between, add_outer
from kdc.discovery.bridge.gram.stepwise import (
    TERM_COST,
    Selection,
    block_costs,
    climb,
    columns,
    steady,
)
from kdc.discovery.bridge.gram.sums import Rows, add_products, add_terms, regime_sums

ROUNDS = 3  # each round can reveal the other parents of children found in the last
# A round tries the variables most associated with what is still unfitted: at least the first
# number of them, at most the second, and between these those that promise a quarter of the price.
FEWEST_TRIED, MOST_TRIED, PROMISE = 3, 8, 0.25
FAINTEST = 0.035  # a partial correlation: half of the least that can become an arrow


class Fit(NamedTuple):
    """A regression of `variable` on the coarse terms `columns`, which belong to `inputs`."""

    variable: int
    inputs: Ints
    columns: Ints
    coefficients: Floats
    """`[response, column]`."""
    score: float

    def residual(self, sample: Sample) -> Rows:
        """Of the first response, and NaN where the variable is missing."""
        residual = sample.level(self.variable)
        add_terms(residual, sample.coarse.terms, self.columns, -self.coefficients[0])
        return residual


class Neighbourhood:
    """One variable and some possible inputs, in the regimes that leave its mechanism alone.

    With `inside`, it is in the others, which are `hit`.
    """

    def __init__(
        self,
        sample: Sample,
        variable: int,
        inputs: Sequence[int],
        hit: Bools,
        drift: float,
        inside: bool = False,
    ) -> None:
        self.variable, self.inputs = variable, np.array(inputs, dtype=np.int64)
        self.outputs = sample.coarse.outputs[variable]
        local = _local(
            sample.coarse, variable, self.inputs, hit ^ inside, _present(sample, variable), drift
        )
        self.gram, self.columns, self.starts, self.rows = local

    def start(self, entry_costs: Floats) -> Selection:
        costs = block_costs(entry_costs, self.starts, self.outputs, self.rows)
        return Selection(self.gram, self.starts, costs, self.rows)

    def fit(self, selection: Selection) -> Fit:
        inputs, taken = self.inputs[selection.sizes > 0], selection.columns()
        slopes = selection.matrix[self.starts[-1] :].take(taken, axis=1)
        return Fit(self.variable, inputs, self.columns[taken], slopes, selection.score)


def blanket(
    sample: Sample, variable: int, among: Bools, hit: Bools, drift: float, start: Sequence[int] = ()
) -> Fit:
    """The variables `among` which this one's regression keeps, at a lenient price.

    About one unrelated variable in ten blankets passes. Only a shortlist is ever swept, so the
    cost is linear in the number of variables.
    """
    price = max(log(len(sample)) + 2, sample.size * FAINTEST**2 / 2)
    first = np.array(start, dtype=np.int64)
    found = _blanket(
        sample.coarse,
        variable,
        among.copy(),
        first,
        hit.copy(),
        _present(sample, variable),
        drift,
        price,
    )
    return Fit(variable, *found)


def _present(sample: Sample, variable: int) -> Rows:
    """No weights at all stand for every row, whose sums are known already."""
    return sample.present(variable) if sample.incomplete[variable] else sample.ones[:0]


@compiled
def _blanket(
    coarse: Coarse,
    variable: int,
    among: Bools,
    kept: Ints,
    hit: Bools,
    present: Rows,
    drift: float,
    price: float,
) -> tuple[Ints, Ints, Floats, float]:
    outputs = coarse.outputs[variable]
    taken, slopes = np.empty(0, dtype=np.int64), np.empty((outputs, 0))
    among[variable], score = False, 0.0
    for attempt in range(-1 if len(kept) else 0, ROUNDS):
        inputs = kept
        if attempt >= 0:
            promise = _promise(coarse, variable, taken, slopes)
            inputs = _shortlist(promise, among, kept, PROMISE * price)
        gram, local, starts, rows = _local(coarse, variable, inputs, hit, present, drift)
        costs = block_costs(np.full(len(inputs), price), starts, outputs, rows)
        sizes = np.zeros(len(inputs), dtype=np.int64)
        score = climb(gram, steady(gram), starts, sizes, costs, rows)
        taken = columns(starts, sizes)
        slopes = np.empty((outputs, len(taken)))
        for place in range(len(taken)):
            for output in range(outputs):
                slopes[output, place] = gram[starts[-1] + output, taken[place]]
            taken[place] = local[taken[place]]
        count, grown = 0, attempt < 0
        for block in range(len(inputs)):
            if sizes[block]:
                inputs[count] = inputs[block]
                count, grown = count + 1, grown or block >= len(kept)
        kept = inputs[:count]
        if not grown:
            break
    return kept, taken, slopes, score


@compiled
def _promise(coarse: Coarse, variable: int, taken: Ints, slopes: Floats) -> Floats:
    """The nats that each variable would gain, if it were unrelated to the columns taken."""
    within, starts = coarse.scatter.within, coarse.starts
    gains = np.zeros(len(within))
    for output in range(len(slopes)):
        own = starts[variable] + output
        cross = within[own].copy()
        for place in range(len(taken)):
            slope, other = slopes[output, place], taken[place]
            for column in range(len(cross)):
                cross[column] -= slope * within[other, column]
        unfitted = abs(cross[own]) / coarse.size + 1e-9
        for column in range(len(cross)):
            gains[column] += cross[column] ** 2 / (within[column, column] + 1) / unfitted / 2
    promise = np.zeros(len(starts) - 1)
    for other in range(len(promise)):
        gain = TERM_COST
        for column in range(starts[other], starts[other + 1]):
            gain += gains[column] - TERM_COST * len(slopes)
            if column == starts[other] or gain > promise[other]:
                promise[other] = gain
    return promise


@compiled
def _shortlist(promise: Floats, among: Bools, kept: Ints, enough: float) -> Ints:
    """Those kept, and then the most promising others."""
    inputs, untried = np.empty(len(kept) + MOST_TRIED, dtype=np.int64), among.copy()
    for place in range(len(kept)):
        inputs[place], untried[kept[place]] = kept[place], False
    for place in range(len(kept), len(inputs)):
        best = -1
        for other in range(len(untried)):
            if untried[other] and (best < 0 or promise[other] > promise[best]):
                best = other
        if best < 0 or (promise[best] < enough and place >= len(kept) + FEWEST_TRIED):
            return inputs[:place]
        inputs[place], untried[best] = best, False
    return inputs


@compiled
def _local(
    coarse: Coarse, variable: int, inputs: Ints, hit: Bools, present: Rows, drift: float
) -> tuple[Floats, Ints, Ints, float]:
    """The Gram matrix without the regimes `hit`, its columns, their blocks, and the rows in it."""
    starts = np.zeros(len(inputs) + 1, dtype=np.int64)
    for block in range(len(inputs)):
        width = coarse.starts[inputs[block] + 1] - coarse.starts[inputs[block]]
        starts[block + 1] = starts[block] + width
    size = starts[-1] + coarse.outputs[variable]
    local = np.empty(size, dtype=np.int64)
    for block in range(len(starts)):
        owner = inputs[block] if block < len(inputs) else variable
        for place in range(starts[block], starts[block + 1] if block < len(inputs) else size):
            local[place] = coarse.starts[owner] + place - starts[block]
    gram, rows = _gram(coarse, local, hit, present, drift)
    return gram, local, starts, rows


@compiled
def _gram(
    coarse: Coarse, local: Ints, hit: Bools, present: Rows, drift: float
) -> tuple[Floats, float]:
    whole, size, gaps = coarse.scatter, len(local), len(present) > 0
    weights = present if gaps else coarse.ones
    counts = regime_sums(weights, weights, coarse.bounds) if gaps else whole.counts.copy()
    rows = 0.0
    for regime in range(len(hit)):
        counts[regime] *= not hit[regime]
        rows += counts[regime]
    # Whichever is less work: add up the regimes that count, or take the others from the whole.
    few = 2 * rows < len(weights)
    adding = gaps or few
    sign, gram, means = 1.0 if adding else -1.0, np.zeros((size, size)), np.empty((len(hit), size))
    for first in range(size):
        for second in range(0 if adding else size):
            gram[first, second] = whole.within[local[first], local[second]]
        for regime in range(len(hit)):
            means[regime, first] = whole.means[regime, local[first]]
        if gaps:
            sums = regime_sums(coarse.terms[local[first]], weights, coarse.bounds)
            for regime in range(len(hit)):
                means[regime, first] = sums[regime] / max(counts[regime], 1.0)
    for regime in range(len(hit)):
        if not (few or coarse.core[regime]):
            rows -= max(counts[regime] - 1, 0.0)
        elif hit[regime] != adding:
            start, stop = coarse.bounds[regime], coarse.bounds[regime + 1]
            add_products(gram, coarse.terms, local, weights, start, stop, sign)
            add_outer(gram, means[regime], -counts[regime] if adding else whole.counts[regime])
    add_between(gram, Scatter(gram, means, counts), drift)
    return gram, max(rows, 1.0)
