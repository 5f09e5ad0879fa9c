"""How to estimate one effect from observational rows, under each reading of a graph's open marks.

>>> pattern = OpenGraph.of("WXY", [("W", "---", "X"), ("W", "-->", "Y"), ("X", "-->", "Y")])
>>> for case in cases(pattern, "X", "Y"):
...     print(*case.readings, case.plans[0].covariates)
W -> X ('W',)
X -> W ()
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypeVar

from kdc.core.graph.identification.adjustment import minimal_adjustment, optimal_adjustment
from kdc.core.graph.identification.algorithm import identify, obstruction
from kdc.core.graph.identification.formula import Formula
from kdc.core.graph.identification.front_door import front_door
from kdc.core.graph.identification.instruments import instruments
from kdc.core.graph.identification.notation import TEXT
from kdc.core.graph.mixed import MixedGraph, Nodes, as_nodes
from kdc.core.graph.readings import OpenGraph, Reading

Answer = TypeVar("Answer", bound=Hashable)

SHOWN_CASES = 3  # of those that share an answer; the JSON has them all
MOST_CASES = 500  # partial readings that are looked at; more would not be a useful answer anyway


class Route(StrEnum):
    EXPERIMENT = "experiment"
    NO_PATH = "no-path"
    ADJUSTMENT = "adjustment"
    FRONT_DOOR = "front-door"
    FORMULA = "formula"
    INSTRUMENT = "instrument"


@dataclass(frozen=True)
class Plan:
    route: Route
    covariates: tuple[str, ...] = ()
    through: tuple[str, ...] = ()
    """The mediators or the instruments."""
    formula: Formula | None = None
    formula_text: str = ""


@dataclass(frozen=True)
class Case:
    """If the open marks are read so, each of the plans is valid. Without one, there is a reason."""

    readings: tuple[Reading, ...]
    plans: tuple[Plan, ...]
    reason: str = ""


def grouped(answered: Sequence[tuple[Case, Answer]]) -> dict[Answer, tuple[str, ...]]:
    """Each answer, with short conditions under any of which it holds. A sole answer needs none."""
    groups: dict[Answer, list[tuple[Reading, ...]]] = {}
    for case, answer in answered:
        if not any(set(found) <= set(case.readings) for found in groups.setdefault(answer, [])):
            rivals = [other.readings for other, rival in answered if rival != answer]
            groups[answer].append(_telling(case.readings, rivals))
    return {
        answer: tuple(", ".join(map(str, each)) for each in sorted(found, key=len) if each)
        for answer, found in groups.items()
    }


def _telling(
    readings: tuple[Reading, ...], rivals: Sequence[tuple[Reading, ...]]
) -> tuple[Reading, ...]:
    """As few of the readings as still contradict each of the rivals."""
    own = {each.pair: each for each in readings}
    clashes = [{own[r.pair] for r in rival if own.get(r.pair, r) != r} for rival in rivals]
    kept = set(readings)
    for reading in readings:
        if all(clash & kept - {reading} for clash in clashes):
            kept.remove(reading)
    return tuple(each for each in readings if each in kept)


def condition(when: Sequence[str]) -> list[str]:
    """The line, if one is needed, that says in which cases an answer holds."""
    more = len(when) - SHOWN_CASES
    listed = "; or ".join(when[:SHOWN_CASES]) + f"; or {more} more" * (more > 0)
    return [f"If {listed}:"] if when else []


def cases(graph: OpenGraph, treatment: str, outcome: str, local: bool = True) -> list[Case]:
    """Cases that cover every reading. Marks are read, nearest first, only until a plan is safe.

    An instrument counts as a plan only if a `local` effect will do.
    """
    found: list[Case] = []
    pending: list[tuple[OpenGraph, tuple[Reading, ...]]] = [(graph, ())]
    for _ in range(MOST_CASES):
        partial, readings = pending.pop()
        safe = _safe_plans(partial, treatment, outcome)
        plans = tuple(plan for plan in safe if local or plan.route is not Route.INSTRUMENT)
        pair = _nearest_open(partial, treatment, outcome)
        if plans:
            found.append(Case(readings, plans))
        elif pair is None or (treatment not in pair and _hedge(partial, treatment, outcome)):
            found.append(Case(readings, (), _reason(partial, treatment, outcome)))
        else:
            branches = ((partial.decide(each), each) for each in reversed(partial.options[pair]))
            pending += [(branch, (*readings, each)) for branch, each in branches if branch]
        if not pending:
            break
    else:
        return [Case((), (), "too many open marks bear on it; kdc suggest says what settles them")]
    if not found and graph.noncolliding:
        return cases(replace(graph, noncolliding=frozenset()), treatment, outcome, local)
    return found or [Case((), (), "the marks of the graph contradict each other")]


def _safe_plans(partial: OpenGraph, treatment: str, outcome: str) -> Iterator[Plan]:
    """What is valid with every possible edge is valid with fewer. A MAG licenses no more than
    adjustment, since its missing edges do not rule out a direct effect."""
    graph = _with_invisible(partial, partial.possible, treatment)
    affected = outcome in graph.descendants(treatment)
    if not affected:
        yield Plan(Route.NO_PATH)
    sets = (find(graph, treatment, outcome) for find in (optimal_adjustment, minimal_adjustment))
    for covariates in dict.fromkeys(each for each in sets if each is not None):
        yield Plan(Route.ADJUSTMENT, tuple(node for node in graph.nodes if node in covariates))
    if not graph.acyclic:
        graph = graph.subgraph(graph.ancestors({treatment, outcome}))
    if not affected or partial.ancestral or not graph.acyclic:
        return
    if door := front_door(graph, treatment, outcome):
        yield Plan(Route.FRONT_DOOR, door.covariates, door.mediators)
    if isinstance(formula := identify(graph, outcome, treatment), Formula):
        others = graph.ordered(formula.variables - {treatment, outcome})
        text = TEXT.formula(formula, graph, taken=(treatment, outcome))
        yield Plan(Route.FORMULA, others, formula=formula, formula_text=text)
    if found := instruments(graph, treatment, outcome):
        alike = [each.variable for each in found if each.covariates == found[0].covariates]
        yield Plan(Route.INSTRUMENT, found[0].covariates, tuple(alike))


def _with_invisible(partial: OpenGraph, graph: MixedGraph, treatment: str) -> MixedGraph:
    """In a MAG an arrow out of the treatment may be confounded, unless it is visible (Zhang)."""
    if not partial.ancestral:
        return graph
    certain, neighbours = partial.certain, partial.skeleton.siblings

    def visible(child: str) -> bool:
        colliders = certain.district(treatment, within=certain.parents(child))
        return any(
            partial.points_at(other, collider)
            for collider in colliders
            for other in neighbours(collider) - neighbours(child) - {child}
        )

    doubtful = {frozenset((treatment, c)) for c in graph.children(treatment) if not visible(c)}
    return replace(graph, bidirected=graph.bidirected | doubtful)


def _nearest_open(partial: OpenGraph, treatment: str, outcome: str) -> Nodes | None:
    """An open pair at the treatment, or else the closest among the possible causes."""
    causes = partial.possible.ancestors({treatment, outcome})
    seen = layer = as_nodes(treatment)
    while layer:
        for pair in (pair for node in sorted(layer) for pair in partial.pairs_at(node)):
            if len(partial.options[pair]) > 1 and (treatment in pair or pair <= causes):
                return pair
        layer = (partial.skeleton.siblings(layer) & causes | {outcome}) - seen
        seen |= layer
    return None


def _hedge(partial: OpenGraph, treatment: str, outcome: str) -> bool:
    """Whether the edges that are certain already block identification."""
    graph = _with_invisible(partial, partial.certain, treatment)
    return (
        not graph.acyclic or obstruction(graph, as_nodes(outcome), as_nodes(treatment)) is not None
    )


def _reason(partial: OpenGraph, treatment: str, outcome: str) -> str:
    if not partial.certain.acyclic:
        return "the arrows of the graph form a cycle"
    if partial.ancestral:
        return (
            f"a hidden cause may confound {treatment} with {outcome}, or with a step between them"
        )
    return str(identify(partial.certain, outcome, treatment))
