"""Conditions such as `X > 0`, `0 < X <= 1`, `C == heads` and `C in {a, b}`."""

from itertools import pairwise
from typing import TYPE_CHECKING

from kdc.core.model.expressions import Expression, Number
from kdc.core.model.spaces import Finite
from kdc.dsl.check import indices
from kdc.dsl.check.constants import fold, joined
from kdc.dsl.check.typed import Term, as_state, named_states
from kdc.dsl.diagnostics import mismatch
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree

if TYPE_CHECKING:
    from kdc.dsl.check.terms import Terms

OPERATORS = frozenset({"==", "=", "!=", "<", "<=", ">", ">="})
Side = tuple[Term, Span]


def check(terms: "Terms", node: tree.Chain) -> Expression:
    if node.operators[0] == "in":
        return _membership(terms, node)
    sides = _sides(terms, node.operands)
    for middle, span in sides[1:-1]:
        terms.reuse(middle.expression, 1, span)
    links = zip(node.operators, pairwise(sides), strict=True)
    return joined("and", [_compare(terms, operator, *pair) for operator, pair in links], node.span)


def _sides(terms: "Terms", nodes: list[tree.Node]) -> list[Side]:
    """A bare state takes its space from the other side, so it is checked last."""
    found: dict[int, Side] = {}
    expected: Finite | None = None
    for at, node in sorted(enumerate(nodes), key=lambda item: _is_state(terms, item[1])):
        term = terms.term(node, expected if isinstance(node, tree.Name) else named_states(expected))
        found[at], expected = (term, node.span), expected or term.space
    return [found[at] for at in range(len(nodes))]


def _is_state(terms: "Terms", node: tree.Node) -> bool:
    return isinstance(node, tree.Name) and not terms.scope.find("value", node.text)


def _compare(terms: "Terms", operator: str, left: Side, right: Side) -> Expression:
    operator = "==" if operator == "=" else operator
    spaces = left[0].space, right[0].space
    space = named_states(spaces[0]) or named_states(spaces[1])
    if operator in {"==", "!="} and spaces[0]:
        literal = right[0].expression
        if spaces[0] == spaces[1] or isinstance(literal, Number) or as_state(literal, spaces[0]):
            space = spaces[0]
    operands = [terms.convert(term, space, span) for term, span in (left, right)]
    return fold(operator, operands, left[1].to(right[1]))


def _membership(terms: "Terms", node: tree.Chain) -> Expression:
    subject, options, *others = node.operands
    side = terms.term(subject), subject.span
    if (ends := tree.binary(options, "..")) and not others:
        terms.reuse(side[0].expression, 1, subject.span)
        low, high = ((terms.term(end, named_states(side[0].space)), end.span) for end in ends)
        tests = [_compare(terms, ">=", side, low), _compare(terms, "<=", side, high)]
        return fold("and", tests, node.span)
    if others or not (isinstance(options, tree.Group) and options.bracket == "{" and options.items):
        raise mismatch("type-mismatch", options.span, "a set {a, b} or a range 1..5", "neither")
    tests = [
        _compare(terms, "==", side, (terms.term(option, named_states(side[0].space)), option.span))
        for option in indices.spread(terms, options.items)
    ]
    terms.reuse(side[0].expression, max(len(tests) - 1, 0), subject.span)
    return joined("or", tests, node.span)
