"""Calls of functions and kernels."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from fractions import Fraction
from typing import TYPE_CHECKING

from kdc.core.model.diagrams import Diagram
from kdc.core.model.expressions import FALSE, TRUE, Apply, Expression, call, lift
from kdc.core.model.functions import FUNCTIONS
from kdc.core.model.spaces import BOOL, Finite, describe
from kdc.dsl.check import draws, indices
from kdc.dsl.check.constants import fold, folded, joined
from kdc.dsl.check.scope import Scope
from kdc.dsl.check.typed import Term, finite_part
from kdc.dsl.diagnostics import Mistake, mismatch, wrong_arity
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.tokens import quoted

if TYPE_CHECKING:
    from kdc.dsl.check.terms import Terms

SYNONYMS = {
    "ln": "log",
    "pow": "^",
    "clamp": "clip",
    "arctan": "atan",
    "expit": "sigmoid",
    "logistic": "sigmoid",
    "inv_logit": "sigmoid",
}
SHORTHANDS: dict[str, Callable[..., Expression]] = {
    "ceil": lambda x: call("neg", call("floor", call("neg", x))),
    "round": lambda x: call("floor", x + Fraction(1, 2)),
    "clip": lambda x, low, high: call("min", call("max", x, low), high),
    "mod": lambda x, divisor: x - divisor * call("floor", x / divisor),
    "log1p": lambda x: call("log", x + 1),
    "logit": lambda x: call("neg", call("log", lift(1) / x - 1)),
    "log2": lambda x: call("log", x) / call("log", 2),
    "log10": lambda x: call("log", x) / call("log", 10),
}
FOLDS = {"sum": ("+", lift(0)), "prod": ("*", lift(1)), "all": ("and", TRUE), "any": ("or", FALSE)}
"""Functions of any number of arguments, with their values for none."""
NAMED = [name for name in FUNCTIONS if name.isidentifier()]
BUILT_IN = frozenset({*NAMED, *SYNONYMS, *SHORTHANDS, *FOLDS, "mean", *draws.NAMES})
QUERIES = frozenset({"P", "Pr", "E", "Var", "SD", "Cov", "Corr"})
HINTS = {
    **dict.fromkeys(("N", "Gaussian", "dnorm", "rnorm"), "Write Normal(mean, standard deviation)."),
    **dict.fromkeys(("U", "Unif"), "Write Uniform(low, high)."),
    **dict.fromkeys(("Dirac", "Delta", "Constant"), "Write a fixed value with `=`: `X: Real = 1`."),
    **dict.fromkeys(("ifelse", "where", "cond"), "Write `if condition then a else b`."),
    **dict.fromkeys(("I", "indicator", "step"), "A condition counts as 0 or 1: 2 * (X > 0)."),
    **dict.fromkeys(("Phi", "pnorm", "probit"), "Write a probit as `Y = X + Normal(0, 1) > 0`."),
    **dict.fromkeys(("dsep", "dseparated", "indep"), "Write independent(X, Y | Z)."),
    **dict.fromkeys(("ATE", "effect"), "Write E(Y | do X = 1) - E(Y | do X = 0)."),
    "Exp": "Write Exponential(rate) for the distribution, or exp(x) for the function.",
    "Geometric": "For the failures before a success, write floor(Exponential(-log(1 - p))).",
    "NegativeBinomial": "Write Poisson(Gamma(shape, rate)).",
    "MultivariateNormal": "Give the variables a shared `latent`, or let one read the other.",
}
"""For functions that we do not have."""


def check(terms: "Terms", node: tree.Call, expected: Finite | None) -> Term:
    name, scope = node.name.text, terms.scope
    if name in QUERIES and not scope.find("diagram", name):
        hint = "A query belongs in an `assert`, within a model."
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
    raise unknown_function(scope, node.name)


def unknown_function(scope: Scope, name: tree.Name, others: Iterable[str] = ()) -> Exception:
    known = sorted({*BUILT_IN, *others, *scope.names("diagram")})
    folded = {each.casefold(): each for each in known}
    close = get_close_matches(name.text.casefold(), folded, n=1, cutoff=0.72)
    hint = HINTS.get(name.text) or next((f"Did you mean '{folded[at]}'?" for at in close), None)
    hint = hint or f"Define it first, as in `kernel {quoted(name.text)}(x: Real) -> Real = ...`."
    return scope.unknown("function", name.text, name.span, (), hint)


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
    shorthand = SHORTHANDS.get(name)
    arity = shorthand.__code__.co_argcount if shorthand else function.arity if function else None
    if len(arguments) != arity and (arity is not None or not arguments):
        wanted = "1 or more" if arity is None else arity
        raise wrong_arity(node.name.text, node.span, wanted, len(arguments))
    if shorthand:
        for argument, (_, span) in zip(arguments, found, strict=True):
            terms.reuse(argument, name == "mod", span)
        return Term(folded(shorthand(*arguments), node.span))
    if name == "mean":
        return Term(fold("/", [joined("+", arguments, node.span), lift(len(arguments))], node.span))
    return Term((joined if arity is None else fold)(name, arguments, node.span), gives)
