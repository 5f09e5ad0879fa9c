"""LiNGAM for declared groups (Entner and Hoyer 2012).

Groups act on one another linearly. The noise within a group may be dependent in any way. The first
group is the one whose members are most independent of the others' residuals on it.
"""

from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.groups import Group, Groups
from kdc.discovery.functional.observations import Observations
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result


def discover(problem: Problem) -> Result:
    data = Observations(problem, takes=["groups", "lags"])
    groups, lines = Groups(data), Additive(data, terms=1)

    def misfit(group: Group, taken: list[int], others: list[int]) -> float:
        earlier = [*groups.past, *taken]
        own = [lines.select(each, earlier) for each in group]
        fits = [lines.select(each, [*earlier, *group]) for each in others]
        effects = [fit for fit in fits if set(group) & set(fit.inputs)]
        return lines.joint_misfit(own, effects)

    order = groups.peel(misfit, top=True)
    findings = Findings(lines, lines, groups.parents(lines, order))
    return findings.result(order=groups.named(order))
