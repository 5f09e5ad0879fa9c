"""The score step for one variable: its parents, told apart from its confounded partners.

A partner's noise term is a control function: it stands in for the hidden cause, except in the
regimes that cut the partner off. A parent's effect holds in those regimes too, and follows the
parent's own causes. These contrasts separate i -> j from i <-> j.
"""

from collections.abc import Collection
from dataclasses import replace
from math import sqrt

import numpy as np

from kdc.discovery.bridge.gram.sums import Rows
from kdc.discovery.bridge.score.closure import Closure, closure
from kdc.discovery.bridge.score.contest import Contest, Link
from kdc.discovery.bridge.score.design import CAUSAL, HIDDEN, Role
from kdc.discovery.bridge.score.regression import Regression
from kdc.discovery.bridge.score.spread import Spread
from kdc.discovery.bridge.score.task import Mechanism, Task
from kdc.discovery.bridge.score.trial import persistence, upheld

FAINTEST = 0.07  # a weaker partial correlation cannot be told from a flaw in the model's form
FAINTEST_ON_SPREAD = 0.15  # spreads are modelled more roughly than levels
# Hidden causes, interactions and the offsets of batches are only ever fitted roughly, and what is
# missed can pass for an arrow. So an arrow must be at least this share as strong as they are.
LEAKAGE = 0.3
TRIAL = 1.5  # nats by which the regimes on a parent may speak against its arrow
TRIAL_ROWS = 100  # with more rows than this they must speak for it, if it is in doubt
OPEN_P, OPEN_RESIDUAL = 1e-3, 0.02  # a bracket is open from a shift of a seventh of the noise
WIDE_RESIDUAL = 0.1  # from a third, it needs no other sign of a hidden cause


def fit(task: Task) -> Mechanism:
    found = Regression(task)
    contest, spread = found.contest, found.spread
    even = contest.design.extent.ones if task.sample.continuous[task.variable] else None
    sizes = spread.fitted() if spread else even
    brackets = closure(contest, task.regimes, task.drift, sizes, task.batch[1])
    parents, partners = _settle(task, contest, brackets)
    scale = None
    if spread and spread.contest.taken:
        scale = _add_spread(task, spread, brackets, parents, partners)
    for each in task.required:
        parents.setdefault(each, Link(found.gains[each], 0.0))
    noise = contest.effects(contest.design.responses.copy(), -1.0)
    for each in (task.variable, *parents):
        if task.sample.incomplete[each]:
            noise[:, task.sample.missing[each]] = np.nan
    openings = {each: _opening(task, each, brackets) for each in parents}
    doubted = (parents.keys() | partners) & set(task.unshown) if task.randomised else ()
    return Mechanism(
        parents,
        partners,
        rejected={each: gain for each, gain in found.gains.items() if each not in parents},
        siblings=found.siblings,
        noise=noise,
        spread=scale,
        closure=brackets,
        unclosed={
            each: (p, value > WIDE_RESIDUAL) for each, (p, value) in openings.items() if p < 1
        },
        persistent={each: persistence(contest, each, task.randomised) for each in doubted},
        interplay=contest.strength(contest.chosen((Role.JOINT,))),
        explained=1 - float(contest.best.matrix[-1, -1] / (contest.gram[-1, -1] or 1)),
        rows=round(contest.design.rows),
    )


def _add_spread(
    task: Task,
    spread: Spread,
    brackets: Closure,
    parents: dict[int, Link],
    partners: dict[int, Link],
) -> Rows | None:
    """Add the parents and partners that act on the size of the noise, and give what parents do."""
    for each in parents.keys() & spread.uneven():
        parents[each] = replace(parents[each], uneven=True)
    drivers = spread.contest.parents(FAINTEST_ON_SPREAD, parents)
    drivers = {
        each: link for each, link in drivers.items() if each in parents or each not in partners
    }
    for each, link in drivers.items():
        parents.setdefault(each, replace(link, on_spread=True))
    for each, link in spread.contest.partners().items():
        if each not in parents or _backed(task, each, parents, brackets):
            partners.setdefault(each, link)
    return spread.by_parents() if drivers else None


def _settle(
    task: Task, contest: Contest, brackets: Closure
) -> tuple[dict[int, Link], dict[int, Link]]:
    """The parents and the partners, once those with too little behind them are barred."""
    while True:
        rough = max(contest.strength(contest.chosen(roles)) for roles in ((Role.JOINT,), HIDDEN))
        rough = max(rough, sqrt(task.batch[0]))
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
    opened = _opening(task, tail, brackets)[0] < OPEN_P
    return opened or any(each not in parents for each in task.earlier[tail].parents)


def _opening(task: Task, target: int, brackets: Closure) -> tuple[float, float]:
    """The p-value and the size of the plainest open residual in any regime on the target.

    Laws can only be compared where both have rows, so the regime must overlap the usual range.
    """
    regimes = [each for each in task.regimes[target] if task.overlapping[each]]
    tests = [(brackets.p_values[each] * len(regimes), brackets.values[each]) for each in regimes]
    return min((test for test in tests if test[1] > OPEN_RESIDUAL), default=(1.0, 0.0))
