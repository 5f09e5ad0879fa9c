"""Repetitive Causal Discovery (Maeda and Shimizu 2020): linear, non-normal, with hidden causes.

In a small correlated set, with its common ancestors regressed out, a sink is a variable whose
residual on the others is independent of them. If there is exactly one, the others are its
ancestors. Each find gives other sets more to regress out, so the search repeats. Pairs that are
still correlated at the end share a hidden cause.

Beyond the paper, a sink may also be regressed on all of its own known ancestors. That orients
the parents of a variable that has more of them than a set can hold.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.discrete import settle_discrete
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import Ancestry, cliques, related
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result

LARGEST_SET = 3
UNLIKELY = -2.0  # the margin, in nats, below which a sink passed the test for want of power


def discover(problem: Problem) -> Result:
    data = settle_discrete(Observations(problem))
    lines = Additive(data, terms=1)
    ancestry = _ancestors(lines)
    parents = {each: lines.select(each, ancestry[each]).inputs for each in range(len(data))}
    findings = Findings(lines, lines, parents)
    pairs = findings.unjoined(range(len(data)))
    findings.confound([pair for pair in pairs if findings.correlated(*pair)])
    found = {
        name: [data.names[k] for k in sorted(ancestry[v])] for v, name in enumerate(data.names)
    }
    return findings.result(hidden=True, ancestors=found)


def _ancestors(lines: Additive) -> Ancestry:
    data, ancestry = lines.data, Ancestry(lines.data.known)
    joined = (lines.associated() | related(lines)) & np.outer(data.numeric, data.numeric)
    tried, size = set[tuple[tuple[int, ...], int]](), 2
    while size <= LARGEST_SET:
        size += 1
        for members in cliques(joined, size - 1):
            if data.budget.spent("Looking for ancestors"):
                return ancestry
            if (state := (members, ancestry.count(members))) not in tried:
                tried.add(state)
                if (sink := _only_sink(lines, ancestry, members)) is not None:
                    ancestry.add([each for each in members if each != sink], sink)
                    size = 2
    return ancestry


def _only_sink(lines: Additive, ancestry: Ancestry, members: Sequence[int]) -> int | None:
    others = {sink: [each for each in members if each != sink] for sink in members}
    known = {each: ancestry[each] for each in members}
    possible = [sink for sink in members if ancestry.admits(others[sink], sink)]
    if all(known[sink].issuperset(others[sink]) for sink in possible):
        return None
    common = set.intersection(*known.values())
    own = {each: lines.select(each, common) for each in members}
    if not all(lines.correlated(own[a], own[b]) for a, b in combinations(members, 2)):
        return None

    sinks = [
        each
        for each in possible
        if any(_is_sink(lines, each, others[each], given) for given in (common, known[each]))
    ]
    return sinks[0] if len(sinks) == 1 else None


def _is_sink(lines: Additive, sink: int, others: Sequence[int], given: set[int]) -> bool:
    fit = lines.select(sink, [*given, *others])
    causes = (lines.select(each, given) for each in others)
    return set(others) <= set(fit.inputs) | given and (
        all(lines.misfit(cause, fit) > lines.data.level for cause in causes)
        and lines.support(fit, others) > UNLIKELY
    )
