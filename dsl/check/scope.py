"""What names mean, and what the check of one file has found so far."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from kdc.core.errors import suggestion
from kdc.core.model.spaces import Finite
from kdc.dsl import limits
from kdc.dsl.diagnostics import Diagnostic, Mistake
from kdc.dsl.source import Source, Span
from kdc.dsl.syntax import tree

# Roles that share a namespace cannot share a name. So a variable may be named after its space.
NAMESPACES = {
    **dict.fromkeys(("variable", "parameter", "abbreviation", "input", "family", "query"), "value"),
    **dict.fromkeys(("kernel", "diagram"), "diagram"),
    **{role: role for role in ("space", "regime", "model", "knowledge")},
}


class Echo(Exception):
    """Abandons a statement that depends on one whose mistake was already reported."""


class Exhausted(Exception):
    """Abandons the whole check. The reason is among the errors."""


@dataclass(frozen=True)
class Definition:
    """A declared name. `summary` is what an editor shows for it."""

    role: str
    name: str
    value: Any
    source: Source
    span: Span
    summary: str = ""


@dataclass
class Findings:
    """Shared by a file and all that it imports."""

    errors: list[Diagnostic] = field(default_factory=list)
    budget: int = limits.EXPANSION

    def report(self, diagnostic: Diagnostic) -> None:
        if all(
            (old.span, old.source) != (diagnostic.span, diagnostic.source) for old in self.errors
        ):
            self.errors.append(diagnostic)
        if len(self.errors) >= limits.ERRORS or self.budget < 0:
            raise Exhausted


@dataclass
class Scope:
    source: Source
    findings: Findings
    definitions: dict[tuple[str, str], Definition] = field(default_factory=dict)
    states: dict[str, frozenset[Finite]] = field(default_factory=dict)
    """The spaces that have a state of each name."""
    indices: dict[str, int] = field(default_factory=dict)
    ahead: dict[str, Span] = field(default_factory=dict)
    """Where each name of this block and the enclosing one is first declared."""
    damaged: set[str] = field(default_factory=set)
    """Names whose declarations had mistakes. Their uses are not reported again."""
    blind: bool = False
    """An import failed, so any unknown name may have been meant to come from it."""
    mentions: dict[Span, Definition] = field(default_factory=dict)

    def inner(self, hiding: Iterable[str] = ()) -> "Scope":
        """The scope of a block within this one, which does not see names of the hidden roles."""
        seen = {key: each for key, each in self.definitions.items() if each.role not in hiding}
        states = dict(self.states)
        return replace(
            self, definitions=seen, states=states, ahead=dict(self.ahead), damaged=set(self.damaged)
        )

    @contextmanager
    def attempt(self, *declared: tree.Name) -> Iterator[None]:
        """Report a mistake and carry on. The names that were being declared are then damaged."""
        indices = self.indices
        try:
            yield
        except (Mistake, Echo) as failure:
            self.indices = indices
            self.damaged.update(name.text for name in declared)
            if isinstance(failure, Mistake):
                self.findings.report(failure.within(self.source))

    def spend(self, steps: int, span: Span) -> None:
        self.findings.budget -= steps
        if self.findings.budget < 0:
            message = f"Written out in full, the spec grows by over {limits.EXPANSION:,} terms."
            hint = "Use smaller ranges, or fewer layers of kernels, diagrams and abbreviations."
            raise Mistake("too-large", span, message, hint)

    def define(self, role: str, name: str, value: Any, span: Span, summary: str = "") -> None:
        self.adopt(Definition(role, name, value, self.source, span, summary), span)
        self.mentions.setdefault(span, self.definitions[NAMESPACES[role], name])

    def adopt(self, definition: Definition, span: Span) -> None:
        old = self.definitions.setdefault(
            (NAMESPACES[definition.role], definition.name), definition
        )
        if old is not definition:
            place = f"line {old.source.position(old.span.start).line}"
            place += "" if old.source is self.source else f" of {old.source.name}"
            message = f"'{old.name}' is already declared, on {place}."
            raise Mistake("duplicate-name", span, message, "Give one of the two another name.")

    def learn_states(self, space: Finite) -> None:
        for state in space.states:
            self.states[state] = self.states.get(state, frozenset()) | {space}

    def find(self, namespace: str, name: str, span: Span | None = None) -> Definition | None:
        """The definition, if there is one. With a span, this also counts as a use there."""
        definition = self.definitions.get((namespace, name))
        if definition and span:
            self.mentions.setdefault(span, definition)
        return definition

    def names(self, namespace: str) -> list[str]:
        return [name for kind, name in self.definitions if kind == namespace]

    def values(self, role: str) -> dict[str, Any]:
        return {each.name: each.value for each in self.definitions.values() if each.role == role}

    def get(self, namespace: str, name: str, span: Span, what: str) -> Definition:
        if definition := self.find(namespace, name, span):
            return definition
        raise self.unknown(what, name, span, self.names(namespace))

    def unknown(
        self, what: str, name: str, span: Span, choices: Iterable[str], hint: str | None = None
    ) -> Exception:
        """The reason why a name means nothing here."""
        stem = name.partition("[")[0]
        if self.blind or stem in self.damaged or name in self.damaged:
            return Echo()
        if family := self.find("value", stem) if stem != name else None:
            members = family.value if family.role == "family" else [stem]
            extent = members[0] + f" to {members[-1]}" * (len(members) > 1)
            hint = f"So far there is {extent}. A `for` block declares several families in step."
            return Mistake("unknown-index", span, f"There is no {name} at this point.", hint)
        for namespace in dict.fromkeys(NAMESPACES.values()):
            if other := self.find(namespace, name):
                needed = "value" if what == "name" else what
                message = f"'{name}' names {_a(other.role)}, where {_a(needed)} is needed."
                hint = f"In a query, write `do {name}`." if other.role == "regime" else None
                return Mistake("wrong-kind", span, message, hint, expected=needed, found=other.role)
        if stem != name and stem in self.ahead:
            hint = f"Declare {name} first. A `for` block declares several families in step."
            return Mistake("unknown-index", span, f"There is no {name} at this point.", hint)
        if stem in self.ahead:
            return Premature(stem, span, self.source.position(self.ahead[stem].start).line)
        if not hint:
            hint = suggestion(name, known) if (known := list(choices)) else "Declare it first."
        return Mistake("unknown-name", span, f"Unknown {what} '{name}'.", hint)


def _a(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


class Premature(Mistake):
    """A use before the declaration. In a model, that may be the sign of a cycle."""

    def __init__(self, name: str, span: Span, line: int) -> None:
        message = f"'{name}' cannot be used here, though line {line} declares it."
        hint = "Declare each name before its use, and causes before their effects."
        super().__init__("used-too-early", span, message, hint)
        self.name = name
