"""Ranges, repetition, and references that stand for several names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from kdc.core.model.expressions import Number, Parameter, walk
from kdc.dsl import limits
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.errors import too_deep
from kdc.dsl.syntax.tokens import quoted

if TYPE_CHECKING:
    from kdc.dsl.check.terms import Terms

_INDEX = r"(?:0|-?[1-9][0-9]{0,17})"
_MEMBER = re.compile(rf"([^\[\]]+)(\[{_INDEX}(?:,{_INDEX})*\])")


class Member(NamedTuple):
    """One of the names that a reference such as `X[1..3]` stands for."""

    name: str
    span: Span


def member_name(stem: str, numbers: Iterable[int]) -> str:
    return f"{stem}[{','.join(map(str, numbers))}]"


def written(name: str) -> str:
    """A name as a reference.

    >>> print(written("X[1,2]"), written("dose [mg]"))
    X[1, 2] `dose [mg]`
    """
    parts = _MEMBER.fullmatch(name)
    return quoted(parts[1]) + parts[2].replace(",", ", ") if parts else quoted(name)


def whole(terms: "Terms", node: tree.Node) -> int:
    value = terms.number(node)
    if isinstance(value, Number) and value.value.denominator == 1:
        return int(value.value)
    hint = None
    if any(isinstance(part, Parameter) for part in walk(value)):
        hint = "A parameter stands for every value of its type. Declare a size with `let n = 10`."
    raise Mistake("bad-index", node.span, "An index must be a fixed whole number.", hint)


def values(terms: "Terms", node: tree.Node) -> Sequence[int]:
    """The numbers in `3`, `1..5` or `{1, 3, 5}`."""
    if isinstance(node, tree.Group) and node.bracket in "[{":
        return [whole(terms, item) for item in node.items]
    if not (ends := tree.binary(tree.bare(node), "..")):
        return [whole(terms, node)]
    first, last = (whole(terms, end) for end in ends)
    if last - first >= limits.RANGE:
        raise Mistake("huge-range", node.span, f"A range has at most {limits.RANGE:,} values.")
    if last < first and all(isinstance(end, tree.Number) for end in ends):
        raise Mistake("empty-range", node.span, "This range is empty.", f"Write {last}..{first}.")
    return range(first, last + 1)


def repeat(
    terms: "Terms", loops: Sequence[tuple[tree.Name | None, tree.Node]]
) -> Iterator[list[int]]:
    """Each combination of values. While it is the current one, the named indices are bound."""
    if not loops:
        yield []
        return
    (index, node), scope, outside = loops[0], terms.scope, terms.scope.indices
    if len(loops) > limits.NESTING:
        raise too_deep(node.span)
    numbers = values(terms, node)
    scope.spend(len(numbers), node.span)
    for number in numbers:
        scope.indices = {**outside, index.text: number} if index else outside
        for rest in repeat(terms, loops[1:]):
            yield [number, *rest]
    scope.indices = outside


def declared(terms: "Terms", reference: tree.Reference) -> Iterator[str]:
    """Each name that `X`, `X[1..3]` or `X[i in 1..3]` declares, with the indices bound."""
    if isinstance(reference, tree.Name):
        yield reference.text
        return
    loops: list[tuple[tree.Name | None, tree.Node]] = []
    for node in reference.indices:
        index, among = tree.binary(node, "in", "=") or (None, node)
        if index is not None and not isinstance(index, tree.Name):
            raise mismatch("bad-index", index.span, "the name of an index", "an expression")
        loops.append((index, among))
    if sum(1 for _ in islice(repeat(terms, loops), limits.RANGE + 1)) > limits.RANGE:
        message = f"One declaration makes at most {limits.RANGE:,} names."
        raise Mistake("huge-range", reference.span, message)
    for numbers in repeat(terms, loops):
        yield member_name(reference.name.text, numbers)


def is_plural(terms: "Terms", node: tree.Node) -> bool:
    if isinstance(node, tree.Name):
        definition = terms.scope.find("value", node.text)
        return definition is not None and definition.role == "family"
    return isinstance(node, tree.Indexed) and any(tree.binary(at, "..") for at in node.indices)


def members(terms: "Terms", reference: tree.Reference) -> list[Member]:
    """The names that a reference stands for. A bare family stands for all of its members so far."""
    span = reference.span
    if isinstance(reference, tree.Name):
        definition = terms.scope.find("value", reference.text, span)
        names = definition.value if definition and definition.role == "family" else [reference.text]
        terms.scope.spend(len(names), span)
        return [Member(name, span) for name in names]
    axes = [values(terms, node) for node in reference.indices]
    terms.scope.spend(prod(map(len, axes)), span)
    return [Member(member_name(reference.name.text, numbers), span) for numbers in product(*axes)]


def spread(terms: "Terms", nodes: Iterable[tree.Node], level: int = 0) -> Iterator[tree.Node]:
    """Each node, without lists and repetitions. While it is the current one, indices are bound."""
    for node in nodes:
        if level > limits.NESTING:
            raise too_deep(node.span)
        loops: list[tuple[tree.Name | None, tree.Node]] = []
        while isinstance(node, tree.Repeated):
            loops.append((node.index, node.values))
            node = node.body
        if loops:
            for _ in repeat(terms, loops[::-1]):
                yield from spread(terms, [node], level + len(loops))
        elif isinstance(node, tree.Group) and node.bracket in "[{":
            yield from spread(terms, node.items, level + 1)
        else:
            yield node


def listed(terms: "Terms", nodes: Iterable[tree.Node]) -> list[Member]:
    """The names in a list of references."""
    found = []
    for node in spread(terms, nodes):
        for item in node.items if isinstance(node, tree.Group) else [node]:
            if not isinstance(item, tree.Reference):
                raise mismatch("type-mismatch", item.span, "a variable", "an expression")
            found += members(terms, item)
    return found
