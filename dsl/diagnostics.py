"""Mistakes in a file, as data and as messages."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from kdc.core.errors import InputError
from kdc.dsl.source import Source, Span

EXCERPT_WIDTH = 100  # a longer line is cut down to the part around the mistake


@dataclass(frozen=True)
class Diagnostic:
    """One mistake. `code` names its kind, such as "unknown-name"."""

    code: str
    source: Source = field(repr=False)
    span: Span
    message: str
    hint: str | None = None
    expected: str | None = None
    found: str | None = None

    def to_dict(self) -> dict[str, Any]:
        start, end = map(self.source.position, self.span)
        return {
            "code": self.code,
            "file": self.source.name,
            "line": start.line,
            "column": start.column,
            "end_line": end.line,
            "end_column": end.column,
            "message": self.message,
            "expected": self.expected,
            "found": self.found,
            "hint": self.hint,
        }

    def __str__(self) -> str:
        line, column = self.source.position(self.span.start)
        text = self.source.lines[line - 1]
        before, rest = text[: column - 1], text[column - 1 :]
        if len(text) > EXCERPT_WIDTH and len(before) > EXCERPT_WIDTH // 2:
            before = "..." + before[-EXCERPT_WIDTH // 2 :]
        if len(before + rest) > EXCERPT_WIDTH:
            rest = rest[: EXCERPT_WIDTH - len(before)] + "..."
        carets = "^" * max(1, _width(rest[: self.span.end - self.span.start]))
        margin = " " * len(str(line))
        lines = [
            f"{self.source.name}:{line}:{column}: error[{self.code}]: {_printable(self.message)}",
            f"  {line} | {_printable(before + rest)}".rstrip(),
            f"  {margin} | {' ' * _width(before)}{carets}",
        ]
        if self.hint:
            lines.append(f"  {margin} = hint: {_printable(self.hint)}")
        return "\n".join(lines)


class Mistake(Exception):
    """Abandons the statement being checked. Whoever catches it knows the file."""

    def __init__(
        self,
        code: str,
        span: Span,
        message: str,
        hint: str | None = None,
        *,
        expected: str | None = None,
        found: str | None = None,
    ) -> None:
        super().__init__(message)
        self.code, self.span, self.message, self.hint = code, span, message, hint
        self.expected, self.found = expected, found

    def within(self, source: Source) -> Diagnostic:
        return Diagnostic(
            self.code, source, self.span, self.message, self.hint, self.expected, self.found
        )


def mismatch(code: str, span: Span, expected: str, found: str, hint: str | None = None) -> Mistake:
    message = f"Expected {expected}, but found {found}."
    return Mistake(code, span, message, hint, expected=expected, found=found)


def wrong_arity(
    name: str, span: Span, wanted: int | str, given: int, hint: str | None = None
) -> Mistake:
    message = f"{name} takes {wanted} argument{'s' * (wanted != 1)}, but has {given}."
    return Mistake("arity", span, message, hint, expected=str(wanted), found=str(given))


class SpecError(InputError):
    """All the mistakes that were found in a file and in those it imports."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        count = [f"{len(self.diagnostics)} errors."] if len(self.diagnostics) > 1 else []
        return "\n\n".join([*map(str, self.diagnostics), *count])


@contextmanager
def located_in(source: Source) -> Iterator[None]:
    """Turn a mistake into the error that users see."""
    try:
        yield
    except Mistake as mistake:
        raise SpecError([mistake.within(source)]) from None


def _printable(text: str) -> str:
    """Tabs and control characters would move the caret, or command the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _width(text: str) -> int:
    """How many columns of a terminal the text fills."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if not unicodedata.combining(character)
    )
