"""Repetitive Causal Discovery (Maeda and Shimizu 2020): linear, non-normal, with hidden causes.

In a small correlated set, with its common ancestors regressed out, a sink is a variable whose
residual on the others is independent of them. If there is exactly one, the others are its
ancestors. Each find gives other sets more to regress out, so the search repeats. Pairs that are
still correlated at the end share a hidden cause.
"""

from collections.abc import Sequence
from itertools import combinations

from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import Ancestry, cliques
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result

LARGEST_SET = 3


def discover(problem: Problem) -> Result:
    data = Observations(problem)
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
    joined = lines.associated()
    tried, size = set[tuple[tuple[int, ...], frozenset[int]]](), 2
    while size <= LARGEST_SET:
        size += 1
        for members in cliques(joined, size - 1):
            if data.budget.spent("Looking for ancestors"):
                return ancestry
            common = frozenset(set.intersection(*(ancestry[each] for each in members)))
            if (members, common) not in tried:
                tried.add((members, common))
                if (sink := _only_sink(lines, ancestry, members, common)) is not None:
                    ancestry.add([each for each in members if each != sink], sink)
                    size = 2
    return ancestry


def _only_sink(
    lines: Additive, ancestry: Ancestry, members: Sequence[int], common: frozenset[int]
) -> int | None:
    others = {sink: [each for each in members if each != sink] for sink in members}
    possible = [sink for sink in members if ancestry.admits(others[sink], sink)]
    if all(ancestry[sink].issuperset(others[sink]) for sink in possible):
        return None
    own = {each: lines.select(each, common) for each in members}
    if not all(lines.correlated(own[a], own[b]) for a, b in combinations(members, 2)):
        return None
    sinks = []
    for sink in possible:
        fit = lines.select(sink, [*common, *others[sink]])
        tests = (lines.misfit(own[each], fit) for each in others[sink])
        if not any(lines.correlated(own[each], fit) for each in others[sink]) and all(
            p_value > lines.data.level for p_value in tests
        ):
            sinks.append(sink)
    return sinks[0] if len(sinks) == 1 else None
