"""LiNGAM for declared groups (Entner and Hoyer 2012).

Groups act on one another linearly. The noise within a group may be dependent in any way. The first
group is the one whose members are most independent of the others' residuals on it.
"""

from math import inf, sqrt

from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.discrete import settle_discrete
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.groups import Group, Groups
from kdc.discovery.functional.observations import Observations
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result


def discover(problem: Problem) -> Result:
    data = Observations(problem, takes=["groups", "lags"])
    data = data if data.settings.groups else settle_discrete(data)
    groups, lines = Groups(data), Additive(data, terms=1)

    def misfit(group: Group, earlier: list[int], others: list[int]) -> float:
        own = [lines.select(each, earlier) for each in group]
        before = (lines.select(each, earlier) for each in others)
        moved = (fit for fit in before if any(lines.correlated(each, fit) for each in own))
        fits = [lines.select(fit.variable, [*earlier, *group]) for fit in moved]
        effects = [fit for fit in fits if set(group) & set(fit.inputs)]
        excesses = [lines.dependence(cause, effect).excess for cause in own for effect in effects]
        return sum(excesses) / sqrt(len(excesses)) if excesses else -inf

    order = groups.from_the_top(misfit)
    findings = Findings(lines, lines, groups.parents(lines, order))
    return findings.result(order=groups.named(order))
