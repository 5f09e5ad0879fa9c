"""Tetrad's knowledge files: tiers, and forbidden and required arrows."""

import re
from collections.abc import Iterator
from itertools import permutations, product
from typing import TYPE_CHECKING

from kdc.dsl import limits
from kdc.dsl.check.knowledge import Fact, assemble
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.source import Position, Source, Span

if TYPE_CHECKING:
    from kdc.core.knowledge import Knowledge

SECTIONS = {"addtemporal": "tiers", "forbiddirect": "forbidden", "requiredirect": "required"}
OPENING = re.compile(r"^\s*(/knowledge|addtemporal|forbiddirect|requiredirect)\s*$", re.I | re.M)
TIER = re.compile(r"([0-9]{1,9})([*-]*)")
WORD = re.compile(r'"([^"]+)"|([^\s"]+)')


def is_tetrad(source: Source) -> bool:
    return any(OPENING.fullmatch(line) for line in source.lines)


def read_tetrad(source: Source) -> "Knowledge":
    """`1*` forbids arrows within the tier, and `1-` those from it to any but the next."""
    facts: list[Fact] = []
    tiers: dict[int, tuple[Fact, str]] = {}
    section = None
    for (first, *rest), span in _lines(source):
        if not rest and first.lower() in {*SECTIONS, "/knowledge"}:
            section = SECTIONS.get(first.lower())
        elif section is None:
            wanted = "addtemporal, forbiddirect or requiredirect"
            raise mismatch("syntax", span, wanted, f"'{first}'")
        elif section != "tiers":
            if len(rest) != 1:
                raise mismatch("syntax", span, "a cause and an effect", f"{len(rest) + 1} names")
            facts.append(Fact(section, (first, *rest), span))
        elif not (label := TIER.fullmatch(first)):
            raise mismatch("syntax", span, "the number of a tier", f"'{first}'")
        elif int(label[1]) in tiers:
            raise Mistake("duplicate-tiers", span, f"Tier {label[1]} is already given.")
        else:
            tiers[int(label[1])] = Fact("tiers", tuple(rest), span), label[2]
    ordered = [tiers[number] for number in sorted(tiers)]
    return assemble([*(tier for tier, _ in ordered if tier.names), *_marked(ordered), *facts])


def _lines(source: Source) -> Iterator[tuple[list[str], Span]]:
    for number, line in enumerate(source.lines, start=1):
        words = [quoted or plain for quoted, plain in WORD.findall(line)]
        if words and not words[0].startswith(("//", "#")):
            start = source.offset(Position(number, 1))
            yield words, Span(start, start + len(line))


def _marked(tiers: list[tuple[Fact, str]]) -> Iterator[Fact]:
    for at, (tier, marks) in enumerate(tiers):
        beyond = [name for later, _ in tiers[at + 2 :] for name in later.names] * ("-" in marks)
        within = tier.names * ("*" in marks)
        if len(tier.names) * (len(within) + len(beyond)) > 10 * limits.EXPANSION:
            raise Mistake("too-large", tier.span, "This tier forbids too many arrows.")
        for pair in (*permutations(within, 2), *product(tier.names, beyond)):
            yield Fact("forbidden", pair, tier.span)
