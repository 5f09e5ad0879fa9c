"""Bayesian networks in the Interchange Format (BIF)."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from math import prod

from kdc.core.errors import suggestion
from kdc.core.model.expressions import Draw, Expression, Match, Name, Number
from kdc.core.model.models import Model, Variable
from kdc.core.model.spaces import Finite
from kdc.dsl import limits
from kdc.dsl.check.constants import literal
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.importers.reader import Reader, Word, causal_order
from kdc.dsl.source import Source, Span

TOLERANCE = Fraction(1, 10**6)  # files round their probabilities to about seven digits
WORDS = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?P<quoted>[^"\n]*)"|(?P<mark>[{}()\[\];,|])|(?P<plain>[^\s{}()\[\];,|"]+|")""",
    re.DOTALL,
)
PROBABILITY = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
Row = tuple[list[Fraction], Span]


@dataclass
class _Table:
    child: Word
    parents: list[Word]
    rows: dict[tuple[str, ...], Row] = field(default_factory=dict)
    default: Row | None = None


def read_bif(source: Source, name: str) -> tuple[Model, list[str]]:
    """The network, and notes on what was changed. `name` serves if the file gives none."""
    return _Network(Reader(source, WORDS), name).read()


class _Network:
    def __init__(self, reader: Reader, name: str) -> None:
        self.reader, self.name = reader, name
        self.spaces: dict[str, Finite] = {}
        self.places: dict[str, Span] = {}
        self.tables: dict[str, _Table] = {}
        self.renormalised: dict[str, set[Span]] = {}

    def read(self) -> tuple[Model, list[str]]:
        parts = {"network": self._network, "variable": self._variable, "probability": self._table}
        while not self.reader.done:
            parts[self.reader.expect(*parts)]()
        for name in self.spaces.keys() - self.tables.keys():
            raise Mistake("missing-table", self.places[name], f"{name} has no probabilities.")
        parents = {name: [each.text for each in self.tables[name].parents] for name in self.spaces}
        variables = tuple(
            Variable(name, self.spaces[name], self._mechanism(self.tables[name], ()))
            for name in causal_order(parents, self.places)
        )
        rows = sum(map(len, self.renormalised.values()))
        note = (
            f"Renormalised {rows} row{'s' * (rows != 1)} that summed to within 1e-6 of 1, "
            f"in {', '.join(self.renormalised)}."
        )
        return Model(self.name, variables), [note] * bool(rows)

    def _network(self) -> None:
        name = " ".join(word.text for word in self.reader.words_until("{"))
        self.name = self.name if name.lower() in {"", "unknown"} else name
        while not self.reader.accept("}"):
            self.reader.take()

    def _variable(self) -> None:
        name = self.reader.name()
        if name.text in self.places:
            raise Mistake("duplicate-name", name.span, f"'{name.text}' is already declared.")
        self.places[name.text] = name.span
        self.reader.expect("{")
        while not self.reader.accept("}"):
            if self.reader.expect("type", "property") == "type":
                self.spaces[name.text] = Finite(name.text, self._states())
            self.reader.skip_past(";")
        if name.text not in self.spaces:
            raise Mistake("not-a-space", name.span, f"{name.text} has no type.")

    def _states(self) -> tuple[str, ...]:
        self.reader.expect("discrete")
        self.reader.expect("[")
        count = self.reader.name()
        self.reader.expect("]")
        self.reader.expect("{")
        states = tuple(word.text for word in self.reader.words_until("}"))
        if not states or count.text != str(len(set(states))) or len(set(states)) < len(states):
            raise mismatch(
                "arity", count.span, f"{count.text} different states", ", ".join(states) or "none"
            )
        return states

    def _table(self) -> None:
        self.reader.expect("(")
        child = self.reader.name()
        table = _Table(child, self.reader.words_until(")"))
        for word in child, *table.parents:
            if word.text not in self.spaces:
                hint = suggestion(word.text, self.spaces)
                raise Mistake("unknown-name", word.span, f"Unknown variable '{word.text}'.", hint)
        if self.tables.setdefault(child.text, table) is not table:
            raise Mistake("duplicate-name", child.span, f"{child.text} has two tables.")
        sizes = [len(self.spaces[parent.text].states) for parent in table.parents]
        if prod(sizes) > limits.EXPANSION or len(sizes) > limits.NESTING // 2:
            raise Mistake(
                "too-large", child.span, f"A table has at most {limits.EXPANSION:,} rows."
            )
        self.reader.expect("{")
        while not self.reader.accept("}"):
            self._entry(table)

    def _entry(self, table: _Table) -> None:
        start = self.reader.peek().span
        width = len(self.spaces[table.child.text].states)
        states = [self.spaces[parent.text].states for parent in table.parents]
        match self.reader.expect("(", "table", "default", "property"):
            case "property":
                self.reader.skip_past(";")
            case "default":
                table.default = self._numbers(width, start), start
            case "table":  # the child's state changes slowest, and the last parent's fastest
                cases = list(product(*states))
                numbers = self._numbers(width * len(cases), start)
                for at, case in enumerate(cases):
                    table.rows[case] = numbers[at :: len(cases)], Span(start.start, start.end + at)
            case _:
                case = tuple(word.text for word in self.reader.words_until(")"))
                if len(case) != len(states) or not all(map(tuple.__contains__, states, case)):
                    parents = ", ".join(parent.text for parent in table.parents)
                    raise mismatch("unknown-name", start, f"states of ({parents})", ", ".join(case))
                if case in table.rows:
                    raise Mistake("duplicate-state", start, "This row is given twice.")
                table.rows[case] = self._numbers(width, start), start

    def _numbers(self, count: int, start: Span) -> list[Fraction]:
        words = self.reader.words_until(";")
        for word in words:
            if not PROBABILITY.fullmatch(word.text):
                raise mismatch("syntax", word.span, "a probability", f"'{word.text}'")
        if len(words) != count:
            raise mismatch("arity", start, f"{count} probabilities", str(len(words)))
        return [literal(*word[:2]).value for word in words]

    def _mechanism(self, table: _Table, case: tuple[str, ...]) -> Expression:
        if len(case) < len(table.parents):
            parent = table.parents[len(case)].text
            branches = [
                self._mechanism(table, (*case, state)) for state in self.spaces[parent].states
            ]
            return Match(Name(parent), tuple(branches))
        if not (row := table.rows.get(case, table.default)):
            message = f"The table of {table.child.text} has no row for ({', '.join(case)})."
            raise Mistake("incomplete-match", table.child.span, message)
        chances, span = row
        total = sum(chances, Fraction(0))
        if abs(total - 1) > TOLERANCE:
            message = f"The probabilities sum to {float(total):.12g}, not to 1."
            raise Mistake("probability-sum", span, message, "Only errors up to 1e-6 are repaired.")
        if total != 1:
            self.renormalised.setdefault(table.child.text, set()).add(span)
        return Draw("Categorical", tuple(Number(chance / total) for chance in chances))
