"""The search among a design's blocks, and what each input is worth to the model that wins."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Floats
from kdc.discovery.bridge.basis import Rows
from kdc.discovery.bridge.design import CAUSAL, HIDDEN, Design, Role
from kdc.discovery.bridge.scatter import Scatter
from kdc.discovery.bridge.stepwise import Selection, block_costs

IMPROVEMENT = 0.01  # nats
TIE = 4.0  # nats within which two readings are both reported


@dataclass(frozen=True)
class Link:
    """What an earlier variable contributes."""

    gain: float
    """Nats of log-likelihood, after paying for all terms but the first, with the rest rechosen."""
    strength: float
    """The effect against the noise, as a correlation."""
    on_spread: bool = False
    tied: bool = False
    """For an arrow: a hidden common cause fits as well."""


class Contest:
    """`entry[block]` is the price of a block's first term."""

    def __init__(self, design: Design, scatter: Scatter, entry: Floats, drift: float) -> None:
        self.design, self.entry, self.drift = design, entry, drift
        self.gram = scatter.gram(drift)
        outputs = len(self.gram) - design.starts[-1]
        costs = block_costs(entry, design.starts, outputs, design.rows)
        self.best = Selection(self.gram, design.starts, costs, design.rows).climb()
        # A regime with an offset of its own says less, and the likelihood must pay for that.
        self._offsets = outputs * float(np.log1p(drift * scatter.counts).sum()) / 2

    @property
    def score(self) -> float:
        return self.best.score - self._offsets

    def chosen(self, roles: tuple[Role, ...]) -> list[int]:
        return [block for block in self.design.find(roles) if self.best.sizes[block]]

    def inputs(self, roles: tuple[Role, ...]) -> list[int]:
        blocks = self.design.blocks
        return sorted({each for block in self.chosen(roles) for each in blocks[block].inputs})

    def improve(self, proxies: list[int]) -> None:
        """Escape local optima: choose again without some blocks, and then let them back in.

        The first to go are the `proxies`, all at once; then each block by itself.
        """
        untried = [[block] for block in np.flatnonzero(self.best.sizes)] + [proxies]
        while untried:
            blocks, best = untried.pop(), self.best
            if not best.sizes[blocks].any():
                continue
            other = best.without(blocks)
            if other.sizes[best.sizes == 0].any():
                other = other.priced(best.costs)
                if other.score > best.score + IMPROVEMENT:
                    self.best = other
                    untried = [[block] for block in np.flatnonzero(other.sizes)]

    def strength(self, blocks: list[int]) -> float:
        if not blocks:
            return 0.0
        fitted, edge = self.best.coefficients(), self.design.starts[-1]
        slopes = np.zeros_like(fitted)
        for span in map(self.design.span, blocks):
            slopes[:, span] = fitted[:, span]
        explained = ((slopes @ self.gram[:edge, :edge]) * slopes).sum(axis=1).clip(0)
        return float(np.sqrt(explained / (explained + self.best.noise() * self.design.rows)).max())

    def parents(self, faintest: float, kept: Collection[int]) -> dict[int, Link]:
        """Drop, weakest first, the parents that are too faint or do not pay their way."""
        while True:
            rivals = {each: self._without(each) for each in self.inputs(CAUSAL)}
            links = {each: self._link(each, rival) for each, rival in rivals.items()}
            weak = [
                each
                for each, link in links.items()
                if each not in kept and (link.gain < self._price(each) or link.strength < faintest)
            ]
            if not weak:
                return links
            self.best = rivals[min(weak, key=lambda each: links[each].gain)]

    def partners(self) -> dict[int, Link]:
        """The variables whose noise terms are needed."""
        return {
            self.design.blocks[block].inputs[0]: Link(
                float(self.best.margins[block]), self.strength([block])
            )
            for block in self.chosen((Role.NOISE,))
        }

    def fitted(self, roles: tuple[Role, ...] = CAUSAL + HIDDEN) -> Rows:
        """What the blocks in these roles contribute, on every row."""
        slopes = self.best.coefficients().astype(np.float32)
        total = np.zeros((len(slopes), len(self.design.roots)), dtype=np.float32)
        for block in self.chosen(roles):
            size, terms = self.best.sizes[block], self.design.blocks[block].terms
            total += np.dot(slopes[:, self.design.span(block)][:, :size], terms[:size])
        return total

    def _price(self, parent: int) -> float:
        return float(self.entry[self.design.find((Role.ARROW,), parent)[0]])

    def _without(self, parent: int) -> Selection:
        return self.best.without(self.design.find(CAUSAL, parent))

    def _link(self, parent: int, rival: Selection) -> Link:
        blocks, best = self.design.find(CAUSAL, parent), self.best
        gain = best.score - rival.score + (self._price(parent) if best.sizes[blocks[0]] else 0.0)
        hidden = self.design.find((Role.NOISE,), parent)
        swapped = rival.sizes[hidden].any() and not best.sizes[hidden].any()
        tied = bool(swapped) and gain < self._price(parent) * 1.1 + TIE
        return Link(gain, self.strength(blocks), tied=tied)
