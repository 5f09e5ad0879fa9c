"""One function for each rule of the grammar, from the rule's children to a node."""

from typing import Any

from kdc.dsl.source import Span
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.tokens import Token

Children = list[Any]  # tokens, nodes, lists of nodes, and None for what is optional and absent


class Statements(list[tree.Statement]):
    """The finished statements of a block. On the parser's stack, it marks where to resume."""


def _separated(children: Children) -> list[Any]:
    return children[::2]


def _chain(children: Children) -> tree.Chain:
    operators = [token.kind for token in children[1::2]]
    return tree.Chain(children[0].span.to(children[-1].span), children[::2], operators)


def _prefix(children: Children) -> tree.Prefix:
    operator, operand = children
    return tree.Prefix(operator.span.to(operand.span), operator.kind, operand)


def _group(children: Children) -> tree.Group:
    opening, items, closing = children
    return tree.Group(opening.span.to(closing.span), opening.kind, items or [])


def _span(children: Children) -> Span:
    first, last = children[0], next(child for child in reversed(children) if child)
    first = first[0] if isinstance(first, list) else first
    last = last[-1] if isinstance(last, list) else last
    return Span(first.span.start, last.span.end)


class Builder:
    """Lark calls the method named after each rule that it reduces."""

    inputs = settings = groups = subjects = arguments = references = staticmethod(_separated)
    disjunction = conjunction = comparison = interval = staticmethod(_chain)
    sequence = parallel = sum = product = power = path = staticmethod(_chain)
    negation = signed = staticmethod(_prefix)
    parentheses = braces = bracketed = staticmethod(_group)

    def statements(self, children: Children) -> Statements:
        finished: Statements = children[0] if children else Statements()
        if children and not isinstance(children[1], Token):
            finished.append(children[1])
        return finished

    def block(self, children: Children) -> tree.Block:
        keyword, name, _, statements, _ = children
        return tree.Block(_span(children), keyword.kind, name, statements)

    def loop(self, children: Children) -> tree.Loop:
        return tree.Loop(_span(children), *children[1::2])

    def include(self, children: Children) -> tree.Import:
        return tree.Import(_span(children), children[1].value)

    def space(self, children: Children) -> tree.Space:
        return tree.Space(_span(children), *children[1::2])

    def abbreviation(self, children: Children) -> tree.Let:
        return tree.Let(_span(children), *children[1::2])

    def parameter(self, children: Children) -> tree.Parameter:
        return tree.Parameter(_span(children), *children[1::2])

    def kernel(self, children: Children) -> tree.Kernel:
        _, name, _, inputs, _, _, output, mechanism = children
        return tree.Kernel(_span(children), name, inputs or [], output, mechanism)

    def input(self, children: Children) -> tuple[tree.Name, tree.Node]:
        return children[0], children[2]

    def diagram(self, children: Children) -> tree.Diagram:
        return tree.Diagram(_span(children), *children[1::2])

    def assertion(self, children: Children) -> tree.Assertion:
        return tree.Assertion(_span(children), children[1])

    def latent(self, children: Children) -> tree.Variable:
        _, names, _, space, mechanism = children
        return tree.Variable(_span(children), names, space, mechanism, latent=True)

    def visible(self, children: Children) -> tree.Variable:
        names, _, space, mechanism = children
        return tree.Variable(_span(children), names, space, mechanism, latent=False)

    def untyped(self, children: Children) -> tree.Variable:
        return tree.Variable(_span(children), children[0], None, children[1], latent=False)

    def mechanism(self, children: Children) -> tree.Mechanism:
        operator, body = children
        if operator.kind == "<-":
            body = tree.Group(_span([body]), "(", body)
        return tree.Mechanism(_span(children), operator.kind, body)

    def link(self, children: Children) -> tree.Link:
        left, arrow, right = children
        return tree.Link(_span(children), left, arrow.kind, right)

    def regime(self, children: Children) -> tree.Regime:
        return tree.Regime(_span(children), *children[1::2])

    def changes(self, children: Children) -> list[tree.Change]:
        return [change for several in children[::2] for change in several]

    def intervention(self, children: Children) -> list[tree.Change]:
        return [children[-1]]

    def interventions(self, children: Children) -> list[tree.Change]:
        return list(children[2])

    def adjustment(self, children: Children) -> tree.Change:
        keyword, target, _, amount = children
        return tree.Change(_span(children), target, keyword.kind, amount)

    def setting(self, children: Children) -> tree.Change:
        target, operator, value = children
        return tree.Change(_span(children), target, operator.kind, value)

    def tiers(self, children: Children) -> tree.Tiers:
        return tree.Tiers(_span(children), children[1])

    def rule(self, children: Children) -> tree.Rule:
        return tree.Rule(_span(children), children[0].kind, children[1])

    def repeated(self, children: Children) -> tree.Repeated:
        return tree.Repeated(_span(children), *children[::2])

    def conditional(self, children: Children) -> tree.Conditional:
        return tree.Conditional(_span(children), *children[1::2])

    def labelled(self, children: Children) -> tree.Labelled:
        return tree.Labelled(_span(children), *children[::2])

    def match(self, children: Children) -> tree.Match:
        return tree.Match(_span(children), *children[1::2])

    def call(self, children: Children) -> tree.Call:
        name, _, arguments, _, given, closing = children
        return tree.Call(name.span.to(closing.span), name, arguments or [], given or [])

    def reference(self, children: Children) -> tree.Indexed:
        name, _, indices, closing = children
        return tree.Indexed(name.span.to(closing.span), name, indices)

    def number(self, children: Children) -> tree.Number:
        return tree.Number(children[0].span, children[0].value)

    def name(self, children: Children) -> tree.Name:
        return tree.Name(children[0].span, children[0].value)
