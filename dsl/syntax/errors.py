"""Words for a token that the grammar does not allow."""

import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches

from kdc.dsl import limits
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.source import Source, Span
from kdc.dsl.syntax import hints
from kdc.dsl.syntax.tokens import LEADING, RESERVED, Token

END = "$END"
CLOSING = {"(": ")", "[": "]", "{": "}"}
# These may follow almost any expression, so to list them would tell the reader nothing.
CONTINUATIONS = frozenset(
    {"+", "-", "*", "/", "^", "@", ">>", "..", "==", "!=", "<", "<=", ">", ">=", "in", "and", "or"}
    | {"=", "~", "(", "[", "for", ":", "|"}
)
DECLARING = frozenset({":", "~", "=", "<-", "->", "<->"})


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
    before: list[Token]
    """What stands on the same line before the statement, and after any `;` or `{` of a block."""

    def explain(self) -> Mistake:
        return self._stray() or self._lone_name() or self._unclosed() or self._unexpected()

    def _stray(self) -> Mistake | None:
        if self.found.kind != "STRAY":
            return None
        character = self.found.value[0]
        shown = repr(self.found.value) if character.isprintable() else f"U+{ord(character):04X}"
        if not character.isascii():
            shown += f" ({unicodedata.name(character, 'unnamed').lower()})"
        hint = self._habit() or hints.BACKQUOTES
        if character == "`":
            hint = "A name in backquotes is not empty, and ends on the same line."
        return Mistake("stray-character", self.found.span, f"{shown} has no meaning here.", hint)

    def _lone_name(self) -> Mistake | None:
        """A name that the parser took for the start of a variable's declaration."""
        kinds = [token.kind for token in self.read]
        if kinds[:1] != ["NAME"] or not DECLARING.isdisjoint(kinds):
            return None
        name = self.read[0]
        if self.before:
            message = f"An operator is missing before '{name.value}'."
            hint = self._habit(name) or self._own_form(self.before[0], "regime", "import")
            hint = hint or f"Write `2 * X` for a product. {hints.BACKQUOTES}"
            return Mistake("missing-operator", name.span, message, hint)
        if len(self.read) > 1:
            return None
        word = name.value.lower()
        close = get_close_matches(word, LEADING, n=1, cutoff=0.7)
        if meant := hints.OTHER_WORDS.get(word) or next(iter(close), None):
            message = f"No statement begins with '{name.value}'."
            return Mistake("unknown-keyword", name.span, message, hints.form_of(meant))
        hint = self._habit() or f"{hints.VARIABLE} {hints.BACKQUOTES}"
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
        elif "NAME" in self.expected and self.found.kind in RESERVED:
            return self._mismatch("a name", hints.AS_NAME.format(self.found.kind))
        elif "NAME" in self.expected:
            wanted = "a name"
        elif "STRING" in self.expected:
            wanted = "a file's name in quotes"
        else:
            noise = CONTINUATIONS if "for" in self.expected or "^" in self.expected else {"["}
            kinds = self.expected - noise or self.expected
            wanted = " or ".join(f"'{kind}'" for kind in sorted(kinds))
        return self._mismatch(wanted, self._habit() or self._hint())

    def _hint(self) -> str | None:
        kind, last = self.found.kind, self.read[-1].kind if self.read else None
        if "else" in self.expected:
            return "Every `if` needs its `else`."
        if last == "NUMBER" and kind in {"NAME", "("} and not self._on_a_new_line():
            return "Write `2 * X` for a product."
        if (
            "," in self.expected
            and kind in {"NAME", "NUMBER", "("}
            and "assert" not in self.expected
        ):
            spaced = last == kind == "NAME" and not self._on_a_new_line()
            return "Is a comma missing?" + f" {hints.BACKQUOTES}" * spaced
        if "NUMBER" in self.expected:
            return hints.AS_NAME.format(kind) if kind in RESERVED else None
        if self.read and not (self._on_a_new_line() and "assert" in self.expected):
            return self._own_form(self.read[0], *hints.FORMS) or hints.VARIABLE
        return hints.form_of(hints.OTHER_WORDS.get(kind, ""))

    def _own_form(self, first: Token, *keywords: str) -> str | None:
        return hints.form_of(first.kind) if first.kind in keywords else None

    def _habit(self, token: Token | None = None) -> str | None:
        line, column = self.source.position((token or self.found).span.start)
        return hints.habit_at(self.source.lines[line - 1], column - 1)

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
