"""Coarse regressions of one variable on others, read from the one Gram matrix of the sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.discovery.bridge.basis import Rows
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.scatter import Scatter
from kdc.discovery.bridge.stepwise import Selection, block_costs

SHORTLIST = 12  # the variables tried in a round, by their association with what is still unfitted
ROUNDS = 3  # each round can reveal the other parents of children found in the last
LENIENT_COST = 5.0  # in nats: about one unrelated variable in a hundred passes


@dataclass(frozen=True, eq=False)
class Fit:
    """A regression of `variable` on the coarse terms `columns`, which belong to `inputs`."""

    variable: int
    inputs: list[int]
    columns: Ints
    coefficients: Floats
    """`[response, column]`."""

    def residual(self, sample: Sample) -> Rows:
        """Of the first response, and NaN where the variable is missing."""
        fitted = self.coefficients[0].astype(np.float32) @ sample.coarse[self.columns]
        residual: Rows = sample.coarse[sample.starts[self.variable]] - fitted
        residual[sample.missing[self.variable]] = np.nan
        return residual


class Neighbourhood:
    """One variable and some possible inputs, in the regimes that leave its mechanism alone."""

    def __init__(
        self, sample: Sample, variable: int, inputs: Sequence[int], hit: Bools, drift: float
    ) -> None:
        self.variable, self.inputs = variable, list(inputs)
        blocks = [sample.blocks[each] for each in inputs]
        self.outputs = int(sample.outputs[variable])
        self.columns = np.concatenate([*blocks, sample.blocks[variable][: self.outputs]])
        self.starts = np.cumsum([0, *map(len, blocks)])
        whole = sample.scatter
        within = whole.within.take(self.columns, 0).take(self.columns, 1)
        means = whole.means.take(self.columns, 1)
        for regime in np.flatnonzero(hit):
            rows = sample.coarse[self.columns, sample.spans[regime]] - means[regime, :, None]
            within -= rows @ rows.T
        counts = np.where(hit, 0.0, whole.counts)
        self.gram, self.rows = Scatter(within, means, counts).gram(drift), max(counts.sum(), 1.0)

    def start(self, entry_costs: Floats) -> Selection:
        costs = block_costs(entry_costs, self.starts, self.outputs, self.rows)
        return Selection(self.gram, self.starts, costs, self.rows)

    def fit(self, selection: Selection) -> Fit:
        inputs = [self.inputs[block] for block in np.flatnonzero(selection.sizes)]
        taken = selection.columns()
        return Fit(self.variable, inputs, self.columns[taken], selection.coefficients()[:, taken])


def blanket(
    sample: Sample, variable: int, among: Bools, hit: Bools, drift: float, start: Sequence[int] = ()
) -> Fit:
    """The variables `among` which this one's regression keeps, at a lenient price.

    Only a shortlist is ever swept, so the cost is linear in the number of variables.
    """
    within, untried = sample.scatter.within, among.copy()
    own = sample.blocks[variable][: sample.outputs[variable]]
    fit = Fit(variable, list(start), np.empty(0, dtype=np.int64), np.empty((len(own), 0)))
    untried[[variable, *start]] = False
    for _ in range(ROUNDS):
        overlap = ((within[own] - fit.coefficients @ within[fit.columns]) ** 2).sum(axis=0)
        association = np.add.reduceat(overlap / (within.diagonal() + 1), sample.starts[:-1])
        ranked = np.flatnonzero(untried)[np.argsort(-association[untried], kind="stable")]
        shortlist, kept = ranked[:SHORTLIST].tolist(), fit.inputs
        around = Neighbourhood(sample, variable, kept + shortlist, hit, drift)
        fit = around.fit(around.start(np.full(len(around.inputs), LENIENT_COST)).climb())
        if len(ranked) <= SHORTLIST or fit.inputs == kept:
            break
        untried = among.copy()
        untried[[variable, *fit.inputs]] = False
    return fit
