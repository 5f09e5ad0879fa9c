"""Feeds tokens to the LALR parser, and after an error resumes at the next statement."""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, UnexpectedToken

from kdc.dsl import limits
from kdc.dsl.diagnostics import Diagnostic, Mistake, SpecError
from kdc.dsl.source import Source, Span
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.builder import Builder, Statements
from kdc.dsl.syntax.errors import CLOSING, END, Failure, too_deep
from kdc.dsl.syntax.tokens import CONTEXTUAL, LEADING, Token, tokenize

FOLLOWS_A_NAME = frozenset({":", "~", "=", "<-", "->", "<->", ",", "by"})
STACK_DEPTH = 10 * limits.NESTING  # no level of nesting takes ten places on the parser's stack


@dataclass
class Parsed:
    """The statements that could be read, and what was wrong with the others."""

    source: Source
    tokens: list[Token]
    statements: list[tree.Statement] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)
    damaged_names: set[str] = field(default_factory=set)
    """The names in statements that were skipped. Any of them may have been declared there."""


def parse_source(source: Source) -> Parsed:
    return _Parser(source, list(tokenize(source.text))).run()


def parse_expression(source: Source) -> tree.Node:
    """One expression, such as may follow `assert`."""
    parsed = _Parser(source, [Token("assert", "", Span(0, 0)), *tokenize(source.text)]).run()
    match parsed.errors, parsed.statements:
        case [], [tree.Assertion(_, expression)]:
            return expression
        case [], [*_, extra]:
            raise SpecError([Mistake("syntax", extra.span, "Give one expression.").within(source)])
    raise SpecError(parsed.errors)


@cache
def grammar() -> Lark:
    text = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(
        text,
        parser="lalr",
        lexer="basic",
        start="statements",
        keep_all_tokens=True,
        transformer=Builder(),
    )


def _variable_head(tokens: list[Token]) -> tree.Variable | None:
    """What a damaged `X: Real ~ ...` still declares, so that its uses can be checked."""
    latent = tokens[0].kind == "latent"
    match [(token.kind, tree.Name(token.span, token.value)) for token in tokens[latent:]]:
        case [("NAME", name), (":", _), ("NAME", space), ("~" | "=", _), *_]:
            return tree.Variable(tokens[0].span.to(space.span), [name], space, None, latent)
    return None


class _Parser:
    def __init__(self, source: Source, tokens: list[Token]) -> None:
        self.source = source
        self.parsed = Parsed(source, tokens)
        self.tokens = [token for token in self.parsed.tokens if token.kind != "COMMENT"]
        end = self.tokens[-1].span.end if self.tokens else 0
        self.tokens.append(Token(END, "", Span(end, end)))
        self.terminals = {each.pattern.value: each.name for each in grammar().terminals}
        self.lark: Any = grammar().parse_interactive()
        self.stack: list[Any] = self.lark.parser_state.value_stack

    def run(self) -> Parsed:
        index = 0
        while len(self.parsed.errors) < limits.ERRORS:
            token = self.tokens[index]
            if token.kind in CONTEXTUAL and not self._is_keyword(index):
                token.kind = "NAME"
            try:
                statements = self._feed(token)
            except UnexpectedToken:
                if token.kind == END and self.parsed.errors:
                    break  # most likely the echo of an earlier error
                self._report(index)
                if token.kind == END:
                    break
                index = self._recover(index)
                continue
            if token.kind == END:
                self.parsed.statements = statements
                break
            if len(self.stack) > STACK_DEPTH:
                self.parsed.errors.append(too_deep(token.span).within(self.source))
                break
            index += 1
        return self.parsed

    def _feed(self, token: Token) -> Any:
        token.type = self.terminals.get(token.kind, token.kind)
        return self.lark.feed_token(token)

    def _is_keyword(self, index: int) -> bool:
        word, following = self.tokens[index].kind, self.tokens[index + 1].kind
        if self.terminals[word] in self.lark.choices():
            if word in {"shift", "scale"}:  # an argument may be either
                return following == "NAME" or following in CONTEXTUAL
            return following not in FOLLOWS_A_NAME
        return word in LEADING and following == "NAME" and self._opens_line(index)

    def _unfinished(self) -> int:
        """Where on the stack the statement that is being read begins."""
        places = (at for at, value in enumerate(self.stack, 1) if isinstance(value, Statements))
        return max(places, default=0)

    def _statement_start(self, index: int) -> int:
        """The first token of the statement that is being read."""
        for value in self.stack[self._unfinished() :][:1]:
            return self._index_at((value[0] if isinstance(value, list) else value).span.start)
        return index

    def _report(self, index: int) -> None:
        kinds = {name: kind for kind, name in self.terminals.items()}
        expected = {kinds.get(name, name) for name in self.lark.accepts()}
        pending = [value for value in self.stack if isinstance(value, Token)]
        brackets = [token for token in pending if token.kind in {*CLOSING, *CLOSING.values()}]
        unclosed: list[Token] = []
        for bracket in brackets:
            unclosed = [*unclosed, bracket] if bracket.kind in CLOSING else unclosed[:-1]
        first = self._statement_start(index)
        failure = Failure(
            self.source,
            self.tokens[first:index],
            self.tokens[index],
            expected,
            unclosed[-1] if unclosed else None,
            self._before(first),
        )
        mistake = failure.explain()
        self.parsed.errors.append(mistake.within(self.source))

    def _before(self, first: int) -> list[Token]:
        start = first
        while not self._opens_line(start) and self.tokens[start - 1].kind not in {";", "{"}:
            start -= 1
        return self.tokens[start:first]

    def _recover(self, index: int) -> int:
        """Drop the damaged statement, and find the next one by its indentation."""
        if self._opens_line(index):
            with suppress(UnexpectedToken):
                self._feed(Token(";", ";", self.tokens[index].span))
                self._drop_unfinished()
        first = self._statement_start(index)
        while not self._opens_line(first):
            first -= 1
        self._drop_unfinished()
        start = self.tokens[first].span.start
        while self.stack and self.stack[-1] and self.stack[-1][-1].span.end > start:
            first = min(first, self._index_at(self.stack[-1].pop().span.start))
        resume, indent = max(index, first + 1), self._column(first)
        while not self._resumes(resume, indent):
            resume += 1
        self.parsed.damaged_names.update(token.value for token in self.tokens[first:resume])
        if self.stack and (head := _variable_head(self.tokens[first : first + 5])):
            self.stack[-1].append(head)
        return resume

    def _drop_unfinished(self) -> None:
        keep = self._unfinished()
        del self.stack[keep:], self.lark.parser_state.state_stack[keep + 1 :]

    def _index_at(self, offset: int) -> int:
        return bisect_left(self.tokens, offset, key=lambda token: token.span.start)

    def _resumes(self, index: int, indent: int) -> bool:
        kind = self.tokens[index].kind
        if kind == END or not self._opens_line(index):
            return kind == END
        if kind == "}":
            return self._column(index) < indent
        return self._column(index) <= indent and kind not in {"then", "else", ")", "]"}

    def _opens_line(self, index: int) -> bool:
        if index == 0:
            return True
        before, after = (
            self.source.position(self.tokens[at].span.start) for at in (index - 1, index)
        )
        return before.line < after.line

    def _column(self, index: int) -> int:
        return self.source.position(self.tokens[index].span.start).column
