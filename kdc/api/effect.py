"""The effect of one variable on another, with an interval."""

from collections.abc import Sequence
from typing import Unpack

from kdc.api.matching import matched, unmeasured, written
from kdc.api.queries import roles
from kdc.api.structure import Source, Structure, structure
from kdc.api.tables import Data, DataOptions
from kdc.core.errors import InputError
from kdc.core.graph.identification.routes import Route
from kdc.core.graph.projection import project
from kdc.core.graph.readings import OpenGraph
from kdc.core.model.expressions import names
from kdc.core.table import Table
from kdc.discovery.effects.estimation import Study
from kdc.discovery.effects.question import Value, questions
from kdc.discovery.effects.result import Effect, Estimate, Gap
from kdc.io.tables.spelling import Names, listing


def effect(
    source: Source,
    data: Data,
    treatment: str,
    outcome: str | None = None,
    *,
    before: Value | None = None,
    after: Value | None = None,
    route: str | None = None,
    randomised: Sequence[str] = (),
    level: float = 0.95,
    model: str | None = None,
    seed: int = 0,
    **reading: Unpack[DataOptions],
) -> Effect:
    """How the mean of `outcome` changes when `treatment` is set, given a spec or a result.

    Without an `outcome`, `treatment` is a query such as "Y | do X".

    A treatment with states compares each with its first, and a numeric one gives a slope, unless
    `before` and `after` name two values. The first `route` that the graph and the rows allow is
    taken. `randomised` names regimes that set the treatment without regard to its usual causes,
    where no spec says so.
    """
    if not 0 < level < 1:
        raise InputError(f"The level must lie between 0 and 1, as 0.95 does; it is {level}.")
    chosen = None if route is None else Route(Names([*map(str, Route)]).require(route, "route"))
    if outcome is None:
        treatment, outcome = _pair(treatment)
    known = structure(source, model)
    treatment, outcome = known.variable(treatment), known.variable(outcome)
    if treatment == outcome:
        raise InputError(f"{treatment} is both the treatment and the outcome.")
    table = matched(data, known, reading)
    absent, hidden = unmeasured(table, known)
    if lacking := [name for name in (treatment, outcome) if name in absent]:
        columns = f"Their variables are {listing(table.names)}."
        raise InputError(
            " ".join([f"The data have no values of {lacking[0]}.", columns, *table.notes])
        )
    cause, result = table.select([treatment, outcome]).columns
    graph = OpenGraph.settled(project(known.graph.certain, absent)) if absent else known.graph
    kinds = _kinds(known, table, treatment, randomised)
    learned = known.result is not None
    study = Study(table, graph, treatment, outcome, kinds, learned, chosen, level, seed)
    answers = [a for each in questions(cause, result, before, after) for a in study.answers(each)]
    estimates = tuple(each for each in answers if isinstance(each, Estimate))
    gaps = tuple(dict.fromkeys(each for each in answers if isinstance(each, Gap)))
    notes = (*known.notes, *table.notes, *hidden, *study.notes)
    return Effect(treatment, outcome, level, estimates, gaps, notes)


def _pair(query: str) -> tuple[str, str]:
    asked = roles(query)
    if len(asked.outcomes) > 1 or len(asked.treatments) > 1 or asked.given:
        raise InputError("An estimate takes one treatment and one outcome, and no conditions.")
    if asked.values:
        raise InputError("Give the treatment's values with --from and --to, not in the query.")
    return asked.treatments[0], asked.outcomes[0]


def _kinds(
    known: Structure, table: Table, treatment: str, randomised: Sequence[str]
) -> dict[str, str]:
    """How regimes change the treatment, where the spec or the user says."""
    kinds: dict[str, str] = {}
    for each in table.experiments:
        changes = [c for c in written(known.model, each.label) or () if c.target == treatment]
        if any(names(change.value) for change in changes):
            kinds[each.label] = "policy"
        elif len(changes) == 1:
            kinds[each.label] = changes[0].kind
    labels = Names([each.label for each in table.experiments if treatment in (each.targets or ())])
    for label in [randomised] if isinstance(randomised, str) else randomised:
        kinds[labels.require(label, f"experiment on {treatment}:")] = "do"
    return kinds
