"""A marked skeleton as a result: each edge and each absence with its grounds."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from kdc.core.graph.equivalence.orientation import CIRCLE, TAIL, Orientation
from kdc.core.graph.equivalence.partial import CPDAG_LEGEND, PAG_LEGEND
from kdc.discovery.constraint.marks import KNOWLEDGE
from kdc.discovery.constraint.search import Finding, Search, ordered
from kdc.discovery.constraint.study import Study
from kdc.discovery.result import Edge, Result
from kdc.io.tables.spelling import listing

LISTS = {"-->": "directed", "o->": "directed", "<->": "bidirected"}
NOTED_CONFLICTS = 3  # the details hold them all


def report(study: Study, graph: Orientation) -> Result:
    search = study.search
    lists: dict[str, list[Edge]] = {"directed": [], "undirected": [], "bidirected": []}
    position = {name: node for node, name in enumerate(study.table.names)}
    shown = graph.graph(CIRCLE if search.hidden_causes else TAIL, among=search.variables)
    for source, marks, target in sorted(shown.edges):
        edge = _edge(search, graph, position[source], marks, position[target])
        lists[LISTS.get(marks, "undirected")].append(edge)
    changed = {
        search.names[context]: tuple(search.names[node] for node in sorted(graph.mark[context]))
        for context in search.contexts
    }
    absent = tuple(_absences(search, graph))
    legend, used = PAG_LEGEND if search.hidden_causes else CPDAG_LEGEND, {e[1] for e in shown.edges}
    meanings = {f"a {marks} b": meaning for marks, meaning in legend.items() if marks in used}
    details: dict[str, Any] = {
        "graph": "PAG" if search.hidden_causes else "CPDAG",
        "marks": meanings,
        "tests": search.test.count,
        "conflicts": list(graph.conflicts),
    }
    if changed:
        details["changes"] = {context: list(names) for context, names in changed.items()}
    return Result(
        nodes=study.nodes,
        directed=tuple(lists["directed"]),
        undirected=tuple(lists["undirected"]),
        bidirected=tuple(lists["bidirected"]),
        absent=absent,
        targets={c.name: changed[c.name] for c in study.contexts if c.targets is None},
        notes=(*_assumptions(search, meanings), *search.notes, *_doubts(search, graph, absent)),
        settings={"alpha": search.alpha, "test": search.test.name},
        details=details,
        partial=search.budget.exhausted,
    )


def _edge(search: Search, graph: Orientation, a: int, marks: str, b: int) -> Edge:
    source, target = search.names[a], search.names[b]
    finding = search.weakest.get(ordered(a, b))
    if search.required[a, b] or finding is None:
        return Edge(source, target, marks=marks, evidence={"reason": "The knowledge requires it."})
    reason = f"No test separates them; the closest was {_given(search, finding)}."
    grounds = dict.fromkeys(graph.reasons[end] for end in ((a, b), (b, a)) if end in graph.reasons)
    if grounds:
        reason += f" The marks follow from {' and '.join(grounds)}."
    # Knowing which came first does not tell a cause from a hidden common cause.
    presumed = graph.reasons.get((a, b)) == KNOWLEDGE and search.constraints.confoundable[a, b]
    doubtful = presumed and not search.hidden_causes
    return Edge(
        source,
        target,
        finding.outcome.strength,
        finding.outcome.p_value,
        marks,
        alternative=f"{source} <-> {target}" if doubtful else None,
        evidence={"reason": reason},
    )


def _absences(search: Search, graph: Orientation) -> Iterator[Edge]:
    names = search.names
    for a, b in combinations(search.variables, 2):
        if b in graph.mark[a]:
            continue
        if finding := search.separators.get((a, b)):
            evidence: dict[str, Any] = {
                "reason": f"They are independent {_given(search, finding)}."
            }
            if not finding.by_the_rest:
                evidence["separator"] = [names[node] for node in sorted(finding.given)]
            p_value, strength = finding.outcome
            yield Edge(names[a], names[b], strength, p_value, evidence=evidence)
        elif not search.possible[a, b] or b in search.neighbours[a]:
            yield Edge(names[a], names[b], evidence={"reason": "The knowledge allows no edge."})
        elif search.budget.exhausted:
            yield Edge(names[a], names[b], evidence={"reason": "The search stopped before them."})
        else:
            reason = "Untestable: too few rows have both, or one does not vary in those."
            yield Edge(names[a], names[b], evidence={"reason": reason, "untestable": True})


def _given(search: Search, finding: Finding) -> str:
    if finding.by_the_rest:
        return "given all the other variables"
    if not finding.given:
        return "with nothing given"
    return f"given {listing([search.names[node] for node in sorted(finding.given)])}"


def _assumptions(search: Search, meanings: dict[str, str]) -> Iterator[str]:
    if search.hidden_causes:
        yield "The graph is a PAG: it allows hidden causes, and shows the marks that the tests fix."
        selected = (edge for edge in ("a --- b", "a --o b") if edge in meanings)
        yield from (f"Here {edge} is a sign of selection: {meanings[edge]}." for edge in selected)
    else:
        yield "The graph is a CPDAG: it assumes that no hidden cause acts on two variables."


def _doubts(search: Search, graph: Orientation, absent: tuple[Edge, ...]) -> Iterator[str]:
    if pairs := [f"{e.source} with {e.target}" for e in absent if "untestable" in e.evidence]:
        yield f"Untestable, so an edge is neither found nor ruled out: {listing(pairs)}."
    if search.test.untestable:
        yield (
            f"{search.test.untestable:,} of {search.test.count:,} tests had too few rows for an "
            "answer. They removed no edge, so some edges may be extra."
        )
    if conflicts := list(graph.conflicts):
        yield (
            f"Findings that contradict others were set aside ({len(conflicts):,}, all in the "
            f"details). {' '.join(conflicts[:NOTED_CONFLICTS])}"
        )
