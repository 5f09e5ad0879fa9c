"""Expressions whose value is a number or a state."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction

from kdc.core.model.expressions import (
    FALSE,
    TRUE,
    Expression,
    Match,
    Number,
    State,
    call,
    choose,
    is_random,
    walk,
)
from kdc.core.model.spaces import BOOL, Finite, Space
from kdc.dsl import limits
from kdc.dsl.check import calls, comparisons, indices, matches
from kdc.dsl.check.constants import arithmetic, counts_from_zero, fold, literal, numerals
from kdc.dsl.check.ranges import Unsound
from kdc.dsl.check.scope import Echo, Scope
from kdc.dsl.check.size import Measure
from kdc.dsl.check.typed import Term, as_state, described, finite_part, named_states
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.errors import too_deep

TRUTHS = {"true": TRUE, "false": FALSE, "True": TRUE, "False": FALSE, "TRUE": TRUE, "FALSE": FALSE}
NAME_HINTS = {
    "e": "Write exp(x) for a power of e. Noise is written as a draw: `X + Normal(0, 1)`.",
    **dict.fromkeys("ijk", "Bind an index in `X[i in 1..3]`, or in `sum(X[i] for i in 1..3)`."),
    **dict.fromkeys(("default", "otherwise"), "The arm for all other cases is `_: ...`."),
}


class Terms:
    """Checks the expressions of one statement, and remembers where each part was written."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.takes_queries = False
        self._depth = 0
        self._places: dict[int, tuple[Expression, Span]] = {}

    def term(self, node: tree.Node, expected: Finite | None = None) -> Term:
        """`expected` says whose states bare names and Categorical mean. It is not enforced."""
        node = tree.bare(node)
        self.scope.spend(1, node.span)
        self._depth += 1
        try:
            if self._depth > limits.NESTING:
                raise too_deep(node.span)
            match node:
                case tree.Number(span, text):
                    term = Term(literal(text, span))
                case tree.Name():
                    term = self._name(node, expected)
                case tree.Indexed():
                    term = self.indexed(node)
                case tree.Call():
                    term = self.call(node, expected)
                case tree.Chain():
                    term = self._chain(node)
                case tree.Prefix(_, "-" | "+" | "not"):
                    term = self._prefix(node)
                case tree.Conditional():
                    term = self._conditional(node, expected)
                case tree.Match():
                    term = matches.check(self, node, expected)
                case _:
                    raise _not_a_value(node)
        finally:
            self._depth -= 1
        self._places[id(term.expression)] = term.expression, node.span
        return term

    def call(self, node: tree.Call, expected: Finite | None) -> Term:
        return calls.check(self, node, expected)

    def indexed(self, node: tree.Indexed) -> Term:
        members = indices.members(self, node)
        if len(members) != 1:
            raise mismatch("type-mismatch", node.span, "one value", f"{len(members)} of them")
        return self.value(members[0])

    def number(self, node: tree.Node) -> Expression:
        return self.convert(self.term(node), None, node.span)

    def within(self, node: tree.Node, space: Space) -> Expression:
        """A value of the right kind for the space. Whether it is in range is checked later."""
        return self.convert(self.term(node, finite_part(space)), finite_part(space), node.span)

    def convert(self, term: Term, space: Finite | None, span: Span) -> Expression:
        """The term as a state of the space, or with None as a number."""
        if term.space == space:
            return term.expression
        worth = numerals(term.space) if term.space else None
        if space is None and term.space and worth:
            if isinstance(term.expression, State):
                return Number(worth[term.expression.position])
            if counts_from_zero(term.space):
                return term.expression
            return Match(term.expression, tuple(map(Number, worth)))
        if space and term.space and set(term.space.states) == set(space.states):
            return Match(term.expression, tuple(State(space, s) for s in term.space.states))
        if space and (state := as_state(term.expression, space)):
            return state
        computed = not isinstance(term.expression, Number | State) and (worth or not term.space)
        if space and counts_from_zero(space) and computed:
            return self.convert(term, None, span)  # its range is checked later
        hint = "Use `match` or `==` to tell the states apart." if term.space else None
        if space:
            hint = f"Its states are: {', '.join(space.states[:12])}."
        raise mismatch("type-mismatch", span, described(space), described(term.space), hint)

    def condition(self, node: tree.Node) -> Expression:
        term = self.term(node, BOOL)
        if term.space and numerals(term.space) == numerals(BOOL):
            return term.expression
        hint = "Compare it with something, as in `X > 0`."
        raise mismatch("type-mismatch", node.span, "a Bool", described(term.space), hint)

    def several(self, nodes: Iterable[tree.Node]) -> list[tuple[Term, Span]]:
        """The terms of a list in which `X[1..3]`, a family and `... for i in 1..3` spread out."""
        found = []
        for node in indices.spread(self, nodes):
            if isinstance(node, tree.Reference) and indices.is_plural(self, node):
                found += [(self.value(each), node.span) for each in indices.members(self, node)]
            else:
                found.append((self.term(node), node.span))
        return found

    def value(self, member: indices.Member) -> Term:
        definition = self.scope.get("value", member.name, member.span, "name")
        if definition.role == "family":
            found = f"the family {member.name}"
            hint = f"Pick one, such as {definition.value[0]}, or write sum({member.name})."
            raise mismatch("type-mismatch", member.span, "one value", found, hint)
        if definition.role == "query" and not self.takes_queries:
            message = f"'{member.name}' names a query, which cannot be used here."
            raise Mistake("misplaced", member.span, message, "Compare it in an `assert`.")
        term: Term = definition.value
        if definition.role in {"abbreviation", "query"}:
            self.reuse(term.expression, 1, member.span)
        return Term(replace(term.expression), term.space)  # a copy, to have a place of its own

    def reuse(self, expression: Expression, times: int, span: Span) -> None:
        """Allow for further copies of an expression, which must all have the same value."""
        self.scope.spend(times * sum(1 for _ in walk(expression)), span)
        if times and is_random(expression):
            message = "This is random, and would be drawn afresh at each of its uses."
            raise Mistake("reused-draw", span, message, "Give it a latent variable of its own.")

    def unify(
        self, branches: list[tuple[Term, Span]], expected: Finite | None
    ) -> tuple[list[Expression], Finite | None]:
        """Alternatives, as values of one space."""
        space = expected or branches[0][0].space
        if not expected and space and numerals(space):
            space = space if all(term.space == space for term, _ in branches) else None
        return [self.convert(term, space, span) for term, span in branches], space

    def measured(self, expression: Expression, span: Span) -> Expression:
        Measure(self.scope, span).expression(expression)
        return expression

    @contextmanager
    def locating(self, fallback: Span, hint: str | None = None) -> Iterator[None]:
        """Report what is unsound at the place where it was written."""
        try:
            yield
        except Unsound as fault:
            _, span = self._places.get(id(fault.culprit), (None, fallback))
            raise Mistake(fault.code, span, fault.message, hint or fault.hint) from None

    def _name(self, node: tree.Name, expected: Finite | None) -> Term:
        name, scope = node.text, self.scope
        if name in scope.indices:
            return Term(Number(Fraction(scope.indices[name])))
        defined = scope.find("value", name)
        fits = defined and defined.role != "family" and defined.value.space == expected
        if expected and name in expected.states and not fits:
            return Term(State(expected, name), expected)
        if defined:
            return self.value(indices.Member(name, node.span))
        if name in TRUTHS:
            return Term(TRUTHS[name], BOOL)
        if name in scope.damaged:
            raise Echo
        if len(spaces := scope.states.get(name, ())) == 1:
            return Term(State(next(iter(spaces)), name), next(iter(spaces)))
        if spaces and not expected:
            message = f"'{name}' is a state of {len(spaces)} spaces, and nothing here says which."
            raise Mistake("ambiguous-state", node.span, message, "Declare the type.")
        if name == "\N{GREEK SMALL LETTER PI}":
            return Term(call("pi"))
        if name == "pi" or scope.find("diagram", name):
            return self.call(tree.Call(node.span, node, [], []), expected)
        if name in calls.BUILT_IN and name not in scope.ahead:
            raise Mistake("arity", node.span, f"{name} needs arguments.", f"Write {name}(...).")
        if expected and expected != BOOL:
            what = f"state of {expected.name}:"
            raise scope.unknown(what, name, node.span, expected.states, NAME_HINTS.get(name))
        known = [*scope.names("value"), *scope.indices]
        raise scope.unknown("name", name, node.span, known, NAME_HINTS.get(name))

    def _prefix(self, node: tree.Prefix) -> Term:
        if node.operator == "not":
            return Term(fold("not", [self.condition(node.operand)], node.span), BOOL)
        operand = self.number(node.operand)
        return Term(operand if node.operator == "+" else fold("neg", [operand], node.span))

    def _chain(self, node: tree.Chain) -> Term:
        first = node.operators[0]
        if first in {"and", "or"}:
            return Term(fold(first, list(map(self.condition, node.operands)), node.span), BOOL)
        if first in {"+", "-", "*", "/", "^"}:
            return Term(
                arithmetic(list(map(self.number, node.operands)), node.operators, node.span)
            )
        if first == "in" or set(node.operators) <= comparisons.OPERATORS:
            return Term(comparisons.check(self, node), BOOL)
        raise _not_a_value(node)

    def _conditional(self, node: tree.Conditional, expected: Finite | None) -> Term:
        condition = self.condition(node.condition)
        if isinstance(condition, State) and self.scope.indices:  # the other branch may not exist
            return self.term(node.then if condition.position else node.otherwise, expected)
        then = self.term(node.then, expected)
        otherwise = self.term(node.otherwise, expected or named_states(then.space))
        branches = [(then, node.then.span), (otherwise, node.otherwise.span)]
        values, space = self.unify(branches, expected)
        return Term(choose(condition, *values), space)


def _not_a_value(node: tree.Node) -> Mistake:
    hint: str | None
    match node:
        case tree.Chain(_, _, [">>" | "@", *_]):
            found, hint = "a diagram", "Name it with `diagram`, and then apply it like a function."
        case tree.Chain(_, _, ["..", *_]):
            found, hint = "a range", None
        case tree.Group(_, _, items):
            found, hint = f"a list of {len(items)}", "Write decimals with a point: 0.5."
        case tree.Prefix() | tree.Change():
            found, hint = "an intervention", "`do` goes after the bar: P(Y = 1 | do X = 1)."
        case tree.Repeated():
            found, hint = "a repetition", "Put it inside sum(...)."
        case _:
            found, hint = "something else", None
    return mismatch("type-mismatch", node.span, "a value", found, hint)
