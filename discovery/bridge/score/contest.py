"""The search among a design's blocks, and what each input is worth to the model that wins."""

from collections.abc import Collection
from dataclasses import dataclass
from math import sqrt

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.stepwise import Selection, block_costs, columns
from kdc.discovery.bridge.gram.sums import Rows, add_terms, inner
from kdc.discovery.bridge.score.design import CAUSAL, HIDDEN, Design, Role

IMPROVEMENT = 0.01  # nats
FAR_BEHIND = 150.0  # nats: from a rival this much worse, the climb only leads back
CONTESTED = 3.0  # prices: an arrow that beats its noise term by less is in doubt
TIE = 4.0  # nats within which two readings are both reported


@dataclass(frozen=True)
class Link:
    """What an earlier variable contributes."""

    gain: float
    """Nats of log-likelihood, after paying for all terms but the first, with the rest rechosen."""
    strength: float
    """The effect against the noise, as a correlation."""
    on_spread: bool = False
    curved: bool = False
    interacts: bool = False
    uneven: bool = False
    """For an arrow: the size of the noise that it leaves still depends on the parent."""
    contested: bool = False
    """For an arrow: the parent's noise term would do most of its work."""
    tied: bool = False
    """For an arrow: a hidden common cause fits as well."""
    instrument_for: int | None = None
    """For an arrow: a hidden cause shared with this other variable fits as well."""


class Contest:
    """`entry[block]` is the price of a block's first term."""

    def __init__(self, design: Design, gram: Floats, entry: list[float]) -> None:
        self.design, self.gram, self.entry = design, gram, entry
        outputs = len(gram) - design.starts[-1]
        costs = block_costs(np.array(entry), design.starts, outputs, design.rows)
        self._adopt(Selection(gram, design.starts, costs, design.rows).climb())

    def _adopt(self, best: Selection) -> None:
        self.best, self._rivals = best, dict[tuple[int, ...], Selection]()
        self.taken = [block for block, size in enumerate(best.sizes.tolist()) if size]

    def chosen(self, roles: tuple[Role, ...]) -> list[int]:
        return [block for block in self.taken if self.design.blocks[block].role in roles]

    def inputs(self, roles: tuple[Role, ...]) -> list[int]:
        blocks = self.design.blocks
        return sorted({each for block in self.chosen(roles) for each in blocks[block].inputs})

    def rival(self, blocks: list[int]) -> Selection:
        """The best model near the winner that does without these blocks."""
        if (key := tuple(blocks)) not in self._rivals:
            self._rivals[key] = self.best.without(blocks)
        return self._rivals[key]

    def bar(self, blocks: list[int]) -> None:
        self._adopt(self.rival(blocks))

    def improve(self, proxies: list[int]) -> None:
        """Escape local optima: choose again without some blocks, and then let them back in.

        The first to go are the `proxies`, all at once; then each parent, and each block.
        """
        untried = [*self._moves(), proxies] if self.taken else []
        while untried:
            if set(blocks := untried.pop()).isdisjoint(self.taken):
                continue
            other = self.rival(blocks)
            near = blocks is proxies or other.score > self.best.score - FAR_BEHIND
            if near and any(
                size and at not in self.taken for at, size in enumerate(other.sizes.tolist())
            ):
                other = other.priced(self.best.costs)
                if other.score > self.best.score + IMPROVEMENT:
                    self._adopt(other)
                    untried = self._moves()

    def _moves(self) -> list[list[int]]:
        parents = [self.design.find(CAUSAL, each) for each in self.inputs((Role.JOINT,))]
        return [[block] for block in self.taken] + parents

    def strength(self, blocks: list[int]) -> float:
        if not blocks:
            return 0.0
        best = self.best
        return _strength(self.gram, best.matrix, best.floors, self.columns(blocks), best.starts[-1])

    def parents(self, faintest: float, kept: Collection[int]) -> dict[int, Link]:
        """Drop, weakest first, the parents that are too faint or do not pay their way."""
        for each in self.inputs(CAUSAL):
            hidden = self.design.find(HIDDEN, each)
            if (debt := self._debt(each)) and self.best.score - self.rival(hidden).score < debt:
                self.bar(hidden)
        while True:
            links = {each: self._link(each) for each in self.inputs(CAUSAL)}
            weak = [
                each
                for each, link in links.items()
                if each not in kept
                and (link.gain < self._price(each) + self._debt(each) or link.strength < faintest)
            ]
            if not weak:
                return links
            self.bar(self.design.find(CAUSAL, min(weak, key=lambda each: links[each].gain)))

    def partners(self) -> dict[int, Link]:
        """The variables whose noise terms are needed."""
        blocks = self.chosen((Role.NOISE,))
        margins = self.best.margins().tolist() if blocks else []
        return {
            self.design.blocks[block].inputs[0]: Link(margins[block], self.strength([block]))
            for block in blocks
        }

    def residual(self) -> Rows:
        """Of the first response, centred, on the design's rows."""
        return self._combine(self.design.matrix[self.design.starts[-1]].copy(), -1.0)

    def fitted(self) -> Rows:
        """The same for the fit."""
        return self._combine(np.zeros_like(self.design.used), 1.0)

    def _combine(self, total: Rows, sign: float) -> Rows:
        design, taken = self.design, self.best.columns()
        add_terms(
            total, design.matrix, taken, sign * self.best.matrix[design.starts[-1]].take(taken)
        )
        total -= inner(total, design.used, design.weights) / design.rows
        return total

    def effects(self, totals: Rows, sign: float) -> Rows:
        """Add `sign` times the parents' effect to each response, on all the rows of the sample."""
        design = self.design
        for block in self.chosen(CAUSAL):
            terms, start = design.blocks[block].terms, design.starts[block]
            for total, slopes in zip(totals, self.best.matrix[design.starts[-1] :], strict=True):
                add_terms(total, terms, np.arange(self.best.sizes[block]), sign * slopes[start:])
        for total, own in zip(totals, design.extent.of(totals), strict=True):
            total -= inner(own, design.used, design.weights) / design.rows
        return totals

    def columns(self, blocks: list[int]) -> Ints:
        """Those that the winner takes from these blocks."""
        sizes = np.zeros(len(self.entry), dtype=np.int64)
        for block in blocks:
            sizes[block] = self.best.sizes[block]
        return columns(self.design.starts, sizes)

    def _price(self, parent: int) -> float:
        return self.entry[self.design.find((Role.ARROW,), parent)[0]]

    def _debt(self, parent: int) -> float:
        """The price of a noise term that is not taken, though its echoes or products are."""
        hidden = self.design.find(HIDDEN, parent)
        unpaid = (
            hidden and hidden[0] not in self.taken and any(each in self.taken for each in hidden)
        )
        return self.entry[hidden[0]] if unpaid else 0.0

    def _link(self, parent: int) -> Link:
        blocks, price = self.design.find(CAUSAL, parent), self._price(parent)
        rival = self.rival(blocks)
        gain = self.best.score - rival.score + (price if blocks[0] in self.taken else 0.0)
        hidden = [block for block in self.design.find(HIDDEN) if rival.sizes[block]]
        owners = {block: self.design.blocks[block].inputs for block in hidden}
        entered = [
            each
            for block in hidden
            if block not in self.taken and gain < max(price, self.entry[block]) * 1.1 + TIE
            for each in owners[block]
        ]
        return Link(
            gain,
            self.strength(blocks),
            curved=bool(self.best.sizes[blocks[0]] > 1),
            interacts=any(block in self.taken for block in blocks[1:]),
            contested=any(parent in each for each in owners.values()) and gain < CONTESTED * price,
            tied=parent in entered,
            instrument_for=None if parent in entered else next(iter(entered), None),
        )


@compiled
def _strength(gram: Floats, swept: Floats, floors: Floats, taken: Ints, edge: int) -> float:
    """The greatest over the responses."""
    share = 0.0
    for response in range(edge, len(gram)):
        explained = 0.0
        for first in taken:
            for second in taken:
                explained += swept[response, first] * gram[first, second] * swept[response, second]
        noise = max(swept[response, response], 0.0) + floors[response]
        share = max(share, explained / (abs(explained) + noise))
    return sqrt(share)
