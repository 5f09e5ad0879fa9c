"""The exact value of P, E and Var. `do` is a `lan` and conditioning a `ran`; `Law` reads both."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sympy import Expr

from kdc.core.exact.algebra import tidy
from kdc.core.exact.limit import Impossible, OutOfReach
from kdc.core.exact.semantics import Law
from kdc.core.exact.symbols import to_sympy
from kdc.core.exact.twins import is_counterfactual, twinned
from kdc.core.graph.mixed import reachable
from kdc.core.model.claims import Query
from kdc.core.model.expressions import TRUE, Call, Expression, Name, lift, names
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
        if not is_counterfactual(query):
            return self._answer(self.model.under(query.interventions), query)
        match query:  # a mean of a sum needs no joint law of the worlds of its terms
            case Query("E", Call("+" | "-") as total):
                return tidy(self.value(total.map(lambda term: replace(query, target=term))))
        return self._answer(*twinned(self.model, query))

    def _answer(self, model: Model, query: Query) -> Expr:
        evidence = [each for condition in query.given for each in _evidence(condition)]
        try:
            return self._moment(model, query, evidence)
        except Impossible:
            raise
        except OutOfReach:
            idle = _idle(model, query.target, evidence)
            if not idle:
                raise
            rest = [
                pair for pair in evidence if pair not in [(Name(i.target), i.value) for i in idle]
            ]
            return self._moment(model.under(idle), query, rest)

    def _moment(self, model: Model, query: Query, evidence: Evidence) -> Expr:
        quantities = [query.target, *(quantity for quantity, _ in evidence)]
        state = model.measure([(REAL, quantity) for quantity in quantities])
        law = Law(posterior(state, [value for _, value in evidence]))
        value = law.mean(lambda target: target)
        if query.kind == "Var":
            value = tidy(law.mean(lambda target: target**2) - value**2)
        self.guards += law.guards
        return value


def _evidence(condition: Expression) -> Iterator[tuple[Expression, Expression]]:
    match condition:
        case Call("and", parts):
            yield from (each for part in parts for each in _evidence(part))
        case Call("==", (left, right)) if not names(right):
            yield left, right
        case Call("==", (left, right)):
            yield (left - right, lift(0)) if names(left) else (right, left)
        case _:
            yield condition, TRUE


def _idle(model: Model, target: Expression, evidence: Evidence) -> Sequence[Intervention]:
    """Observations whose own mechanisms say nothing of the target, so that seeing them is doing.

    The law of such a variable need not be known: it would only be multiplied and divided by.
    """
    seen = {quantity.name: value for quantity, value in evidence if isinstance(quantity, Name)}
    others = [
        name
        for quantity, _ in evidence
        if not isinstance(quantity, Name)
        for name in names(quantity)
    ]
    relevant = reachable([*names(target), *others, *seen], lambda name: model.parents[name])
    families = [{name, *(p for p in model.parents[name] if p not in seen)} for name in relevant]
    start = [name for name in (*names(target), *others) if name not in seen]
    linked = reachable(
        start, lambda name: {n for family in families if name in family for n in family}
    )
    return [Intervention("do", name, value) for name, value in seen.items() if name not in linked]
