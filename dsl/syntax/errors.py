"""Words for a token that the grammar does not allow."""

import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches

from kdc.dsl import limits
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.source import Source, Span
from kdc.dsl.syntax.tokens import LEADING, RESERVED, Token

END = "$END"
CLOSING = {"(": ")", "[": "]", "{": "}"}
# These may follow almost any expression, so to list them would tell the reader nothing.
CONTINUATIONS = frozenset(
    {"+", "-", "*", "/", "^", "@", ">>", "..", "==", "!=", "<", "<=", ">", ">=", "in", "and", "or"}
    | {"=", "~", "(", "[", "for", ":", "|"}
)
STRAY_HINTS = {
    "`": "A name in backquotes is not empty, and ends on the same line.",
    '"': "Only `import` takes quotes. Write a name with spaces in backquotes.",
    "'": "Only `import` takes quotes. Write a name with spaces in backquotes.",
    "\N{LEFT SINGLE QUOTATION MARK}": "Write a name with spaces in backquotes: `like this`.",
    "&": "Write `and`.",
    "!": "Write `not`.",
    "%": "A comment starts with `#`, and 5% is written 0.05.",
    ".": "A name with a dot goes in backquotes: `like.this`.",
    "²": "Write `^2`.",
    "³": "Write `^3`.",
    "\0": "The file may have been saved as UTF-16. Save it as UTF-8.",
}


def too_deep(span: Span) -> Mistake:
    message = f"This is nested more than {limits.NESTING} deep."
    return Mistake("too-deep", span, message, "Give its parts variables of their own.")


@dataclass(frozen=True)
class Failure:
    """Where the parser stopped: after `read`, the start of a statement, it met `found`."""

    source: Source
    read: list[Token]
    found: Token
    expected: set[str]
    unclosed: Token | None
    opens_line: bool
    """Whether the statement is the first thing on its line."""

    def explain(self) -> Mistake:
        return self._stray() or self._lone_name() or self._unclosed() or self._unexpected()

    def _stray(self) -> Mistake | None:
        if self.found.kind != "STRAY":
            return None
        character = self.found.value
        shown = f"'{character}'" if character.isprintable() else f"U+{ord(character):04X}"
        if not character.isascii():
            shown += f" ({unicodedata.name(character, 'unnamed').lower()})"
        message = f"The character {shown} has no meaning here."
        hint = STRAY_HINTS.get(character, "A name that holds it goes in backquotes.")
        return Mistake("stray-character", self.found.span, message, hint)

    def _lone_name(self) -> Mistake | None:
        """A name that the parser took for the start of a variable's declaration."""
        if not self.read or self.read[0].kind != "NAME":
            return None
        name = self.read[0]
        if not self.opens_line:
            message = f"An operator is missing before '{name.value}'."
            hint = "Write `2 * X` for a product, and put a name with spaces in backquotes."
            return Mistake("missing-operator", name.span, message, hint)
        if len(self.read) > 1:
            return None
        if close := get_close_matches(name.value.lower(), LEADING, n=1, cutoff=0.7):
            message = f"No statement begins with '{name.value}'."
            return Mistake("unknown-keyword", name.span, message, f"Did you mean `{close[0]}`?")
        hint = (
            "Declare a variable as `X: Real ~ Normal(0, 1)`. Put a name with spaces in backquotes."
        )
        return self._mismatch(f"':' and a type after '{name.value}'", hint)

    def _unclosed(self) -> Mistake | None:
        if self.unclosed is None:
            return None
        closing = CLOSING[self.unclosed.kind]
        if closing not in self.expected:
            return None
        if self.found.kind == END or (self._on_a_new_line() and closing != "}"):
            message = f"This '{self.unclosed.kind}' is never closed."
            return Mistake("unclosed", self.unclosed.span, message, f"Add the '{closing}'.")
        return None

    def _unexpected(self) -> Mistake:
        if "assert" in self.expected:
            wanted = "a statement"
        elif "NUMBER" in self.expected:
            wanted = "an expression"
        elif "NAME" in self.expected:
            wanted = "a name"
        elif "STRING" in self.expected:
            wanted = "a file's name in quotes"
        else:
            kinds = self.expected - CONTINUATIONS if "^" in self.expected else self.expected
            wanted = " or ".join(f"'{kind}'" for kind in sorted(kinds or self.expected))
        return self._mismatch(wanted, self._hint())

    def _hint(self) -> str | None:
        kind, before = self.found.kind, self.read[-1].kind if self.read else None
        if kind == "if" and "NUMBER" in self.expected:
            return "Inside a formula, put `(if ... then ... else ...)` in parentheses."
        if kind == "/" and before in {"/", None}:
            return "A comment starts with `#`."
        if kind == "STRING":
            return STRAY_HINTS['"']
        if kind in RESERVED and "NAME" in self.expected:
            return f"To use it as a name, write `{kind}` in backquotes."
        if "else" in self.expected:
            return "Every `if` needs its `else`."
        if before == "NUMBER" and kind == ",":
            return "Write decimals with a point: 0.5."
        if before == "NUMBER" and kind in {"NAME", "("}:
            return "Write `2 * X` for a product."
        if "," in self.expected and kind in {"NAME", "NUMBER"}:
            return "Is a comma missing?"
        return None

    def _on_a_new_line(self) -> bool:
        if not self.read:
            return False
        before, after = self.read[-1].span.end, self.found.span.start
        return self.source.position(before).line < self.source.position(after).line

    def _mismatch(self, wanted: str, hint: str | None) -> Mistake:
        """The caret goes where the missing thing belongs, even on the line before."""
        found, span = f"'{self.source[self.found.span]}'", self.found.span
        if self.found.kind == END:
            found = "the end of the file"
        elif self._on_a_new_line() and wanted != "a statement":
            span = Span(self.read[-1].span.end, self.read[-1].span.end)
        return mismatch("syntax", span, wanted, found, hint)
