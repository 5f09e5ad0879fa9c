"""What the importers of BIF and dagitty share: a cursor over words, and the order of a graph."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from typing import NamedTuple

from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.source import Source, Span


class Word(NamedTuple):
    """`kind` is "mark" for punctuation, "quoted" or "plain"."""

    text: str
    span: Span
    kind: str


class Reader:
    """The pattern has a group for each kind of word. What it matches outside them is a comment."""

    def __init__(self, source: Source, pattern: re.Pattern[str]) -> None:
        self._words = [
            Word(unicodedata.normalize("NFC", found[kind]), Span(*found.span()), kind)
            for found in pattern.finditer(source.text)
            if (kind := found.lastgroup)
        ][::-1]
        self._end = len(source.text.rstrip())

    @property
    def done(self) -> bool:
        return not self._words

    def peek(self) -> Word:
        if self.done:
            raise Mistake("syntax", Span(self._end, self._end), "The file ends too early.")
        return self._words[-1]

    def take(self) -> Word:
        self.peek()
        return self._words.pop()

    def accept(self, *options: str) -> str | None:
        """Take the next word if it is one of these, in any letter case."""
        word = self.peek()
        return (
            self.take().text.lower()
            if word.kind != "quoted" and word.text.lower() in options
            else None
        )

    def expect(self, *options: str) -> str:
        if found := self.accept(*options):
            return found
        wanted = " or ".join(f"'{option}'" for option in options)
        raise mismatch("syntax", self.peek().span, wanted, f"'{self.peek().text}'")

    def name(self) -> Word:
        if (word := self.take()).kind == "mark" or not word.text:
            raise mismatch("syntax", word.span, "a name", f"'{word.text}'")
        return word

    def words_until(self, closing: str) -> list[Word]:
        """With or without commas and bars between them."""
        words = []
        while not self.accept(closing):
            if not self.accept(",", "|"):
                words.append(self.name())
        return words

    def skip_past(self, mark: str) -> None:
        while not self.accept(mark):
            self.take()


def causal_order(parents: Mapping[str, Sequence[str]], places: Mapping[str, Span]) -> list[str]:
    """Causes first, and otherwise the order of the file."""
    if not parents:
        raise Mistake("empty-model", Span(0, 0), "The file has no variables.")
    sorter, order, ready = TopologicalSorter(parents), [], list[tuple[Span, str]]()
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = error.args[1]
        message = f"These variables form a cycle: {' -> '.join(cycle)}."
        raise Mistake("cycle", places[cycle[0]], message) from None
    while sorter.is_active():
        for name in sorter.get_ready():
            heappush(ready, (places[name], name))
        order.append(heappop(ready)[1])
        sorter.done(order[-1])
    return order
