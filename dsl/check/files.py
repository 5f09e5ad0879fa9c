"""A whole file, with those that it imports."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from kdc.core.errors import InputError
from kdc.core.model.claims import Assertion
from kdc.core.model.documents import Document
from kdc.dsl import limits
from kdc.dsl.check import blocks, claims, definitions, knowledge, models
from kdc.dsl.check.queries import QueryTerms
from kdc.dsl.check.scope import Definition, Exhausted, Findings, Scope
from kdc.dsl.diagnostics import Diagnostic, Mistake, SpecError
from kdc.dsl.source import Source, Span
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.parser import parse_source

STEPS_PER_TOKEN = 3  # what the checker may spend on text that is really there


@dataclass(frozen=True)
class Analysis:
    """All that is known of a file, mistakes or not. `mentions` says what each name in it means."""

    source: Source
    errors: list[Diagnostic]
    mentions: dict[Span, Definition]
    imports: dict[str, Span]
    """Where each file is imported."""
    partial: Document

    @property
    def document(self) -> Document:
        if self.errors:
            raise SpecError(self.errors)
        return self.partial


def analyse(source: Source, read: Callable[[Path], Source] = Source.read) -> Analysis:
    """`read` gives the text of an imported file."""
    files = _Files(read)
    scope, assertions = Scope(source, files.findings), list[Assertion]()
    with _without_collection(), suppress(Exhausted):
        files.check(scope, assertions)
    document = Document(
        spaces=scope.values("space"),
        parameters={name: term.expression for name, term in scope.values("parameter").items()},
        kernels={name: each.boxes[0].operation for name, each in scope.values("kernel").items()},
        diagrams=scope.values("diagram"),
        models=scope.values("model"),
        knowledge=scope.values("knowledge"),
        assertions=tuple(assertions),
        source=source.name,
    )
    errors = sorted(
        files.findings.errors, key=lambda at: (at.source is source, at.source.name, at.span)
    )
    return Analysis(source, errors, scope.mentions, files.imports, document)


@contextmanager
def _without_collection() -> Iterator[None]:
    """A large file makes many objects and no garbage, which Python would look for over and over."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@dataclass
class _Files:
    read: Callable[[Path], Source]
    findings: Findings = field(default_factory=Findings)
    finished: dict[Path, Scope] = field(default_factory=dict)
    open: list[Source] = field(default_factory=list)
    imports: dict[str, Span] = field(default_factory=dict)

    def check(self, scope: Scope, assertions: list[Assertion]) -> None:
        parsed = parse_source(scope.source)
        self.findings.budget += STEPS_PER_TOKEN * len(parsed.tokens)
        for error in parsed.errors:
            self.findings.report(error)
        scope.damaged |= parsed.damaged_names
        blocks.look_ahead(scope, parsed.statements)
        self.open.append(scope.source)
        for statement in blocks.unrolled(scope, parsed.statements):
            with scope.attempt(*blocks.declared_by(statement)):
                if isinstance(statement, definitions.Declaration):
                    definitions.declare(scope, statement)
                elif isinstance(statement, tree.Assertion):
                    assertions += claims.assertions(QueryTerms(scope, None), statement.claim)
                elif isinstance(statement, tree.Block):
                    _block(scope, statement)
                elif isinstance(statement, tree.Import):
                    self._import(scope, statement)
                elif not parsed.errors:  # or else a lost brace is the likely cause
                    raise blocks.misplaced(statement)
        self.open.pop()

    def _import(self, scope: Scope, statement: tree.Import) -> None:
        """Definitions come along. Models, knowledge and assertions stay where they are."""
        was_blind, scope.blind = scope.blind, True
        imported = self._load(scope.source, statement)
        scope.blind = was_blind or imported.blind
        scope.damaged |= imported.damaged
        for space in frozenset().union(*imported.states.values()):
            scope.learn_states(space)
        for definition in imported.definitions.values():
            if definition.role not in {"model", "knowledge"}:
                scope.adopt(definition, statement.span)
        place = Definition(
            "file", statement.path, None, imported.source, Span(0, 0), imported.source.name
        )
        scope.mentions[statement.span] = place

    def _load(self, importer: Source, statement: tree.Import) -> Scope:
        span = statement.span
        if "\0" in statement.path:
            raise Mistake("missing-import", span, "This is not the name of a file.")
        path = (importer.path.parent if importer.path else Path()) / statement.path.replace(
            "\\", "/"
        )
        if len(self.open) == 1:
            self.imports[str(path)] = span
        identity = Path(os.path.realpath(path))
        chain = [Path(os.path.realpath(each.path)) if each.path else None for each in self.open]
        if identity in chain:
            names = [each.name for each in self.open[chain.index(identity) :]]
            message = f"The imports form a cycle: {' -> '.join([*names, names[0]])}."
            raise Mistake("import-cycle", span, message, "Move what they share to a third file.")
        if len(chain) > limits.IMPORT_DEPTH:
            raise Mistake("too-deep", span, f"Imports are nested over {limits.IMPORT_DEPTH} deep.")
        if identity not in self.finished:
            try:
                source = self.read(path)
            except InputError as error:
                hint = "The path is taken from the folder of the importing file."
                raise Mistake("missing-import", span, f"Cannot import {error}", hint) from None
            self.finished[identity] = Scope(source, self.findings)
            self.check(self.finished[identity], [])
        return self.finished[identity]


def _block(scope: Scope, block: tree.Block) -> None:
    value = (models.check if block.keyword == "model" else knowledge.check)(scope, block)
    scope.define(
        block.keyword, block.name.text, value, block.name.span, f"{block.keyword} {block.name.text}"
    )
