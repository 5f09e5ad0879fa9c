"""`kdc fmt`. It changes only white space and the spelling of symbols, so the meaning is safe.

Each statement gets a line of its own. Line breaks within a statement are the author's, and stay.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from kdc.dsl.diagnostics import SpecError
from kdc.dsl.source import Source
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.errors import CLOSING
from kdc.dsl.syntax.parser import parse_source
from kdc.dsl.syntax.tokens import Token

INDENT = "  "
COMMENT_GAP = 2  # at least; a wider gap is kept, since it may align several comments
CLOSERS = frozenset(CLOSING.values())
OPERAND_ENDS = CLOSERS | {"NAME", "NUMBER"}
NO_SPACE_BEFORE = CLOSERS | {",", ":", "^", ".."}
NO_SPACE_AFTER = frozenset({*CLOSING, "^", ".."})


def format_text(text: str) -> str:
    r"""
    >>> print(format_text("model M{X:Real~Normal(- 1 / 2,1) # noise\n}"), end="")
    model M {
      X: Real ~ Normal(-1/2, 1)  # noise
    }
    """
    return format_source(Source(text))


def format_source(source: Source) -> str:
    """Raises SpecError on a syntax error. Other mistakes do not stand in the way."""
    parsed = parse_source(source)
    if parsed.errors:
        raise SpecError(parsed.errors)
    statements = list(_all(parsed.statements))
    layout = _Layout(
        source,
        [token for token in parsed.tokens if token.kind != ";"],
        starts={statement.span.start for statement in statements},
        block_ends={at.span.end for at in statements if isinstance(at, tree.Block | tree.Loop)},
    )
    return "".join(f"{line}\n" for line in layout.run())


def _all(statements: Sequence[tree.Statement]) -> Iterator[tree.Statement]:
    pending = list(statements)
    while pending:
        yield (statement := pending.pop())
        if isinstance(statement, tree.Block | tree.Loop):
            pending += statement.statements


@dataclass
class _Layout:
    source: Source
    tokens: list[Token]
    starts: set[int]
    block_ends: set[int]
    lines: list[list[str]] = field(default_factory=list)
    level: int = 0
    """Of the line that is being written."""
    opened: list[tuple[int, bool]] = field(default_factory=list)
    """For each open bracket: the level of its line, and whether it holds statements."""

    def run(self) -> list[str]:
        block_openers = self._block_openers()
        statement_level = 0
        for at, token in enumerate(self.tokens):
            if at in block_openers and self.tokens[at - 1].kind != "COMMENT":
                self.lines[-1].append(" ")
            elif self._breaks(at):
                self._new_line(at, block_openers)
            else:
                self.lines[-1].append(" " * self._gap(at))
            self.lines[-1].append(self._spelling(token))
            if token.span.start in self.starts:
                statement_level = self.level
            if token.kind in CLOSING:
                is_block = at in block_openers
                self.opened.append((statement_level if is_block else self.level, is_block))
            elif token.kind in CLOSERS:
                self.opened.pop()
        return ["".join(line) for line in self.lines]

    def _block_openers(self) -> set[int]:
        pending, openers = [], set()
        for at, token in enumerate(self.tokens):
            if token.kind in CLOSING:
                pending.append(at)
            elif token.kind in CLOSERS:
                opener = pending.pop()
                openers |= {opener} if token.span.end in self.block_ends else set()
        return openers

    def _lines_skipped(self, at: int) -> int:
        before, after = self.tokens[at - 1].span.end, self.tokens[at].span.start
        return self.source.position(after).line - self.source.position(before).line

    def _is_boundary(self, token: Token) -> bool:
        return token.span.start in self.starts or token.span.end in self.block_ends

    def _breaks(self, at: int) -> bool:
        return at == 0 or self._is_boundary(self.tokens[at]) or self._lines_skipped(at) > 0

    def _new_line(self, at: int, block_openers: set[int]) -> None:
        token = self.tokens[at]
        hugs = at == 0 or token.kind in CLOSERS or self.tokens[at - 1].kind in CLOSING
        if not hugs and self._lines_skipped(at) > 1:
            self.lines.append([])
        outer, holds_statements = self.opened[-1] if self.opened else (-1, True)
        following = at
        while following < len(self.tokens) and self.tokens[following].kind == "COMMENT":
            following += 1
        continues = following < len(self.tokens) and not (
            self._is_boundary(self.tokens[following]) or following in block_openers
        )
        self.level = (
            outer if token.kind in CLOSERS else outer + 1 + (holds_statements and continues)
        )
        self.lines.append([INDENT * self.level])

    def _gap(self, at: int) -> int:
        before, token = self.tokens[at - 1], self.tokens[at]
        if token.kind == "COMMENT":
            return max(COMMENT_GAP, token.span.start - before.span.end)
        if token.kind in NO_SPACE_BEFORE or before.kind in NO_SPACE_AFTER:
            return 0
        if token.kind in {"(", "["} and before.kind == "NAME":
            return 0
        return int(
            not (self._is_sign(at - 1) or self._is_fraction(at) or self._is_fraction(at - 1))
        )

    def _kind(self, at: int, step: int) -> str:
        """The kind of the nearest token in that direction that is no comment."""
        at += step
        while 0 <= at < len(self.tokens) and self.tokens[at].kind == "COMMENT":
            at += step
        return self.tokens[at].kind if 0 <= at < len(self.tokens) else ""

    def _is_sign(self, at: int) -> bool:
        return self.tokens[at].kind in {"+", "-"} and self._kind(at, -1) not in OPERAND_ENDS

    def _is_fraction(self, at: int) -> bool:
        """`1/2`, but `X^2 / 2`."""
        if self.tokens[at].kind != "/" or {self._kind(at, -1), self._kind(at, 1)} != {"NUMBER"}:
            return False
        return not {self._kind(at - 1, -1), self._kind(at + 1, 1)} & {"^", "/"}

    def _spelling(self, token: Token) -> str:
        if token.kind == "STRING":
            return f'"{token.value}"' if '"' not in token.value else self.source[token.span]
        return self.source[token.span] if token.kind == "NAME" else token.value.rstrip()
