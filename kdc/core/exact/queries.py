"""The exact value of P, E and Var. `do` is a `lan` and conditioning a `ran`; `Law` reads both."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Expr

from kdc.core.exact.algebra import tidy
from kdc.core.exact.limit import Impossible, OutOfReach
from kdc.core.exact.semantics import Law
from kdc.core.exact.symbols import to_sympy
from kdc.core.exact.twins import is_counterfactual, is_nested, twinned
from kdc.core.graph.mixed import reachable
from kdc.core.model.claims import Counterfactual, Query
from kdc.core.model.expressions import FALSE, TRUE, Call, Expression, Name, lift, names
from kdc.core.model.kan import posterior
from kdc.core.model.models import Model
from kdc.core.model.regimes import Intervention
from kdc.core.model.spaces import REAL

Evidence = list[tuple[Expression, Expression]]
"""Quantities, each with the constant that it was seen to equal."""


def evaluate(model: Model, expression: Expression) -> Expr:
    """The value of an expression that may hold queries, with parameters as symbols.

    Raises `OutOfReach` where there is none, or none in closed form. This sets no time limit.
    """
    return Evaluator(model).value(expression)


class Evaluator:
    """Its values are valid where each of `guards`, the likelihood of a condition, is positive."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.guards: list[Expr] = []

    def value(self, expression: Expression) -> Expr:
        answers: dict[str, Expr] = {}

        def answered(node: Expression) -> Expression:
            if not isinstance(node, Query):
                return node.map(answered)
            answers[name := str(len(answers))] = self._query(node)
            return Name(name)

        return to_sympy(answered(expression), answers)

    def _query(self, query: Query) -> Expr:
        match query:  # one world is no more than an intervention
            case Query(kind, Counterfactual(name, world), (), ()) if not is_nested(world):
                query = Query(kind, Name(name), (), world)
        if not is_counterfactual(query):
            return self.answer(self.model.under(query.interventions), query)
        match query:  # a mean of a sum needs no joint law of the worlds of its terms
            case Query("E", Call("+" | "-") as total):
                return tidy(self.value(total.map(lambda term: replace(query, target=term))))
        return self.answer(*twinned(self.model, query))

    def answer(self, model: Model, query: Query) -> Expr:
        """For a model in which the query's interventions have been made."""
        evidence = evidence_of(query)
        try:
            return self._moment(model, query, evidence)
        except Impossible:
            raise
        except OutOfReach:
            model, rest = settled(model, query.target, evidence)
            if rest == evidence:
                raise
            return self._moment(model, query, rest)

    def _moment(self, model: Model, query: Query, evidence: Evidence) -> Expr:
        quantities = [query.target, *(quantity for quantity, _ in evidence)]
        state = model.measure([(REAL, quantity) for quantity in quantities])
        law = Law(posterior(state, [value for _, value in evidence]))
        value = law.mean(lambda target: target)
        if query.kind == "Var":
            value = tidy(law.mean(lambda target: target**2) - value**2)
        self.guards += law.guards
        return value


def evidence_of(query: Query) -> Evidence:
    return [each for condition in query.given for each in _evidence(condition)]


def _evidence(condition: Expression) -> Iterator[tuple[Expression, Expression]]:
    match condition:
        case Call("and", parts):
            yield from (each for part in parts for each in _evidence(part))
        case Call("not", (Name() as variable,)):
            yield variable, FALSE
        case Call("==", (left, right)) if not names(right):
            yield left, right
        case Call("==", (left, right)):
            yield (left - right, lift(0)) if names(left) else (right, left)
        case _:
            yield condition, TRUE


def settled(model: Model, target: Expression, evidence: Evidence) -> tuple[Model, Evidence]:
    """With `do` for each observation whose own mechanism says nothing of the target.

    The law of such a variable need not be known: it would only be multiplied and divided by.
    """
    seen = {quantity.name: value for quantity, value in evidence if isinstance(quantity, Name)}
    if len(seen) < sum(isinstance(quantity, Name) for quantity, _ in evidence):
        return model, evidence
    asked = [target, *(quantity for quantity, _ in evidence if not isinstance(quantity, Name))]
    start = [name for each in asked for name in names(each) if name not in seen]
    relevant = reachable([*start, *seen], model.parents.__getitem__)
    families = [{name, *(model.parents[name] - seen.keys())} for name in relevant]
    linked = reachable(start, lambda name: set().union(*(at for at in families if name in at)))
    idle = {Name(name): value for name, value in seen.items() if name not in linked}
    done = (Intervention("do", each.name, value) for each, value in idle.items())
    return model.under(done), [pair for pair in evidence if pair[0] not in idle]
