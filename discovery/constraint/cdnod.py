"""CD-NOD: a graph from domains or times, and the mechanisms that change (Huang, Zhang and others).

The context joins the graph as a cause of every variable whose mechanism changes, which makes new
colliders. Between two such variables, the causal direction is the one in which the mechanism of the
cause and that of the effect change independently.
"""

from dataclasses import replace
from functools import cache
from math import isnan
from typing import Any

from kdc.core.errors import InputError
from kdc.core.graph.equivalence.orientation import CIRCLE, Orientation, Pair
from kdc.discovery.constraint.marks import Marking
from kdc.discovery.constraint.mechanisms import Comparison, Mechanism, Mechanisms, Reading
from kdc.discovery.constraint.pc import PC
from kdc.discovery.constraint.report import report
from kdc.discovery.constraint.search import Given, subsets
from kdc.discovery.constraint.study import Study
from kdc.discovery.independence.rows import Rows
from kdc.discovery.problem import Problem
from kdc.discovery.result import Edge, Result
from kdc.io.tables.spelling import listing

MISFIT = 0.05  # the p-value below which two mechanisms change together
DECISIVE = 0.05  # the p-value below which one direction's lead settles the edge
MOST_SHARED = 2  # unoriented common neighbours that are tried as parents at one time
MOST_DRIVERS = 3
LEAST_SHARE = 0.1  # of a mechanism's change, for a driver after the first to be reported
UNFIT = "Their mechanisms change together whichever is taken as the cause."


def discover(problem: Problem) -> Result:
    if problem.settings.context is None and len(set(problem.table.regime.tolist())) < 2:
        raise InputError(
            "cdnod needs rows from several domains or times. Name the column that says which "
            "with --context COLUMN."
        )
    study = Study.of(problem, hidden_causes=False, heterogeneous=True)
    assert study.domains is not None
    search, domains = study.search, study.domains
    marking = PC.mark(search)
    changing = sorted(marking.graph.mark[search.contexts[0]])
    rows = Rows(replace(study.table, regime=domains.group))
    mechanisms = Mechanisms(study.regression(rows), domains.context.timed)
    confounded = _orient_by_change(marking, mechanisms, changing)
    graph = marking.finish()

    result, names = report(study, graph), search.names
    flagged = tuple(
        Edge(names[a], names[b], p_value=p_value, marks="<->", evidence={"reason": UNFIT})
        for (a, b), p_value in confounded.items()
    )
    drivers = {
        names[node]: _drivers(mechanisms.of(node, _parents(graph, node)))
        for node in changing
        if not search.budget.exhausted
    }
    context, changed = domains.context.name, [names[node] for node in changing]
    notes = [f"Mechanisms that change with {context}: {listing(changed) or 'none'}."]
    if flagged:
        notes.append(f"a <-> b: {UNFIT.lower()} A hidden cause that changes may act on both.")
    details = {
        "changing": changed,
        "drivers": {"context": context, "positions": list(domains.positions), "of": drivers},
    }
    return replace(
        result,
        bidirected=flagged,
        notes=(*notes, *result.notes),
        details={**result.details, **details},
    )


def _orient_by_change(
    marking: Marking, mechanisms: Mechanisms, changing: list[int]
) -> dict[Pair, float]:
    """Direct the clearest edge first. Return the edges that neither direction fits."""
    graph, search, compare = marking.graph, marking.search, cache(mechanisms.compare)

    def weigh(a: int, b: int) -> Comparison:
        """With the fewest unoriented common neighbours as parents that let a direction fit."""
        shared = [n for n in graph.mark[a] if graph.mark[a][n] is graph.mark[b].get(n) is CIRCLE]
        tried = []
        for extra in subsets(shared, MOST_SHARED):
            tried.append(compare(_reading(graph, a, b, extra), _reading(graph, b, a, extra)))
            if max(tried[-1].independence) > MISFIT:
                break
        return max(tried, key=lambda each: max(each.independence))

    while not search.budget.spent("Comparing how mechanisms change"):
        found = {
            (a, b): weigh(a, b)
            for a, b in graph.ends(CIRCLE, CIRCLE)
            if a < b and a in changing and b in changing
        }
        clear = sorted(
            (doubt, pair[shorter], pair[1 - shorter])
            for pair, (shorter, doubt, independence) in found.items()
            if doubt < DECISIVE and independence[shorter] > MISFIT
        )
        if not any(graph.arrow(a, b, "mechanisms that change independently") for _, a, b in clear):
            return {
                pair: fit
                for pair, each in found.items()
                if (fit := max(each.independence)) <= search.alpha
                and search.constraints.confoundable[pair]
            }
        marking.spread()
    return {}


def _reading(graph: Orientation, cause: int, effect: int, shared: Given) -> Reading:
    return (
        (cause, _parents(graph, cause, *shared)),
        (effect, _parents(graph, effect, cause, *shared)),
    )


def _parents(graph: Orientation, node: int, *supposed: int) -> tuple[int, ...]:
    context = len(graph.names) - 1
    return tuple(sorted({*graph.parents(node), *supposed} - {context}))


def _drivers(mechanism: Mechanism) -> list[dict[str, Any]]:
    components, shares = (each[:MOST_DRIVERS].tolist() for each in mechanism.drivers())
    return [
        {"share": share, "values": [None if isnan(value) else value for value in component]}
        for component, share in zip(components, shares, strict=True)
        if share >= min(LEAST_SHARE, shares[0])
    ]
