"""The score step for one variable: its parents, told apart from its confounded partners.

A partner's noise term is a control function: it stands in for the hidden cause, except in the
regimes that cut the partner off. A parent's effect holds in those regimes too, and follows the
parent's own causes. These contrasts separate i -> j from i <-> j.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.bridge.closure import Closure, closure
from kdc.discovery.bridge.contest import Contest, Link
from kdc.discovery.bridge.design import CAUSAL, HIDDEN, MAIN, Block, Design, Role, usable_rows
from kdc.discovery.bridge.order import arrow_cost
from kdc.discovery.bridge.products import products
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.spread import Spread
from kdc.discovery.bridge.sums import Rows
from kdc.discovery.bridge.trial import persistence, upheld

# With enough rows, any flaw in the model's form is significant. An effect this weak, as a partial
# correlation, cannot be told from such a flaw.
FAINTEST = 0.07
FAINTEST_PROXY = 0.1  # the same, for the part of a variable that is its own, if none targets it
FAINTEST_ON_SPREAD = 0.15  # spreads are modelled more roughly than levels
FAINTEST_MINOR = 0.035  # for a block that adds no edge
MINOR_COST = 3.0  # nats: the least that such a block costs
# Hidden causes and interactions are only ever fitted roughly, and what is missed can pass for an
# arrow. So an arrow must be at least this share as strong as they are.
LEAKAGE = 0.3
NOISE_SURCHARGE = 3.0  # nats: where a hidden cause fits no better than an arrow, keep the arrow
TRIAL = 1.5  # nats by which the regimes on a parent may speak against its arrow
TRIAL_ROWS = 100  # with more rows than this they must speak for it, if it is in doubt
OPEN_P, OPEN_RESIDUAL = 1e-3, 0.02  # a bracket is open from a shift of a seventh of the noise
WIDE_RESIDUAL = 0.1  # from a third, it needs no other sign of a hidden cause


@dataclass(frozen=True, eq=False)
class Task:
    """One variable to explain."""

    sample: Sample
    variable: int
    blocks: list[Block]
    hit: Bools
    """The regimes that target it."""
    regimes: list[list[int]]
    """The regimes that target each variable."""
    overlapping: Bools
    """The regimes whose targets stay within their usual range."""
    randomised: list[int]
    """The regimes that set it at random."""
    required: list[int]
    unshown: list[int]
    """The candidates that no intervention shows to come first."""
    earlier: Mapping[int, "Mechanism"]
    """The mechanism of each candidate."""
    drift: float
    batch: float
    """The variance that batches add to a log spread."""


@dataclass(frozen=True, eq=False)
class Mechanism:
    parents: dict[int, Link]
    partners: dict[int, Link]
    rejected: dict[int, float]
    """The gain of each candidate that is no parent."""
    siblings: list[int]
    """The candidates that are read as parallel effects of the same causes."""
    noise: Rows
    """`[response, row]`: the variable less its parents' effect. NaN where that is unknown."""
    spread: Rows | None
    """The relative size of the noise in each row, where the parents change it."""
    closure: Closure
    unclosed: dict[int, float]
    """The parents on which a regime leaves a wide residual here, each with its p-value."""
    persistent: dict[int, float]
    """For each input that may belong later, how well it predicts this one in regimes on this."""
    interplay: float
    """The strength of the parents' interactions."""
    explained: float
    """The share of the variance that the fit explains."""
    rows: int

    def standard_noise(self) -> Rows:
        return self.noise if self.spread is None else self.noise / self.spread


def fit(task: Task) -> Mechanism:
    contest, spread, siblings = _contests(task)
    sample, design = task.sample, contest.design
    arrows = {design.blocks[block].inputs[0]: block for block in design.find((Role.ARROW,))}
    sizes = spread.fitted() if spread else None
    brackets = closure(contest, task.regimes, task.drift, sizes, task.batch)
    parents, partners = _settle(task, contest, brackets)
    scale = None
    if spread and spread.contest.taken:
        parents |= {
            each: replace(parents[each], uneven=True) for each in parents.keys() & spread.uneven()
        }
        drivers = spread.contest.parents(FAINTEST_ON_SPREAD, parents)
        scale = spread.fitted(CAUSAL) if drivers else None
        parents = {each: replace(link, on_spread=True) for each, link in drivers.items()} | parents
        for each, link in spread.contest.partners().items():
            if each not in parents or _backed(task, each, parents, brackets):
                partners.setdefault(each, link)
    gains = contest.best.margins().tolist() if arrows.keys() - parents else []
    parents = {
        each: Link(gains[arrows[each]], 0.0) for each in task.required if each not in parents
    } | parents
    noise, own = contest.residual(CAUSAL), task.randomised
    for each in (task.variable, *parents):
        if sample.incomplete[each]:
            noise[:, sample.missing[each]] = np.nan
    return Mechanism(
        parents,
        partners,
        {each: gains[block] for each, block in arrows.items() if each not in parents},
        siblings,
        noise,
        scale,
        brackets,
        {
            each: p
            for each in parents
            if (p := _opening(task, each, brackets, WIDE_RESIDUAL)) < OPEN_P
        },
        {
            each: persistence(contest, each, own)
            for each in task.unshown
            if own and (each in parents or each in partners)
        },
        interplay=contest.strength(contest.chosen((Role.JOINT,))),
        explained=1 - float(contest.best.matrix[-1, -1] / (contest.gram[-1, -1] or 1)),
        rows=round(design.rows),
    )


def _contests(task: Task) -> tuple[Contest, Spread | None, list[int]]:
    """Fit the mean; then again with weights and products, if the residual asks for either."""
    sample, blocks, siblings = task.sample, task.blocks, list[int]()
    responses = sample.terms(task.variable)[: sample.coarse.outputs[task.variable]]
    used = usable_rows(sample, task.variable, blocks, task.hit)
    contest = _contest(task, Design(sample, blocks, responses, used, used), siblings)
    continuous = bool(sample.continuous[task.variable])
    residual = contest.residual()[0]
    spread = Spread(contest, residual) if continuous else None
    if not contest.taken:
        return contest, spread, siblings
    weights = spread.weights() if spread else None
    extra = products(contest, residual, used if weights is None else weights)
    if weights is not None or extra:
        design = Design(
            sample,
            _contenders(task, contest, spread, extra) + extra,
            responses,
            used,
            used if weights is None else weights,
        )
        contest = _contest(task, design, siblings)
        spread = Spread(contest, contest.residual()[0]) if continuous else None
    return contest, spread, siblings


def _contenders(
    task: Task, contest: Contest, spread: Spread | None, extra: list[Block]
) -> list[Block]:
    """The blocks of those candidates that came near to being chosen in any role."""
    blocks, near = contest.design.blocks, contest.best.margins() > np.array(contest.entry) / 2
    kept = {each for block in (*compress(blocks, near), *extra) for each in block.inputs}
    kept.update(task.required, spread.contest.inputs(MAIN) if spread else ())
    return [block for block in blocks if block.inputs[0] in kept]


def _contest(task: Task, design: Design, siblings: list[int]) -> Contest:
    """The `siblings` are no parents, and any more that are found join them."""
    gram, prices = design.gram(task.drift), _prices(task, design)
    causal = design.find(CAUSAL)
    proxies = [
        block
        for block in causal
        if not all(task.regimes[each] for each in design.blocks[block].inputs)
    ]
    while True:
        for block in causal if siblings else ():
            if any(each in siblings for each in design.blocks[block].inputs):
                prices[block] = np.inf
        contest = Contest(design, gram, prices)
        contest.improve(proxies)
        causes = contest.inputs(CAUSAL)
        if not (found := [each for each in causes if _parallel(task, design, each, causes)]):
            return contest
        siblings += found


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


def _settle(
    task: Task, contest: Contest, brackets: Closure
) -> tuple[dict[int, Link], dict[int, Link]]:
    """The parents and the partners, once those with too little behind them are barred."""
    while True:
        rough = max(contest.strength(contest.chosen(roles)) for roles in ((Role.JOINT,), HIDDEN))
        parents = contest.parents(max(FAINTEST, LEAKAGE * rough), task.required)
        failed = next(
            (each for each in parents if _fails(task, contest, each, parents[each])), None
        )
        bows = (each for each in contest.inputs(HIDDEN) if each in parents)
        unbacked = next((each for each in bows if not _backed(task, each, parents, brackets)), None)
        if failed is not None:
            contest.bar(contest.design.find(CAUSAL, failed))
        elif unbacked is not None:
            contest.bar(contest.design.find(HIDDEN, unbacked))
        else:
            return parents, contest.partners()


def _fails(task: Task, contest: Contest, parent: int, link: Link) -> bool:
    """Whether interventions on the parent speak against its arrow, or not for a doubtful one."""
    rows = sum(contest.design.scatter.counts[each] for each in task.regimes[parent])
    # With offsets between regimes, one regime's rows are too unsure to overturn a clear arrow.
    if not rows or parent in task.required or (task.drift and not link.contested):
        return False
    burden = min(rows / TRIAL_ROWS, 2) if link.contested else 0
    return upheld(contest, parent, task.regimes[parent], task.drift) < TRIAL * (burden - 1)


def _backed(task: Task, tail: int, parents: Collection[int], brackets: Closure) -> bool:
    """Whether more than the model's form says that a parent also shares a hidden cause.

    That takes an open bracket in a regime on it, or a parent of its own to serve as an instrument.
    """
    opened = _opening(task, tail, brackets, OPEN_RESIDUAL) < OPEN_P
    return opened or any(each not in parents for each in task.earlier[tail].parents)


def _opening(task: Task, target: int, brackets: Closure, least: float) -> float:
    """The p-value of a residual of at least this size in any regime on the target.

    Laws can only be compared where both have rows, so the regime must overlap the usual range.
    """
    regimes = [each for each in task.regimes[target] if task.overlapping[each]]
    wide = [brackets.p_values[each] for each in regimes if brackets.values[each] > least]
    return float(min(wide) * len(regimes)) if wide else 1.0
