"""A `knowledge` block."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import TYPE_CHECKING

from kdc.core.errors import InputError
from kdc.dsl.check import blocks, indices
from kdc.dsl.check.scope import Scope
from kdc.dsl.check.terms import Terms
from kdc.dsl.diagnostics import Mistake
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree

if TYPE_CHECKING:
    from kdc.core.knowledge import Knowledge


@dataclass(frozen=True)
class Fact:
    """One tier or pair. `kind` names the field of Knowledge that it goes in."""

    kind: str
    names: tuple[str, ...]
    span: Span


def check(scope: Scope, block: tree.Block) -> "Knowledge":
    facts: list[Fact] = []
    for statement in blocks.unrolled(scope, block.statements):
        with scope.attempt():
            if isinstance(statement, tree.Rule):
                facts += _rule(scope, statement)
            elif not isinstance(statement, tree.Tiers):
                raise blocks.misplaced(statement)
            elif any(fact.kind == "tiers" for fact in facts):
                hint = "Join the two into one: `tiers [a] < [b] < [c]`."
                raise Mistake(
                    "duplicate-tiers", statement.span, "The tiers are already given.", hint
                )
            else:
                facts += [Fact("tiers", _group(scope, tier), tier.span) for tier in statement.tiers]
    return assemble(facts)


def assemble(facts: Sequence[Fact]) -> "Knowledge":
    """A contradiction is reported at the first fact that completes it."""
    whole = _attempt(facts)
    if not isinstance(whole, InputError):
        return whole
    last = bisect_left(range(len(facts)), True, key=lambda at: _contradictory(facts[: at + 1]))
    raise Mistake("contradiction", facts[last].span, str(_attempt(facts[: last + 1])))


def _contradictory(facts: Sequence[Fact]) -> bool:
    return isinstance(_attempt(facts), InputError)


def _attempt(facts: Sequence[Fact]) -> "Knowledge | InputError":
    from kdc.core.knowledge import Knowledge  # it brings NumPy, which most specs do without

    def pairs(kind: str) -> tuple[tuple[str, str], ...]:
        return tuple(dict.fromkeys((at.names[0], at.names[1]) for at in facts if at.kind == kind))

    tiers = tuple(fact.names for fact in facts if fact.kind == "tiers")
    try:
        return Knowledge(tiers, pairs("forbidden"), pairs("required"), pairs("unconfounded"))
    except InputError as error:
        return error


def _group(scope: Scope, node: tree.Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(member.name for member in indices.listed(Terms(scope), [node])))


def _rule(scope: Scope, rule: tree.Rule) -> list[Fact]:
    facts = []
    groups = [_group(scope, operand) for operand in rule.path.operands]
    for arrow, (left, right) in zip(rule.path.operators, pairwise(groups), strict=True):
        if arrow == "<->" and rule.keyword == "require":
            message = "A hidden common cause can be forbidden, but not required."
            raise Mistake("misplaced", rule.span, message)
        if len(left) == 1 and left == right:
            raise Mistake("repeated-variable", rule.span, f"{left[0]} stands on both sides.")
        kind = "unconfounded" if arrow == "<->" else KINDS[rule.keyword]
        scope.spend(len(left) * len(right), rule.span)
        pairs = product(right, left) if arrow == "<-" else product(left, right)
        facts += [Fact(kind, pair, rule.span) for pair in pairs if pair[0] != pair[1]]
    return facts


KINDS = {"forbid": "forbidden", "require": "required"}
