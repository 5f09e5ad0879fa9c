"""The language server: diagnostics, hover, go-to-definition and formatting."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from kdc.dsl.check.files import Analysis, analyse
from kdc.dsl.diagnostics import Diagnostic, SpecError
from kdc.dsl.editing import definition_at, summary_at
from kdc.dsl.printing.formatter import format_source
from kdc.dsl.source import Position, Source, Span


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("kdc", version("kdc"), types.TextDocumentSyncKind.Full)
        self.analyses: dict[str, Analysis] = {}

    def source(self, uri: str) -> Source:
        path = to_fs_path(uri) if uri.startswith("file:") else None
        return Source(self.workspace.get_text_document(uri).source, Path(path) if path else None)

    def read(self, path: Path) -> Source:
        """An imported file as the editor has it, saved or not."""
        for source in map(self.source, self.workspace.text_documents):
            if source.path and source.path.resolve() == path.resolve():
                return source
        return Source.read(path)

    def refresh(self, changed: str) -> None:
        """Check the changed file, and every open one that has imports."""
        for document in self.workspace.text_documents.values():
            known = self.analyses.get(document.uri)
            if document.uri == changed or known is None or known.imports:
                analysis = self.analyses[document.uri] = analyse(
                    self.source(document.uri), self.read
                )
                self.publish(document.uri, [self._shown(analysis, at) for at in analysis.errors])

    def publish(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))

    def _shown(self, analysis: Analysis, error: Diagnostic) -> types.Diagnostic:
        """A mistake in another file is shown at the import."""
        if error.source is not analysis.source:
            line = error.source.position(error.span.start).line
            message = f"{error.source.name}:{line}: {error.message}"
            span = analysis.imports.get(error.source.name, next(iter(analysis.imports.values())))
            error = replace(error, span=span, message=message)
        return types.Diagnostic(
            self.range(analysis.source, error.span),
            "\n".join(filter(None, (error.message, error.hint))),
            types.DiagnosticSeverity.Error,
            error.code,
            source="kdc",
        )

    def range(self, source: Source, span: Span) -> types.Range:
        units = self.workspace.position_codec.client_num_units
        start, end = (
            types.Position(line - 1, units(source.lines[line - 1][: column - 1]))
            for line, column in map(source.position, span)
        )
        return types.Range(start, end)

    def locate(self, place: types.HoverParams | types.DefinitionParams) -> tuple[Analysis, int]:
        uri = place.text_document.uri
        analysis = self.analyses.get(uri) or analyse(self.source(uri), self.read)
        lines = [f"{line}\n" for line in analysis.source.lines]
        at = self.workspace.position_codec.position_from_client_units(lines, place.position)
        return analysis, analysis.source.offset(Position(at.line + 1, at.character + 1))


server = Server()


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    server.refresh(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: types.DidChangeTextDocumentParams) -> None:
    server.refresh(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    server.analyses.pop(params.text_document.uri, None)
    server.publish(params.text_document.uri, [])
    server.refresh(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    summary = summary_at(*server.locate(params))
    if summary is None:
        return None
    code = "\n".join(f"    {line}" for line in summary.splitlines())  # no name can end this block
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, code))


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    analysis, offset = server.locate(params)
    if (found := definition_at(analysis, offset)) is None:
        return None
    elsewhere = found.source.path if found.source is not analysis.source else None
    uri = elsewhere.resolve().as_uri() if elsewhere else params.text_document.uri
    return types.Location(uri, server.range(found.source, found.span))


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    source = server.source(params.text_document.uri)
    try:
        tidy = format_source(source)
    except SpecError:  # the diagnostics already say why
        return None
    whole = server.range(source, Span(0, len(source.text)))
    return [] if tidy == source.text else [types.TextEdit(whole, tidy)]
