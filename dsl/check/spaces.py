"""Expressions whose value is a space, or a product of spaces."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from kdc.core.model.spaces import SPACES, Finite, Space, Wires, describe
from kdc.dsl import limits
from kdc.dsl.check import indices
from kdc.dsl.check.constants import NUMERAL
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.errors import too_deep
from kdc.dsl.syntax.tokens import quoted

if TYPE_CHECKING:
    from kdc.dsl.check.terms import Terms

SYNONYMS = {"float": "Real", "double": "Real", "int": "Count", "integer": "Count", "nat": "Count"}
SYNONYMS |= {"binary": "Bool", "boolean": "Bool", "probability": "Unit", "continuous": "Real"}


def wires(terms: "Terms", node: tree.Node, name: str | None = None, level: int = 0) -> Wires:
    """`name` is given to a finite space that is spelt out here."""
    if level > limits.NESTING:
        raise too_deep(node.span)
    match node := tree.bare(node):
        case tree.Name():
            return _named(terms, node)
        case tree.Group(_, "{", items):
            return (finite(terms, name, _distinct(state_names(terms, items), node)),)
        case tree.Chain(_, _, [".."]):
            return (finite(terms, name, _distinct(state_names(terms, [node]), node)),)
        case tree.Chain(_, [base, exponent], ["^"]):
            factor, power = wires(terms, base, level=level + 1), indices.whole(terms, exponent)
            if not 0 <= power <= limits.RANGE:
                raise Mistake(
                    "huge-range", exponent.span, f"A power is from 0 to {limits.RANGE:,}."
                )
            terms.scope.spend(len(factor) * power, node.span)
            return factor * power
        case tree.Group(_, "(", factors):
            pass
        case tree.Chain(_, factors, operators) if set(operators) <= {"*", "@"}:
            pass
        case _:
            hint = f"The spaces are {', '.join(SPACES)}, sets such as {{a, b}}, and their products."
            raise mismatch("not-a-space", node.span, "a space", "an expression", hint)
    return tuple(wire for factor in factors for wire in wires(terms, factor, level=level + 1))


def single(terms: "Terms", node: tree.Node) -> Space:
    found = wires(terms, node)
    if len(found) != 1:
        raise mismatch("type-mismatch", node.span, "one space", f"the product {describe(found)}")
    return found[0]


def finite(terms: "Terms", name: str | None, states: Sequence[str]) -> Finite:
    space = Finite(name or spelt_out(states), tuple(states))
    terms.scope.learn_states(space)
    return space


def spelt_out(states: Iterable[str]) -> str:
    return f"{{{', '.join(map(written_state, states))}}}"


def written_state(state: str) -> str:
    return state if NUMERAL.fullmatch(state) else quoted(state)


def state_names(terms: "Terms", nodes: Iterable[tree.Node]) -> list[str]:
    names: list[str] = []
    for node in nodes:
        match node:
            case tree.Name(_, text) | tree.Number(_, text):
                names.append(text)
            case tree.Prefix(_, "-", tree.Number(_, text)):
                names.append(f"-{text}")
            case tree.Chain(_, _, [".."]):
                names += map(str, indices.values(terms, node))
                terms.scope.spend(len(names), node.span)
            case _:
                hint = "Put a state such as `<5` or `5-12` in backquotes."
                raise mismatch("syntax", node.span, "the name of a state", "an expression", hint)
    return names


def _distinct(states: list[str], node: tree.Node) -> list[str]:
    if not 0 < len(states) <= limits.RANGE:
        raise Mistake("not-a-space", node.span, f"A space has from 1 to {limits.RANGE:,} states.")
    state, count = Counter(states).most_common(1)[0]
    if count > 1:
        raise Mistake("duplicate-state", node.span, f"The state '{state}' is listed twice.")
    return states


def _named(terms: "Terms", node: tree.Name) -> Wires:
    if node.text in SPACES:
        return (SPACES[node.text],)
    if definition := terms.scope.find("space", node.text, node.span):
        terms.scope.spend(len(definition.value), node.span)
        return tuple(definition.value)
    if meant := SYNONYMS.get(node.text.lower()):
        message = f"Unknown space '{node.text}'."
        raise Mistake("unknown-name", node.span, message, f"Did you mean '{meant}'?")
    raise terms.scope.unknown("space", node.text, node.span, [*SPACES, *terms.scope.names("space")])
