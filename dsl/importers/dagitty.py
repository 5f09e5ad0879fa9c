"""Causal graphs in dagitty's text format."""

import re
from itertools import product

from kdc.core.model.models import Model, Variable
from kdc.core.model.spaces import REAL
from kdc.dsl import limits
from kdc.dsl.diagnostics import Mistake
from kdc.dsl.importers.reader import Reader, Word, causal_order
from kdc.dsl.source import Source, Span
from kdc.dsl.syntax.errors import too_deep

WORDS = re.compile(
    r"""\#[^\n]*|"(?P<quoted>(?:[^"\\\n]|\\.)*)"
    |(?P<mark>[<@]?--?[>@]?(?![0-9.])|[<@]?--?[>@]|<-|[{}\[\];,=])
    |(?P<plain>-?[\w.\u0300-\u036f]+|\S)""",
    re.VERBOSE,
)
ARROWS = ("->", "<-", "<->")
OPEN_EDGES = ("--", "@->", "<-@", "@-@", "@--", "--@")
HIDDEN = frozenset({"latent", "unobserved", "l", "u"})
ROLES = {
    "Exposure": {"exposure", "source", "e"},
    "Outcome": {"outcome", "target", "o"},
    "Adjusted for": {"adjusted", "a"},
    "Selected on": {"selected", "s"},
}


def read_dagitty(source: Source, name: str) -> tuple[Model, list[str]]:
    """A model with open mechanisms, and notes on what a spec has no place for."""
    return _Graph(Reader(source, WORDS)).read(name)


class _Graph:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.places: dict[str, Span] = {}
        self.flags: dict[str, set[str]] = {}
        self.parents: dict[str, dict[str, None]] = {}
        self.confounded: dict[frozenset[str], tuple[str, str]] = {}

    def read(self, name: str) -> tuple[Model, list[str]]:
        self.reader.accept("strict")
        kind = self.reader.peek()
        if self.reader.expect("dag", "digraph", "pdag", "mag", "pag", "graph") in {"mag", "pag"}:
            message = f"A {kind.text.upper()} stands for many models, and a spec for one."
            raise Mistake("not-a-dag", kind.span, message, "Pick one of its DAGs in dagitty.")
        if not self.reader.accept("{"):
            name = self.reader.name().text
            self.reader.expect("{")
        self._statements(0)
        if not self.reader.done:
            raise Mistake("syntax", self.reader.peek().span, "There is more after the graph's end.")
        notes = [
            f"{role}: {', '.join(nodes)}."
            for role, words in ROLES.items()
            if (nodes := [node for node, flags in self.flags.items() if flags & words])
        ]
        return Model(name, self._variables()), notes

    def _variables(self) -> tuple[Variable, ...]:
        order = causal_order({node: list(of) for node, of in self.parents.items()}, self.places)
        variables = []
        for pair in self.confounded.values():
            latent = "U_" + "_".join(pair)
            while latent in self.places:
                latent += "_"
            self.places[latent] = self.places[pair[0]]
            variables.append(Variable(latent, REAL, latent=True))
            for child in pair:
                self.parents[child][latent] = None
        variables += [
            Variable(node, REAL, None, bool(self.flags[node] & HIDDEN), tuple(self.parents[node]))
            for node in order
        ]
        return tuple(variables)

    def _statements(self, level: int) -> list[str]:
        """Reads up to the closing brace, and gives the nodes that were named."""
        if level > limits.NESTING:
            raise too_deep(self.reader.peek().span)
        named = []
        while not self.reader.accept("}"):
            if not self.reader.accept(";", ","):
                named += self._statement(level)
        return named

    def _statement(self, level: int) -> list[str]:
        left = self._side(level)
        named, plain = list(left), True
        while (arrow := self.reader.peek()).kind == "mark" and arrow.text in ARROWS + OPEN_EDGES:
            self.reader.take()
            right = self._side(level)
            for pair in product(left, right):
                self._join(*pair, arrow)
            left, plain = right, False
            named += right
        if self.reader.accept("["):
            flags = self._attributes()
            for node in named * plain:
                self.flags[node] |= flags
        return named

    def _side(self, level: int) -> list[str]:
        if self.reader.accept("{"):
            return list(dict.fromkeys(self._statements(level + 1)))
        word = self.reader.name()
        if self.reader.accept("="):  # a setting of the whole graph, such as its bounding box
            self.reader.take()
            return []
        if word.kind == "plain" and not re.match(r"[\w.]", word.text):
            raise Mistake("stray-character", word.span, f"'{word.text}' has no meaning here.")
        node = re.sub(r"\\(.)", r"\1", word.text)
        self.places.setdefault(node, word.span)
        self.flags.setdefault(node, set())
        self.parents.setdefault(node, {})
        return [node]

    def _attributes(self) -> set[str]:
        flags = set()
        while not self.reader.accept("]"):
            if self.reader.accept("="):
                self.reader.take()
            elif not self.reader.accept(",", ";"):
                flags.add(self.reader.name().text.lower())
        return flags

    def _join(self, left: str, right: str, arrow: Word) -> None:
        if arrow.text in OPEN_EDGES:
            message = (
                f"The edge {left} {arrow.text} {right} has no direction, and a spec needs one."
            )
            raise Mistake("not-a-dag", arrow.span, message, "Make it ->, <- or <->.")
        if arrow.text == "<->":
            self.confounded.setdefault(frozenset((left, right)), (left, right))
        else:
            cause, effect = (left, right) if arrow.text == "->" else (right, left)
            self.parents[effect][cause] = None
