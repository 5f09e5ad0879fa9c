"""The score step for one variable: its parents, told apart from its confounded partners.

A partner's noise term is a control function: it stands in for the hidden cause, except in the
regimes that cut the partner off. A parent's effect holds in those regimes too, and follows the
parent's own causes. These contrasts separate i -> j from i <-> j.
"""

from dataclasses import dataclass, replace

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.bridge.basis import Rows
from kdc.discovery.bridge.closure import Closure, closure
from kdc.discovery.bridge.contest import Contest, Link
from kdc.discovery.bridge.design import CAUSAL, HIDDEN, Block, Design, Role, usable_rows
from kdc.discovery.bridge.order import arrow_cost
from kdc.discovery.bridge.products import products
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.weights import NARROWEST, OUTLIER, reweigh

# With enough rows, any flaw in the model's form is significant. An effect this weak, as a partial
# correlation, cannot be told from such a flaw.
FAINTEST = 0.07
FAINTEST_PROXY = 0.1  # the same, for the part of a variable that is its own, if none targets it
FAINTEST_ON_SPREAD = 0.15  # spreads are modelled more roughly than levels
# Hidden causes and interactions are only ever fitted roughly, and what is missed can pass for an
# arrow. So an arrow must be at least this share as strong as they are.
LEAKAGE = 0.3
NOISE_SURCHARGE = 1.0  # nats: where a hidden cause fits no better than an arrow, keep the arrow
MINOR_COST = 3.0  # nats for a block that adds no edge


@dataclass(frozen=True, eq=False)
class Task:
    """One variable to explain."""

    variable: int
    blocks: list[Block]
    hit: Bools
    """`[regime, variable]`: all the targets."""
    required: list[int]
    twins: list[int]
    """The candidates whose noise terms are not offered, since they would fit just the same."""
    drifts: tuple[float, ...]
    """The values to try."""

    def manipulated(self, block: Block) -> bool:
        return all(self.hit[:, each].any() for each in block.inputs)


@dataclass(frozen=True, eq=False)
class Mechanism:
    parents: dict[int, Link]
    partners: dict[int, Link]
    rejected: dict[int, float]
    """The gain of each candidate that is no parent."""
    noise: Rows
    """`[response, row]`: the variable less its parents' effect. NaN where that is unknown."""
    spread: Rows | None
    """The relative size of the noise in each row, where the parents change it."""
    closure: Closure
    drift: float
    rows: int

    def standard_noise(self) -> Rows:
        return self.noise if self.spread is None else self.noise / self.spread


def fit(sample: Sample, task: Task, batch: Floats) -> Mechanism:
    contest = _level(sample, task)
    design = contest.design
    rough = (
        contest.strength(contest.chosen(HIDDEN)),
        contest.strength(contest.chosen((Role.JOINT,))),
    )
    parents = contest.parents(max(FAINTEST, LEAKAGE * max(rough)), task.required)
    partners = contest.partners()
    noise, spread = design.centred(design.responses - contest.fitted(CAUSAL)), None
    if sample.continuous[task.variable] and design.blocks:
        scale = _spread(contest, noise[0], list(parents), list(partners))
        drivers = scale.parents(FAINTEST_ON_SPREAD, parents)
        parents = {each: replace(link, on_spread=True) for each, link in drivers.items()} | parents
        partners = scale.partners() | partners
        if drivers:
            spread = (1 + design.centred(scale.fitted(CAUSAL)[0])).clip(NARROWEST)
    gains = {
        design.blocks[block].inputs[0]: float(contest.best.margins[block])
        for block in design.find((Role.ARROW,))
    }
    parents = {each: Link(gains[each], 0.0) for each in task.required} | parents
    rejected = {each: gain for each, gain in gains.items() if each not in parents}
    if sample.incomplete[family := [task.variable, *parents]].any():
        noise[:, sample.missing[family].any(axis=0)] = np.nan
    parents |= {each: replace(parents[each], tied=True) for each in task.twins if each in parents}
    brackets = closure(contest, task.variable, task.hit, batch)
    rows = int(design.rows)
    return Mechanism(parents, partners, rejected, noise, spread, brackets, contest.drift, rows)


def _level(sample: Sample, task: Task) -> Contest:
    """Fit the mean; then again with weights and products, if the residual asks for either."""
    responses = sample.terms(task.variable)[: sample.outputs[task.variable]]
    used = usable_rows(sample, task.variable, task.blocks, task.hit[:, task.variable]).astype(
        np.float32
    )
    design = Design(sample, task.blocks, responses, used)
    contest = max((_contest(design, task, each) for each in task.drifts), key=lambda c: c.score)
    if not contest.best.sizes.any():
        return contest
    residual = design.centred(responses - contest.fitted())[0]
    roots = reweigh(contest, residual) if sample.continuous[task.variable] else None
    factors = [block for block in task.blocks if block.role in (Role.ARROW, Role.NOISE)]
    extra = products(factors, residual * (used if roots is None else roots * roots))
    if roots is None and not extra:
        return contest
    design = Design(sample, task.blocks + extra, responses, used if roots is None else roots)
    return _contest(design, task, contest.drift)


def _contest(design: Design, task: Task, drift: float) -> Contest:
    contest = Contest(design, design.scatter, _prices(design, task), drift)
    causal = design.find(CAUSAL)
    contest.improve([b for b in causal if not task.manipulated(design.blocks[b])])
    return contest


def _prices(design: Design, task: Task) -> Floats:
    """A variable that nobody manipulated may be a proxy, so its gain must grow with the rows."""
    price = arrow_cost(design.rows, len(design.sample))
    prices = np.full(len(design.blocks), MINOR_COST)
    for number, block in enumerate(design.blocks):
        if block.role is Role.ARROW and block.inputs[0] in task.required:
            continue
        if block.role in (Role.ARROW, Role.NOISE):
            floor = 0.0 if task.manipulated(block) else design.rows * FAINTEST_PROXY**2 / 2
            prices[number] = max(price, floor) + NOISE_SURCHARGE * (block.role is Role.NOISE)
    return prices


def _spread(level: Contest, noise: Rows, parents: list[int], partners: list[int]) -> Contest:
    """The same contest for the size of the noise. What acts on the level comes at half price."""
    design, entry = level.design, level.entry.copy()
    entry[design.find((Role.JOINT, Role.BLEND))] = np.inf
    for partner in partners:
        entry[design.find((Role.NOISE,), partner)] /= 2
        if partner not in parents:
            entry[design.find((Role.ARROW,), partner)] = np.inf
    for parent in parents:
        entry[design.find((Role.ARROW,), parent)] /= 2
    sizes = np.abs(noise)
    typical = sizes @ (design.roots > 0) / np.float32(design.rows)
    sizes = (sizes / (typical or 1)).clip(max=OUTLIER)
    contest = Contest(design, design.scatter_for(sizes), entry, level.drift)
    contest.improve([])
    return contest
