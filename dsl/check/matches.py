"""`match`, on one subject or on several. The first arm that fits is taken."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from kdc.core.model.expressions import Expression, Match, Number, State, choose, walk
from kdc.core.model.spaces import Finite
from kdc.dsl import limits
from kdc.dsl.check.constants import fold
from kdc.dsl.check.typed import Term, named_states
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.errors import too_deep
from kdc.dsl.syntax.tokens import quoted

if TYPE_CHECKING:
    from kdc.dsl.check.terms import Terms

WILDCARD = "_"
Pattern = frozenset[Expression] | None  # the literals that fit, or None for all


@dataclass
class Arm:
    patterns: list[Pattern]
    span: Span
    value: Expression
    uses: int = 0


def check(terms: "Terms", node: tree.Match, expected: Finite | None) -> Term:
    written = _items(node.subjects[0]) if len(node.subjects) == 1 else node.subjects
    subjects = [term for term, _ in terms.several(written)]
    if not 0 < len(subjects) <= limits.NESTING:
        raise Mistake("arity", node.span, f"A match has from 1 to {limits.NESTING} subjects.")
    labels, values = [], list[tuple[Term, Span]]()
    for arm in node.arms:
        if not isinstance(arm, tree.Labelled):
            raise mismatch("syntax", arm.span, "an arm such as `heads: 1`", "no label")
        labels.append((_patterns(terms, arm.label, subjects), arm.label.span))
        space = expected or (named_states(values[0][0].space) if values else None)
        values.append((terms.term(arm.value, space), arm.value.span))
    results, space = terms.unify(values, expected)
    arms = [Arm(*label, result) for label, result in zip(labels, results, strict=True)]
    head = Span(node.span.start, node.subjects[-1].span.end)
    expression = _Tree(terms, subjects, head).build(arms, [])
    for unused in (arm for arm in arms if not arm.uses):
        message = "This arm is never reached: earlier ones cover its cases."
        raise Mistake("unreachable-arm", unused.span, message)
    return Term(expression, space)


def _items(node: tree.Node) -> list[tree.Node]:
    node = tree.bare(node)
    return node.items if isinstance(node, tree.Group) and node.bracket == "(" else [node]


def _patterns(terms: "Terms", label: tree.Node, subjects: list[Term]) -> list[Pattern]:
    items = _items(label)
    if len(items) == 1 and _is_wildcard(items[0], None if len(subjects) > 1 else subjects[0].space):
        return [None] * len(subjects)
    if len(items) != len(subjects):
        raise mismatch("arity", label.span, f"{len(subjects)} states", str(len(items)))
    return [_pattern(terms, item, each.space) for item, each in zip(items, subjects, strict=True)]


def _is_wildcard(node: tree.Node, space: Finite | None) -> bool:
    bare = isinstance(node, tree.Name) and node.text == WILDCARD
    return bare and not (space and WILDCARD in space.states)


def _pattern(terms: "Terms", node: tree.Node, space: Finite | None) -> Pattern:
    if _is_wildcard(node, space):
        return None
    options = [node]
    if isinstance(node, tree.Group) and node.bracket == "{":
        options = node.items
    elif isinstance(node, tree.Chain) and node.operators[0] == "or":
        options = node.operands
    return frozenset(literal_of(terms, option, space) for option in options)


def literal_of(terms: "Terms", node: tree.Node, space: Finite | None) -> Expression:
    """A state of the space, or with None a number."""
    if space and isinstance(node, tree.Name) and node.text in space.states:
        return State(space, node.text)
    value = terms.convert(terms.term(node, space), space, node.span)
    if not isinstance(value, State if space else Number):
        raise mismatch("type-mismatch", node.span, "a state or a number", "something that varies")
    return value


@dataclass
class _Tree:
    """Turns arms into nested matches, one subject at a time."""

    terms: "Terms"
    subjects: list[Term]
    head: Span

    def build(self, arms: list[Arm], path: list[str]) -> Expression:
        self.terms.scope.spend(1, self.head)
        if not arms:
            case = ", ".join(path + [WILDCARD] * (len(self.subjects) - len(path)))
            case = f"({case})" if len(self.subjects) > 1 else case
            hint = f"Add the arm `{case}: ...`."
            raise Mistake("incomplete-match", self.head, f"This match has no arm for {case}.", hint)
        column = len(path)
        if column == len(self.subjects):
            return self._taken(arms[0])
        subject, space = self.subjects[column]
        named: dict[Expression, list[int]] = {}
        for number, arm in enumerate(arms):
            for literal in arm.patterns[column] or ():
                named.setdefault(literal, []).append(number)
        others = [number for number, arm in enumerate(arms) if arm.patterns[column] is None]

        def branch(literal: Expression | None, text: str) -> Expression:
            fitting = sorted(others + (named.get(literal, []) if literal else []))
            return self.build([arms[number] for number in fitting], [*path, text])

        if space:
            return Match(subject, tuple([branch(State(space, s), quoted(s)) for s in space.states]))
        if len(named) > limits.NESTING:
            raise too_deep(self.head)
        self.terms.reuse(subject, max(len(named) - 1, 0), self.head)
        result = branch(None, WILDCARD)
        for value in sorted(
            (each.value for each in named if isinstance(each, Number)), reverse=True
        ):
            fits = fold("==", [subject, Number(value)], self.head)
            result = choose(fits, branch(Number(value), str(value)), result)
        return result

    def _taken(self, arm: Arm) -> Expression:
        arm.uses += 1
        if arm.uses > 1:
            self.terms.scope.spend(sum(1 for _ in walk(arm.value)), arm.span)
        return arm.value
