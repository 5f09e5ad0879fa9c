"""A query or a claim on its own, about a document that was checked before."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from kdc.core.model.claims import Assertion
from kdc.core.model.documents import Document
from kdc.core.model.expressions import Expression, Name
from kdc.core.model.models import Model
from kdc.core.model.spaces import Finite, Space
from kdc.dsl.check import claims
from kdc.dsl.check.queries import QueryTerms
from kdc.dsl.check.scope import Findings, Scope
from kdc.dsl.check.typed import Term, finite_part
from kdc.dsl.check.variables import Variables
from kdc.dsl.diagnostics import Mistake, located_in
from kdc.dsl.source import Source, Span
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.parser import parse_expression

Checked = TypeVar("Checked")
NOWHERE = Span(0, 0)


def parse_query(text: str, document: Document, model: Model | None) -> Expression:
    """A number that the model determines, such as `P(Y = 1 | do X = 1) - 1/2`."""
    return _fragment(text, document, model, claims.number)


def parse_claim(text: str, document: Document, model: Model | None) -> Assertion:
    """One claim, as it would stand after `assert`."""
    return _fragment(text.strip().removeprefix("assert "), document, model, _one_claim)


def _one_claim(terms: QueryTerms, node: tree.Node) -> Assertion:
    first, *others = claims.assertions(terms, node)
    if others:
        raise Mistake("not-a-claim", node.span, "Give one claim at a time.")
    return replace(first, line=0)


def _fragment(
    text: str,
    document: Document,
    model: Model | None,
    check: Callable[[QueryTerms, tree.Node], Checked],
) -> Checked:
    scope = Scope(Source(text), Findings())
    node = parse_expression(scope.source)
    _restore(scope, document, model)
    with located_in(scope.source):
        return check(QueryTerms(scope, _variables(scope, model) if model else None), node)


def _restore(scope: Scope, document: Document, model: Model | None) -> None:
    for name, wires in document.spaces.items():
        scope.define("space", name, wires, NOWHERE)
        _learn(scope, wires)
    for name, kernel in document.kernels.items():
        scope.define("kernel", name, replace(kernel.diagram, name=name), NOWHERE)
    for name, diagram in document.diagrams.items():
        scope.define("diagram", name, diagram, NOWHERE)
    own = {parameter.name: parameter for parameter in (model.parameters if model else ())}
    for name, parameter in {**document.parameters, **own}.items():
        scope.define("parameter", name, Term(parameter), NOWHERE)


def _variables(scope: Scope, model: Model) -> Variables:
    variables = Variables(scope)
    for variable in model.variables:
        variables.soundness.trust(variable)
        scope.define(
            "variable",
            variable.name,
            Term(Name(variable.name), finite_part(variable.space)),
            NOWHERE,
        )
    _learn(scope, (variable.space for variable in model.variables))
    for regime in model.regimes:
        scope.define("regime", regime.name, regime, NOWHERE)
    return variables


def _learn(scope: Scope, spaces: Iterable[Space]) -> None:
    for space in spaces:
        if isinstance(space, Finite):
            scope.learn_states(space)
