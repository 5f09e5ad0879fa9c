"""What follows `assert`."""

from collections import Counter
from itertools import pairwise
from typing import Literal

from kdc.core.model.claims import (
    Assertion,
    Claim,
    Comparison,
    Holds,
    Identifiable,
    Independent,
    Not,
    SameDiagram,
)
from kdc.core.model.expressions import Expression, is_random, names
from kdc.dsl import limits
from kdc.dsl.check import comparisons, diagrams, geometry, indices
from kdc.dsl.check.queries import CLAIMS, QueryTerms, is_do
from kdc.dsl.check.ranges import Ranges, Unsound
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.errors import too_deep
from kdc.dsl.syntax.tokens import tokenize

ORDERS: dict[str, Literal["<", "<=", ">", ">="]] = {"<": "<", "<=": "<=", ">": ">", ">=": ">="}


def assertions(terms: QueryTerms, node: tree.Node) -> list[Assertion]:
    """One for each claim that is joined by `and`, and for each link of `a < b < c`."""
    node, source = tree.bare(node), terms.scope.source
    parts = node.operands if isinstance(node, tree.Chain) and node.operators[0] == "and" else [node]
    links = [link for part in parts for link in _links(part)]
    return [
        Assertion(
            _claim(terms, link), source.position(link.span.start).line, _text(terms, link.span)
        )
        for link in links
    ]


def _links(node: tree.Node) -> list[tree.Node]:
    if not (isinstance(node, tree.Chain) and set(node.operators) <= comparisons.OPERATORS):
        return [node]
    steps = zip(node.operators, pairwise(node.operands), strict=True)
    return [
        tree.Chain(left.span.to(right.span), [left, right], [sign]) for sign, (left, right) in steps
    ]


def _text(terms: QueryTerms, span: Span) -> str:
    """The claim on one line, with the values of the indices that it uses."""
    written, text, end = terms.scope.source[span], "", 0
    tokens = [token for token in tokenize(written) if token.kind != "COMMENT"]
    for token in tokens:
        text += " " * (token.span.start > end) + written[token.span.start : token.span.end]
        end = token.span.end
    used = {token.value for token in tokens}
    bound = [f"{index} = {value}" for index, value in terms.scope.indices.items() if index in used]
    return f"{text}  ({', '.join(bound)})" if bound else text


def _claim(terms: QueryTerms, node: tree.Node, level: int = 0) -> Claim:
    if level > limits.NESTING:
        raise too_deep(node.span)
    match node := tree.bare(node):
        case tree.Prefix(_, "not", operand):
            return Not(_claim(terms, operand, level + 1))
        case tree.Chain(_, [left, right], ["==" | "=" | "!=" as sign]):
            same = _equality(terms, left, right, node.span)
            return Not(same) if sign == "!=" else same
        case tree.Chain(_, [left, right], [sign]) if sign in ORDERS:
            return Comparison(ORDERS[sign], *_numbers(terms, left, right))
        case tree.Call(_, tree.Name(_, "independent")):
            return _independent(terms, node)
        case tree.Call(_, tree.Name(_, "identifiable")):
            return _identifiable(terms, node)
        case tree.Call() if geometry.result_of(terms, node) == "claim":
            return Holds(geometry.check(terms, node))
        case tree.Chain(_, _, ["and" | "or", *_]):
            message = "`or` cannot join claims, and `not` denies only one."
            raise Mistake("not-a-claim", node.span, message, "Write an `assert` for each claim.")
        case tree.Call() if not diagrams.is_diagram(terms, node):
            terms.term(node)  # a misspelt name has a better message
    hint = f"Compare two things with ==, != or <, or use {', '.join(CLAIMS)} or closes."
    raise mismatch("not-a-claim", node.span, "a claim", "an expression", hint)


def _equality(terms: QueryTerms, left: tree.Node, right: tree.Node, span: Span) -> Claim:
    if diagrams.is_diagram(terms, left) or diagrams.is_diagram(terms, right):
        first, second = diagrams.check(terms, left), diagrams.check(terms, right)
        if first.signature != second.signature:
            message = (
                f"The two sides have different types: {first.signature} and {second.signature}."
            )
            raise Mistake(
                "wire-mismatch", span, message, expected=first.signature, found=second.signature
            )
        return SameDiagram(first, second)
    if geometry.is_field(terms, left) or geometry.is_field(terms, right):
        return Comparison("==", geometry.field(terms, left), geometry.field(terms, right))
    return Comparison("==", *_numbers(terms, left, right))


def _numbers(terms: QueryTerms, *nodes: tree.Node) -> list[Expression]:
    sides = [terms.measured(terms.number(node), node.span) for node in nodes]
    for side, node in zip(sides, nodes, strict=True):
        _check_fixed(terms, side, node.span)
    return sides


def number(terms: QueryTerms, node: tree.Node) -> Expression:
    """A number that the model determines, such as `P(Y = 1 | do X = 1) - 1/2`."""
    return _numbers(terms, node)[0]


def _check_fixed(terms: QueryTerms, side: Expression, span: Span) -> None:
    for name in names(side):
        if not terms.geometric or terms.model(tree.Node(span)).declared[name].latent:
            hint = f"Ask for a number, such as E({name}) or P({name} = ...)."
            raise Mistake("free-variable", span, f"{name} is random, so it has no one value.", hint)
    if is_random(side):
        raise Mistake("free-variable", span, "A distribution has no one value to compare.")
    with terms.locating(span):
        try:
            Ranges({}).of(side)
        except Unsound as fault:
            if fault.code == "huge-number":  # the range of a query is for the prover to find
                raise


def _variables(terms: QueryTerms, nodes: list[tree.Node], call: tree.Call) -> list[indices.Member]:
    """The variables that are named. Their values, as in `do X = 1`, make no difference."""
    bare = [(tree.binary(tree.bare(node), "=", "==") or (node,))[0] for node in nodes]
    members = indices.listed(terms, bare if call.name.text == "identifiable" else nodes)
    for member in members:
        terms.model(call).get(member)
    return members


def _disjoint(*groups: list[indices.Member]) -> list[tuple[str, ...]]:
    seen: Counter[str] = Counter()
    for member in (member for group in groups for member in group):
        seen[member.name] += 1
        if seen[member.name] > 1:
            raise Mistake("repeated-variable", member.span, f"{member.name} is named twice here.")
    return [tuple(member.name for member in group) for group in groups]


def _independent(terms: QueryTerms, node: tree.Call) -> Independent:
    terms.model(node)
    sides = [_variables(terms, [side], node) for side in node.arguments]
    if len(sides) != 2 or not all(sides):
        hint = "Write independent(X, Y | Z), with brackets around a set: independent([X, W], Y)."
        raise Mistake("arity", node.span, "independent takes two sides.", hint)
    given = _variables(terms, [each for each in node.given if not is_do(each)], node)
    left, right, conditions = _disjoint(*sides, given)
    return Independent(
        left, right, conditions, terms.interventions(filter(is_do, node.given), node)
    )


def _identifiable(terms: QueryTerms, node: tree.Call) -> Identifiable:
    model = terms.model(node)
    match node.arguments:
        case [tree.Call(_, tree.Name(_, "P" | "E"), arguments, given)] if not node.given:
            node = tree.Call(node.span, node.name, arguments, given)
    done = [
        tree.bare(each.operand)
        for each in node.given
        if isinstance(each, tree.Prefix) and is_do(each)
    ]
    flat = [
        item for each in done for item in (each.items if isinstance(each, tree.Group) else [each])
    ]
    seen = [each for each in node.given if not (isinstance(each, tree.Prefix) and is_do(each))]
    groups = [_variables(terms, nodes, node) for nodes in (node.arguments, flat, seen)]
    if not groups[0] or not groups[1]:
        hint = "Write identifiable(Y | do X)."
        raise Mistake("arity", node.span, "identifiable needs an outcome and a `do`.", hint)
    for member in (member for group in groups for member in group if model.get(member).latent):
        raise Mistake("latent-target", member.span, f"{member.name} is latent, so no data show it.")
    return Identifiable(*_disjoint(*groups))
