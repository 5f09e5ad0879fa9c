"""Fitting and pruning the flows of many mechanisms at once, as the slots of one network."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch

from kdc.core.arrays import Bools, Floats, Ints
from kdc.discovery.skfm.inputs import Inputs, Role, Source
from kdc.discovery.skfm.pruning import Offers, Pruning
from kdc.geometry.estimated.flow.network import Examples, Network
from kdc.geometry.estimated.flow.training import Schedule, laws, one_thread, train

HELD_OUT = 0.1  # the share of the rows on which training is stopped
LEAST_ROWS = 50
BATCH = 256
PRICE = 3.0  # of an input, in nats for each factor of e in the rows: BIC for six coefficients
FAINTEST = 0.003  # nats a row. With very many rows, any slight misfit would be an edge.
EXPERIMENTAL = 4.0  # what a row counts for, where only the regimes on an input count
STEP = "training the mechanisms"


class Bid(NamedTuple):
    """The terms on which an input may stay."""

    price: float = 1.0
    """As a multiple of the usual one."""
    experimental: bool = False
    """It must earn its place in the regimes that target it."""


@dataclass(frozen=True, eq=False)
class Mechanism:
    """Its arrays have an entry for each row of the table: NaN where the flow does not apply."""

    gains: dict[Source, float]
    """For every input that was tried, the log likelihood that the flow loses without it."""
    experimental: dict[Source, float]
    """The part of it that is in the regimes that target the input."""
    kept: list[Source]
    misleading: list[int]
    """The variables whose values were dropped for doing harm in those regimes."""
    chart: Floats
    """Given every kept input."""
    noise: Floats
    """The chart given the parents, as if each partner's noise were 0."""
    disturbance: Floats
    """The variable less what its parents make of it, in the units of its axis."""

    @property
    def parents(self) -> list[int]:
        return sorted(each.variable for each in self.kept if each.role is Role.VALUE)

    @property
    def partners(self) -> set[int]:
        return {each.variable for each in self.kept if each.role is Role.NOISE}

    @property
    def rows(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.chart)))


class _Slot(NamedTuple):
    variable: int
    bids: Mapping[Source, Bid]
    rows: Ints


class Trainer:
    def __init__(self, inputs: Inputs) -> None:
        problem, atlas = inputs.outline.bridge.problem, inputs.outline.atlas
        self.inputs, self.table, self.flow = inputs, atlas.table, atlas.flow
        self.progress = problem.budget.spent
        self.shuffled = problem.generator().permutation(len(self.table.values))
        self.generator = torch.Generator().manual_seed(problem.settings.seed)

    @one_thread()
    def fit(self, wanted: Mapping[int, Mapping[Source, Bid]]) -> dict[int, Mechanism]:
        """A variable with too few rows is left out."""
        slots = [
            _Slot(variable, bids, rows)
            for variable, bids in wanted.items()
            if len(rows := self.inputs.usable_rows(variable, bids, self.shuffled)) >= LEAST_ROWS
        ]
        return dict(self._pruned(slots, self._trained(slots))) if slots else {}

    def _trained(self, slots: list[_Slot]) -> Network:
        """By flow matching, and then by the likelihood on which the inputs will be weighed."""
        spared = [np.split(slot.rows, [int(HELD_OUT * len(slot.rows))]) for slot in slots]
        held_out, seen = (self._examples(slots, part) for part in zip(*spared, strict=True))
        network = Network.start(seen, seen.inputs.new_zeros(len(slots), 1, 0), self.generator)
        steps = int(np.clip(5 * np.sqrt(len(seen)), 150, 400))
        for plan in (Schedule(steps, BATCH // 2), Schedule(steps, BATCH, by_likelihood=True)):
            network = train(network, seen, held_out, plan, self.generator, self.progress, STEP)
        return network

    def _pruned(self, slots: list[_Slot], network: Network) -> Iterator[tuple[int, Mechanism]]:
        examples = self._examples(slots, [slot.rows for slot in slots])
        offers, hidden = self._offers(slots)
        pruning = Pruning(network, examples, offers, self.generator, self.progress)
        pruning.run()
        network = pruning.network
        causal = network._replace(mask=network.mask * network.mask.new_tensor(~hidden)[:, None])
        arrays = _charts(network, examples)[0], *_charts(causal, examples)
        for at, (variable, bids, rows) in enumerate(slots):
            by_row = np.full((3, len(self.table.values)), np.nan)
            by_row[:, rows] = [each[at, : len(rows)] for each in arrays]
            gains, experimental = (
                dict(zip(bids, each[at].tolist(), strict=False))
                for each in (pruning.gains, pruning.experimental)
            )
            kept = list(compress(bids, pruning.kept[at]))
            misleading = [each.variable for each in compress(bids, pruning.misleading[at])]
            yield variable, Mechanism(gains, experimental, kept, misleading, *by_row)

    def _examples(self, slots: list[_Slot], chosen: Sequence[Ints]) -> Examples:
        arrays = [
            (
                self.inputs.features(bids)[:, rows],
                self.flow.axis(variable)(self.table.values[rows, variable]),
                self.table.regime[rows],
            )
            for (variable, bids, _), rows in zip(slots, chosen, strict=True)
        ]
        return Examples.of(arrays, 1 + max(len(own) for own, _, _ in arrays), self.flow.device)

    def _offers(self, slots: list[_Slot]) -> tuple[Offers, Bools]:
        """Also which features of each slot are noises. Required arrows are never dropped."""
        targeted, known = self.table.targeted, self.inputs.outline.known
        prices = np.full((len(slots), max(len(slot.bids) for slot in slots)), -np.inf)
        emphasis, tests = np.ones((2, *prices.shape, len(targeted)))
        width = 1 + max(len(self.inputs.features(slot.bids)) for slot in slots)
        owner, hidden = np.full((len(slots), width), -1), np.zeros((len(slots), width), np.bool_)
        for slot, (variable, bids, rows) in enumerate(slots):
            stop, usual = 1, max(PRICE * np.log(len(rows)), FAINTEST * len(rows))
            for at, (source, bid) in enumerate(bids.items()):
                cause, is_value = source.variable, source.role is Role.VALUE
                start, stop = stop, stop + len(self.inputs.columns[source])
                owner[slot, start:stop], hidden[slot, start:stop] = at, not is_value
                required = is_value and known.required[cause, variable]
                prices[slot, at] = -np.inf if required else bid.price * usual
                doubtful = is_value and not required and known.confoundable[cause, variable]
                tests[slot, at] = targeted[:, cause] * doubtful
                if bid.experimental:
                    emphasis[slot, at] = EXPERIMENTAL * targeted[:, cause]
        features = owner[:, None] == np.arange(prices.shape[1])[:, None]
        return Offers(features, prices, emphasis, tests), hidden


@torch.no_grad()
def _charts(network: Network, examples: Examples) -> Floats:
    """Two arrays `[slot, row]`: the chart, and the response less its mean."""
    chunks = [
        torch.stack([law.chart(response)[0], response - law.moments()[0][:, 0]])
        for law, response, _ in laws(network, examples)
    ]
    return torch.cat(chunks, dim=2).double().cpu().numpy()
