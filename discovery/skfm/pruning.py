"""Which inputs a flow's field depends on.

To weigh an input, copy its slot, put in the input's place what the other inputs predict of it, and
train the copy a little. The field that carries the copy to the original has a size: the log
likelihood between them. An input stays if that exceeds its price. All copies train as one batch.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kdc.core.arrays import Bools, Floats, Ints
from kdc.geometry.estimated.atlas import Progress
from kdc.geometry.estimated.flow.network import Examples, Network, gram
from kdc.geometry.estimated.flow.training import Schedule, log_densities, train

RETRAINING = Schedule(steps=120, batch=192, rate=0.015, shared=False)
SETTLED = 4.0  # an input that gains this many times its price is not weighed again
STEP = "reading the fields"


@dataclass
class Pruning:
    network: Network
    gains: Floats
    """`[slot, input]`, as last weighed."""

    @property
    def kept(self) -> Bools:
        return self.network.mask[:, 0].bool().cpu().numpy()


def prune(
    network: Network,
    examples: Examples,
    prices: Floats,
    emphasis: Floats,
    generator: torch.Generator,
    progress: Progress,
) -> Pruning:
    """Backward elimination in every slot at once.

    `prices` are `[slot, input]`, and `emphasis[slot, input, regime]` is what a row counts for.
    """
    state, squares = Pruning(network, np.zeros(prices.shape)), gram(examples.inputs)
    worth = np.zeros(prices.shape)

    def retrained(copies: Network) -> Network:
        return train(copies, examples, None, RETRAINING, generator, progress, STEP)

    def trials(doubtful: Bools) -> tuple[Ints, Ints, Ints, Network]:
        """The slots concerned as they are, and after them a copy without each doubtful input."""
        slots, inputs = np.nonzero(doubtful)
        concerned = np.unique(slots)
        copies = _without(state.network.take(slots), inputs, squares)
        return concerned, slots, inputs, state.network.take(concerned).joined(copies)

    def weigh(doubtful: Bools, retrain: bool) -> Bools:
        """Drop the worst input of each slot, if it is not worth its price; say where."""
        concerned, slots, inputs, batch = trials(doubtful)
        batch = retrained(batch) if retrain else batch
        fits = log_densities(batch, examples)
        losses = fits[np.searchsorted(concerned, slots)] - fits[len(concerned) :]
        by_regime = losses.new_zeros(len(slots), emphasis.shape[2])
        sums = by_regime.scatter_add(1, examples.regime[slots], losses).cpu().numpy()
        state.gains[slots, inputs] = sums.sum(axis=1)
        worth[slots, inputs] = (sums * emphasis[slots, inputs]).sum(axis=1)
        shortfall = np.where(doubtful, prices - worth, -np.inf)
        worst = (shortfall > 0) & (np.arange(prices.shape[1]) == shortfall.argmax(axis=1)[:, None])
        winner = np.arange(len(concerned))
        winner[worst[concerned].any(axis=1)] = len(concerned) + np.flatnonzero(worst[slots, inputs])
        state.network = state.network.replacing(concerned, batch.take(winner))
        return np.asarray(worst.any(axis=1))

    for retrain in (False, True):
        doubtful = state.kept & (np.arange(prices.shape[1]) > 0)
        while doubtful.any():
            changed = weigh(doubtful, retrain)
            doubtful &= state.kept & changed[:, None] & (worth < SETTLED * prices)
            if progress(STEP, None):
                return state
    return state


def _without(network: Network, inputs: Ints, squares: Tensor) -> Network:
    """Each slot without one input, whose weights go to those that predict it by least squares."""
    slots, mask = np.arange(len(inputs)), network.mask.clone()
    mask[slots, 0, inputs] = 0
    own = squares[network.source]
    among = own * mask * mask.mT + torch.diag_embed(1 - mask[:, 0])
    slopes = torch.linalg.solve(among, own[slots, inputs] * mask[:, 0])
    first = network.weights.first
    first = first + first[slots, :, inputs][:, :, None] * slopes[:, None]
    return network._replace(weights=network.weights._replace(first=first * mask), mask=mask)
