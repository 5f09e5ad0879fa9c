"""Which inputs a flow's field depends on.

To weigh an input, copy its slot, put in the input's place what the other inputs predict of it, and
train the copy a little. The field that carries the copy to the original has a size: the log
likelihood between them. An input stays if that exceeds its price. All copies train as one batch.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kdc.core.arrays import Bools, Floats
from kdc.geometry.estimated.atlas import Progress
from kdc.geometry.estimated.flow.network import Examples, Network, by_term, least_squares
from kdc.geometry.estimated.flow.training import Schedule, log_densities, train

RETRAINING = Schedule(steps=100, batch=192, rate=0.007, shared=False, by_likelihood=True)
SETTLED = 4.0  # an input that gains this many times its price is not weighed again
HARMFUL = 1.5  # nats. A flow fits its own rows a little too well, so any real loss is evidence.
STEP = "reading the fields"


@dataclass(frozen=True, eq=False)
class Offers:
    """Each slot's inputs. One may have several features, which stay or go together."""

    features: Bools
    """`[slot, input, feature]`."""
    prices: Floats
    """`[slot, input]`, in nats."""
    emphasis: Floats
    """`[slot, input, regime]`: what a row counts for."""
    tests: Floats
    """`[slot, input, regime]`: 1 where the input must do no harm."""


class Pruning:
    """Backward elimination in every slot at once. Its arrays are `[slot, input]`."""

    def __init__(
        self,
        network: Network,
        examples: Examples,
        offers: Offers,
        generator: torch.Generator,
        progress: Progress,
    ) -> None:
        self.network, self._examples, self._offers = network, examples, offers
        self._generator, self._progress = generator, progress
        self.kept = np.asarray(offers.features.any(axis=2))
        self.misleading = np.zeros_like(self.kept)
        self.gains, self.experimental, self._worth = np.zeros((3, *self.kept.shape))
        self._squares, _ = examples.moments()

    def run(self) -> None:
        """Idle inputs go first, since they need no training to show it."""
        for retrain in (False, True):
            doubtful = self.kept.copy()
            while doubtful.any() and not (retrain and self._progress(STEP, None)):
                changed = self._drop_worst(doubtful, retrain)
                weak = self._worth < SETTLED * self._offers.prices
                weak |= self._offers.tests.any(axis=2) & (self.experimental < SETTLED * HARMFUL)
                doubtful &= self.kept & changed[:, None] & weak

    def _drop_worst(self, doubtful: Bools, retrain: bool) -> Bools:
        """In each slot, if that input is not worth its price. Says which slots changed."""
        examples, offers = self._examples, self._offers
        slots, inputs = np.nonzero(doubtful)
        concerned, original = np.unique(slots, return_inverse=True)
        copies = _without(self.network.take(slots), offers.features[slots, inputs], self._squares)
        batch = self.network.take(concerned).joined(copies)
        if retrain:
            batch = train(batch, examples, None, RETRAINING, self._generator, self._progress, STEP)
        fits = log_densities(batch, examples)
        losses = fits[original] - fits[len(concerned) :]
        by_regime = losses.new_zeros(len(slots), offers.emphasis.shape[2])
        sums = by_regime.scatter_add(1, examples.regime[slots], losses).cpu().numpy()
        self.gains[slots, inputs] = sums.sum(axis=1)
        self._worth[slots, inputs] = (sums * offers.emphasis[slots, inputs]).sum(axis=1)
        self.experimental[slots, inputs] = (sums * offers.tests[slots, inputs]).sum(axis=1)

        shortfall = np.where(doubtful, offers.prices - self._worth, -np.inf)
        harmful = doubtful & (self.experimental < -HARMFUL) & (shortfall <= 0) & retrain
        idle = (shortfall > 0).any(axis=1, keepdims=True)
        shortfall = np.where(harmful & ~idle, -self.experimental, shortfall)
        worst = (shortfall > 0) & (
            np.arange(doubtful.shape[1]) == shortfall.argmax(axis=1)[:, None]
        )
        changed, winner = np.asarray(worst.any(axis=1)), np.arange(len(concerned))
        winner[changed[concerned]] = len(concerned) + np.flatnonzero(worst[slots, inputs])
        self.network = self.network.replacing(concerned, batch.take(winner))
        self.kept &= ~worst
        self.misleading |= worst & harmful
        return changed


def _without(network: Network, features: Bools, squares: Tensor) -> Network:
    """The weights of each slot's lost features go to those that predict them by least squares."""
    lost = network.mask.new_tensor(features)[:, None]
    mask, own = network.mask * (1 - lost), squares[network.source]
    first, curves, *_ = network.weights
    moved = own @ (curves * by_term(lost)).mT.double()
    curves = curves * by_term(mask) + least_squares(own, moved, mask).mT
    lines = own[:, : mask.shape[2], : mask.shape[2]].to(mask.dtype)
    among = lines * mask * mask.mT + torch.eye(mask.shape[2], device=mask.device)
    first = (first + first @ torch.linalg.solve(among, lines * mask.mT * lost).mT) * mask
    return network._replace(weights=network.weights._replace(first=first, curves=curves), mask=mask)
