"""The score step for one variable: its parents, told apart from its confounded partners.

A partner's noise term is a control function: it stands in for the hidden cause, except in the
regimes that cut the partner off. A parent's effect holds in those regimes too, and follows the
parent's own causes. These contrasts separate i -> j from i <-> j.
"""

from collections.abc import Collection, Mapping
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
from kdc.discovery.bridge.survey import Survey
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
OPEN_P, OPEN_RESIDUAL = 1e-3, 0.02  # a bracket is open from a shift of a seventh of the noise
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
    earlier: Mapping[int, "Mechanism"]
    """The mechanism of each candidate."""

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
    interplay: float
    """The strength of the parents' interactions."""
    explained: float
    """The share of the variance that the fit explains."""
    rows: int

    def standard_noise(self) -> Rows:
        return self.noise if self.spread is None else self.noise / self.spread


def fit(sample: Sample, survey: Survey, task: Task) -> Mechanism:
    contest = _level(sample, task, survey.drifts[task.variable])
    design, brackets = contest.design, closure(contest, task.variable, task.hit, survey.batch)
    while True:
        interplay = contest.strength(contest.chosen((Role.JOINT,)))
        rough = max(interplay, contest.strength(contest.chosen(HIDDEN)))
        parents = contest.parents(max(FAINTEST, LEAKAGE * rough), task.required)
        partners = contest.partners()
        bows = [each for each in partners if each in parents]
        unbacked = [each for each in bows if not _backed(task, each, parents, brackets)]
        if not unbacked:
            break
        contest.best = contest.best.without(design.find(HIDDEN, unbacked[0]))
    noise, spread = design.centred(design.responses - contest.fitted(CAUSAL)), None
    if sample.continuous[task.variable] and design.blocks:
        scale = _spread(contest, noise[0], list(parents), list(partners))
        drivers = scale.parents(FAINTEST_ON_SPREAD, parents)
        parents = {each: replace(link, on_spread=True) for each, link in drivers.items()} | parents
        partners = {
            each: link
            for each, link in scale.partners().items()
            if each not in parents or _backed(task, each, parents, brackets)
        } | partners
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
    explained = 1 - float(contest.best.noise()[0] * design.rows / (contest.gram[-1, -1] or 1))
    rows = int(design.rows)
    return Mechanism(
        parents, partners, rejected, noise, spread, brackets, interplay, explained, rows
    )


def _backed(task: Task, tail: int, parents: Collection[int], brackets: Closure) -> bool:
    """Whether more than the model's form says that a parent also shares a hidden cause.

    That takes an open bracket in a regime on it, or a parent of its own to serve as an instrument.
    """
    regimes = task.hit[:, tail]
    opened = (brackets.p_values[regimes] < OPEN_P) & (brackets.values[regimes] > OPEN_RESIDUAL)
    return bool(opened.any()) or any(each not in parents for each in task.earlier[tail].parents)


def _level(sample: Sample, task: Task, drift: float) -> Contest:
    """Fit the mean; then again with weights and products, if the residual asks for either."""
    responses = sample.terms(task.variable)[: sample.outputs[task.variable]]
    used = usable_rows(sample, task.variable, task.blocks, task.hit[:, task.variable]).astype(
        np.float32
    )
    design = Design(sample, task.blocks, responses, used)
    contest = _contest(design, task, drift)
    if not contest.best.sizes.any():
        return contest
    residual = design.centred(responses - contest.fitted())[0]
    roots = reweigh(contest, residual) if sample.continuous[task.variable] else None
    factors = [block for block in task.blocks if block.role in (Role.ARROW, Role.NOISE)]
    causes, partners = contest.inputs((Role.ARROW,)), contest.inputs((Role.NOISE,))
    # A parent's noise term can mimic its product with another parent, and so hide it.
    masked = [(a, b) for a in set(causes) & set(partners) for b in causes if a != b]
    extra = products(factors, residual * (used if roots is None else roots * roots), masked)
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
            # The more of it that is only its own causes, the likelier it stands in for them.
            floor = (
                design.rows * FAINTEST_PROXY**2 / 2 * (1 + task.earlier[block.inputs[0]].explained)
            )
            floor *= not task.manipulated(block)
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
