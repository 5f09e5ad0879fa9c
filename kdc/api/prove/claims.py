"""Each kind of claim goes to the procedure that decides it."""

from contextlib import suppress

from kdc.core.exact.decide import holds
from kdc.core.exact.equality import same_diagram
from kdc.core.exact.generality import in_general
from kdc.core.exact.independence import independent
from kdc.core.exact.limit import SECONDS, OpenMechanism, OutOfReach
from kdc.core.exact.queries import Evaluator
from kdc.core.exact.unknowns import Unknowns
from kdc.core.exact.verdict import PROVED, REFUTED, Verdict, attempt
from kdc.core.graph.identification.algorithm import identify
from kdc.core.graph.identification.hedge import Hedge
from kdc.core.graph.identification.notation import TEXT
from kdc.core.graph.projection import visible_graph
from kdc.core.model.claims import (
    Claim,
    Comparison,
    Holds,
    Identifiable,
    Independent,
    Not,
    SameDiagram,
    mentions_geometry,
)
from kdc.core.model.models import Model

NO_MODEL = Model("", ())


def prove(claim: Claim, model: Model | None = None, seconds: float = SECONDS) -> Verdict:
    """Decide a claim about a model, or about diagrams and numbers alone, within a time limit."""
    if isinstance(claim, Not):
        return prove(claim.claim, model, seconds).negated()
    subject = claim, model or NO_MODEL
    return attempt(lambda: in_general(lambda each: _decide(*each, seconds), subject), seconds)


def _decide(
    claim: Comparison | SameDiagram | Independent | Identifiable | Holds,
    model: Model,
    seconds: float,
) -> Verdict:
    match claim:
        case SameDiagram(left, right):
            return same_diagram(left, right)
        case Independent():
            return independent(model, claim)
        case Identifiable():
            return _identifiable(model, claim)
        case Comparison(_, left, right) if not mentions_geometry(left, right):
            return _compare(claim, model, seconds)
    from kdc.api.prove import geometric

    return geometric.decide(claim, model, seconds)


def _compare(claim: Comparison, model: Model, seconds: float) -> Verdict:
    def by(evaluator: Evaluator) -> Verdict:
        left, right = evaluator.value(claim.left), evaluator.value(claim.right)
        return holds(left, claim.operator, right, where=evaluator.guards, seconds=seconds)

    try:
        return by(Evaluator(model))
    except OpenMechanism:
        with suppress(OutOfReach):
            if by(Unknowns(model)):
                return Verdict(PROVED, "for all mechanisms at which both sides are defined")
        raise


def _identifiable(model: Model, claim: Identifiable) -> Verdict:
    graph = visible_graph(model)
    answer = identify(graph, claim.outcomes, claim.treatments, claim.given)
    if isinstance(answer, Hedge):
        return Verdict(REFUTED, str(answer))
    return Verdict(PROVED, f"it is {TEXT.formula(answer, graph, claim.treatments + claim.given)}")
