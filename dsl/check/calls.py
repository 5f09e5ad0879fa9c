"""Calls of functions and kernels."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from kdc.core.model.diagrams import Diagram
from kdc.core.model.expressions import FALSE, TRUE, Apply, Expression, call, lift
from kdc.core.model.functions import FUNCTIONS
from kdc.core.model.spaces import BOOL, Finite, describe
from kdc.dsl.check import draws, indices
from kdc.dsl.check.constants import fold, joined
from kdc.dsl.check.typed import Term, finite_part
from kdc.dsl.diagnostics import Mistake, mismatch, wrong_arity
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree

if TYPE_CHECKING:
    from kdc.dsl.check.terms import Terms

SYNONYMS = {
    "ln": "log",
    "pow": "^",
    "arctan": "atan",
    "expit": "sigmoid",
    "logistic": "sigmoid",
    "inv_logit": "sigmoid",
}
SHORTHANDS: dict[str, Callable[[Expression], Expression]] = {
    "ceil": lambda x: call("neg", call("floor", call("neg", x))),
    "logit": lambda x: call("neg", call("log", lift(1) / x - 1)),
    "log2": lambda x: call("log", x) / call("log", 2),
    "log10": lambda x: call("log", x) / call("log", 10),
}
FOLDS = {"sum": ("+", lift(0)), "prod": ("*", lift(1)), "all": ("and", TRUE), "any": ("or", FALSE)}
"""Functions of any number of arguments, with their values for none."""
NAMED = [name for name in FUNCTIONS if name.isidentifier()]
BUILT_IN = frozenset({*NAMED, *SYNONYMS, *SHORTHANDS, *FOLDS, "mean", *draws.NAMES})
QUERIES = frozenset({"P", "E", "Var", "Cov"})


def check(terms: "Terms", node: tree.Call, expected: Finite | None) -> Term:
    name, scope = node.name.text, terms.scope
    if name in QUERIES and not scope.find("diagram", name):
        hint = "P, E, Var and Cov belong in an `assert`, within a model."
        raise Mistake("misplaced", node.name.span, f"{name}(...) cannot be used here.", hint)
    if node.given:
        raise Mistake("syntax", node.given[0].span, f"{name} takes nothing after a bar.")
    if definition := scope.find("diagram", name, node.name.span):
        diagram: Diagram = definition.value
        if len(diagram.codomain) != 1:
            found = f"{describe(diagram.codomain)} from {name}"
            hint = f"Declare a variable for each output: `A, B ~ {name}(...)`."
            raise mismatch("type-mismatch", node.span, "one value", found, hint)
        applied = Apply(diagram, arguments_for(terms, node, diagram))
        return Term(applied, finite_part(diagram.codomain[0]))
    if name in draws.NAMES:
        return draws.check(terms, node, expected)
    if name in BUILT_IN:
        return _function(terms, node, SYNONYMS.get(name, name))
    if name in draws.HINTS:
        raise Mistake(
            "unknown-name", node.name.span, f"Unknown function '{name}'.", draws.HINTS[name]
        )
    raise scope.unknown(
        "function", name, node.name.span, [*scope.names("diagram"), *sorted(BUILT_IN)]
    )


def arguments_for(terms: "Terms", node: tree.Call, diagram: Diagram) -> tuple[Expression, ...]:
    """One expression for each input wire of the diagram."""
    wires, found = diagram.domain, list[tuple[Term, Span]]()
    for argument in indices.spread(terms, node.arguments):
        if len(found) < len(wires) and not indices.is_plural(terms, argument):
            found.append((terms.term(argument, finite_part(wires[len(found)])), argument.span))
        else:
            found += terms.several([argument])
    if len(found) != len(wires):
        hint = f"Its type is {diagram.signature}."
        raise wrong_arity(node.name.text, node.span, len(wires), len(found), hint)
    pairs = zip(found, wires, strict=True)
    return tuple(terms.convert(term, finite_part(wire), span) for (term, span), wire in pairs)


def _function(terms: "Terms", node: tree.Call, name: str) -> Term:
    function = FUNCTIONS.get(FOLDS[name][0] if name in FOLDS else name)
    takes = BOOL if function and function.argument == BOOL else None
    gives = BOOL if function and function.result == BOOL else None
    found = terms.several(node.arguments)
    arguments = [terms.convert(term, takes, span) for term, span in found]
    if name in FOLDS:
        operator, neutral = FOLDS[name]
        return Term(joined(operator, arguments or [neutral], node.span), gives)
    arity = function.arity if function else 1 if name in SHORTHANDS else None
    if len(arguments) != arity and (arity is not None or not arguments):
        wanted = "1 or more" if arity is None else arity
        raise wrong_arity(node.name.text, node.span, wanted, len(arguments))
    if name in SHORTHANDS:
        return Term(SHORTHANDS[name](arguments[0]))
    if name == "mean":
        return Term(fold("/", [joined("+", arguments, node.span), lift(len(arguments))], node.span))
    return Term((joined if arity is None else fold)(name, arguments, node.span), gives)
