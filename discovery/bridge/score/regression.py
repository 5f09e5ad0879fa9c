"""The regression of one variable on its candidates and their noise terms, and what each costs."""

from dataclasses import replace
from itertools import compress

import numpy as np

from kdc.discovery.bridge.outline.order import arrow_cost
from kdc.discovery.bridge.score.contest import Contest
from kdc.discovery.bridge.score.design import CAUSAL, HIDDEN, MAIN, Block, Design, Role, usable_rows
from kdc.discovery.bridge.score.products import products
from kdc.discovery.bridge.score.spread import Spread
from kdc.discovery.bridge.score.task import Task

# With enough rows, any flaw in the model's form is significant. So prices grow with the rows, to
# what an effect with this partial correlation would gain.
FAINTEST_PROXY = 0.1  # for the part of a variable that is its own, if none targets it
FAINTEST_MINOR = 0.035  # for a block that adds no edge
MINOR_COST = 3.0  # nats: the least that such a block costs
CROWD = 10  # among more blocks than this, the first fit only scouts, with fewer terms
SCOUTING = {Role.ARROW: 5, Role.NOISE: 3, Role.ECHO: 2}
NOISE_SURCHARGE = 3.0  # nats: where a hidden cause fits no better than an arrow, keep the arrow


class Regression:
    """The mean is fitted once; and again with weights and products, if the residual asks."""

    def __init__(self, task: Task) -> None:
        self.task, sample = task, task.sample
        self.siblings: list[int] = []
        """The candidates that are barred as parents, for looking like parallel effects."""
        self.gains: dict[int, float] = {}
        """What each candidate's arrow adds, where that was last measured."""
        responses = sample.terms(task.variable)[: sample.coarse.outputs[task.variable]]
        involved = [regime for block in task.blocks for regime in task.regimes[block.inputs[0]]]
        extent = sample.core.including(involved + task.randomised)
        used = extent.of(usable_rows(sample, task.variable, task.blocks, task.hit)[None])[0]
        crowded = len(task.blocks) > CROWD
        first = list(map(_scout, task.blocks)) if crowded else task.blocks
        self._fit(Design(sample, extent, first, responses, used, used))
        if self.contest.taken or crowded:
            weights = self.spread.weights() if self.spread else used
            extra = products(self.contest, self.residual, weights)
            if crowded or extra or weights is not used:
                self._fit(
                    Design(
                        sample, extent, self._contenders(extra) + extra, responses, used, weights
                    )
                )

    def _fit(self, design: Design) -> None:
        task, causal = self.task, design.find(CAUSAL)
        gram, prices = design.gram(task.drift), _prices(task, design)
        inputs = {block: design.blocks[block].inputs for block in causal}
        proxies = [
            block for block in causal if not all(task.regimes[each] for each in inputs[block])
        ]
        while True:
            for block in proxies:
                if any(each in self.siblings for each in inputs[block]):
                    prices[block] = np.inf
            self.contest = contest = Contest(design, gram, prices)
            contest.improve(proxies)
            causes = contest.inputs(CAUSAL) if proxies else []
            if not (found := [each for each in causes if _parallel(task, design, each, causes)]):
                break
            self.siblings += found
        self.margins = contest.best.margins().tolist() if design.blocks else []
        self.gains |= {
            inputs[block][0]: self.margins[block] for block in design.find((Role.ARROW,))
        }
        self.residual = contest.residual()
        varying = task.sample.continuous[task.variable] and design.blocks
        self.spread = Spread(contest, self.residual) if varying else None

    def _contenders(self, extra: list[Block]) -> list[Block]:
        """The blocks of those candidates that came near to being chosen in any role."""
        blocks, prices = self.task.blocks, self.contest.entry
        near = [2 * margin > price for margin, price in zip(self.margins, prices, strict=True)]
        kept = {each for block in (*compress(blocks, near), *extra) for each in block.inputs}
        kept.update(self.task.required, self.spread.contest.inputs(MAIN) if self.spread else ())
        # A partner's parents are needed to read its bracket: R holds all predecessors fixed.
        behind = {
            p for each in self.contest.inputs(HIDDEN) for p in self.task.earlier[each].parents
        }
        return [
            block if block.inputs[0] in kept else _scout(block)
            for block in blocks
            if block.inputs[0] in kept or (block.role is Role.ARROW and block.inputs[0] in behind)
        ]


def _scout(block: Block) -> Block:
    return replace(block, terms=block.terms[: SCOUTING[block.role]])


def _parallel(task: Task, design: Design, other: int, causes: list[int]) -> bool:
    """Whether a candidate looks like a second reading of the same causes, such as a twin sensor.

    A true parent screens its own parents off. If it is never manipulated, while several of its
    parents are and still act, then its noise term fits about as well as it does; and variables
    that share their visible causes are likelier to share a hidden one than to cause each other.
    """
    if task.regimes[other] or other in task.required or not design.find((Role.NOISE,), other):
        return False
    return sum(bool(task.regimes[each]) for each in task.earlier[other].parents.keys() & causes) > 1


def _prices(task: Task, design: Design) -> list[float]:
    """Of each block's first term."""
    rows, plain = design.rows, arrow_cost(design.rows, len(task.sample))
    minor = max(MINOR_COST, rows * FAINTEST_MINOR**2 / 2)

    def price(block: Block) -> float:
        own, cause = plain, block.inputs[0]
        if not task.regimes[cause]:
            # A variable that nobody manipulated may be a proxy, so its gain must grow with the
            # rows; and more so the more of it is only its own causes.
            own = max(own, rows * FAINTEST_PROXY**2 / 2 * (1 + task.earlier[cause].explained))
        if block.role is Role.ARROW and cause not in task.required:
            return own
        return own + NOISE_SURCHARGE if block.role is Role.NOISE else minor

    return [price(block) for block in design.blocks]
