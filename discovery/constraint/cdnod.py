"""CD-NOD: a graph from domains or times, and the mechanisms that change (Huang, Zhang and others).

The context joins the graph as a cause of every variable whose mechanism changes, which makes new
colliders. Between two such variables, the causal direction is the one in which the mechanism of the
cause and that of the effect change independently.
"""

from dataclasses import replace
from math import isnan
from typing import Any

from kdc.core.errors import InputError
from kdc.core.graph.equivalence.orientation import CIRCLE, Orientation, Pair
from kdc.discovery.constraint.marks import Marking
from kdc.discovery.constraint.mechanisms import Mechanisms
from kdc.discovery.constraint.pc import PC
from kdc.discovery.constraint.report import report
from kdc.discovery.constraint.search import subsets
from kdc.discovery.constraint.study import Study
from kdc.discovery.independence.products import Mixed
from kdc.discovery.independence.rows import Rows
from kdc.discovery.problem import Problem
from kdc.discovery.result import Edge, Result
from kdc.io.tables.spelling import listing

MISFIT = 0.05  # the p-value below which two mechanisms change together
DECISIVE = 5  # how many times the p-value of one direction must exceed that of the other
MOST_SHARED = 2  # unoriented common neighbours that are tried as parents at one time
MOST_DRIVERS = 3
LEAST_SHARE = 0.1  # of a mechanism's change, for a driver after the first to be reported


def discover(problem: Problem) -> Result:
    if problem.settings.context is None and len(set(problem.table.regime.tolist())) < 2:
        raise InputError(
            "cdnod needs rows from several domains or times. Name the column that says which "
            "with --context COLUMN."
        )
    study = Study.of(problem, hidden_causes=False, heterogeneous=True)
    assert study.domains is not None
    search, context = study.search, study.domains.context.name
    marking = PC.mark(search)
    changing = sorted(marking.graph.mark[search.contexts[0]])
    mechanisms = Mechanisms(Mixed(Rows(replace(study.table, regime=study.domains.group))))
    confounded = _orient_by_change(marking, mechanisms, changing)
    graph = marking.finish()

    result, names = report(study, graph), [search.names[node] for node in changing]
    flagged = tuple(
        Edge(
            search.names[a],
            search.names[b],
            p_value=p_value,
            marks="<->",
            evidence={"reason": UNFIT},
        )
        for (a, b), p_value in confounded.items()
    )
    drivers = {
        search.names[node]: _drivers(graph, mechanisms, node)
        for node in changing
        if not search.budget.exhausted
    }
    details = {
        "changing": names,
        "drivers": {"context": context, "positions": list(study.domains.positions), "of": drivers},
    }
    note = f"Mechanisms that change with {context}: {listing(names) or 'none'}."
    return replace(
        result,
        bidirected=flagged,
        notes=(note, *result.notes),
        details={**result.details, **details},
    )


UNFIT = "Their mechanisms change together whichever is taken as the cause."


def _orient_by_change(
    marking: Marking, mechanisms: Mechanisms, changing: list[int]
) -> dict[Pair, float]:
    """Direct the clearest edge first. Return the edges that neither direction fits."""
    graph, search = marking.graph, marking.search
    while not search.budget.spent("Comparing how mechanisms change"):
        fits = {
            (a, b): _fit(graph, mechanisms, a, b)
            for a, b in graph.ends(CIRCLE, CIRCLE)
            if a in changing and b in changing
        }
        clear = sorted(
            (fits[b, a] / fit, a, b)
            for (a, b), fit in fits.items()
            if fits[b, a] < MISFIT and fit > max(DECISIVE * fits[b, a], search.alpha)
        )
        if not any(graph.arrow(a, b, "mechanisms that change independently") for _, a, b in clear):
            best = {(a, b): max(fit, fits[b, a]) for (a, b), fit in fits.items() if a < b}
            allowed = search.constraints.confoundable
            return {
                pair: fit for pair, fit in best.items() if fit <= search.alpha and allowed[pair]
            }
        marking.spread()
    return {}


def _fit(graph: Orientation, mechanisms: Mechanisms, cause: int, effect: int) -> float:
    """The p-value that the two change independently, with the other parents that suit it best."""
    shared = [n for n in graph.mark[cause] if graph.mark[effect].get(n) is CIRCLE]
    found = [
        mechanisms.dependence(
            (cause, _parents(graph, cause, *extra)),
            (effect, _parents(graph, effect, cause, *extra)),
        )
        for extra in subsets(shared, MOST_SHARED)
    ]
    return max(1.0 if each is None else each.p_value for each in found)


def _parents(graph: Orientation, node: int, *supposed: int) -> tuple[int, ...]:
    context = len(graph.names) - 1
    return tuple(sorted({*graph.parents(node), *supposed} - {context}))


def _drivers(graph: Orientation, mechanisms: Mechanisms, node: int) -> list[dict[str, Any]]:
    components, shares = mechanisms.drivers((node, _parents(graph, node)))
    return [
        {"share": share, "values": [None if isnan(value) else value for value in component]}
        for component, share in zip(
            components.tolist(), shares[:MOST_DRIVERS].tolist(), strict=False
        )
        if share >= min(LEAST_SHARE, shares[0])
    ]
