"""Queries about an effect, as people type them."""

from collections.abc import Sequence
from typing import NamedTuple

from kdc.core.errors import InputError
from kdc.dsl.syntax.tokens import CONTEXTUAL, Token, tokenize

EXAMPLE = "Write it as 'Y | do X', or name the variables with --treatment and --outcome."
_CLOSING = {"(": ")", "[": "]"}


class Roles(NamedTuple):
    outcomes: tuple[str, ...]
    treatments: tuple[str, ...]
    given: tuple[str, ...] = ()
    values: tuple[tuple[str, str], ...] = ()
    """The variables that were given a value, each with its text."""


def roles(
    query: str | None,
    outcome: str | Sequence[str] = (),
    treatment: str | Sequence[str] = (),
    given: str | Sequence[str] = (),
) -> Roles:
    """From a query or from names. As in a spec, `do` binds one item, unless brackets follow it.

    >>> roles("P(Y | do X = 1, Z)")
    Roles(outcomes=('Y',), treatments=('X',), given=('Z',), values=(('X', '1'),))
    >>> roles("E[`a b` | do(X, W)]")[:2], roles("X -> Y") == roles(None, "Y", "X")
    ((('a b',), ('X', 'W')), True)
    """
    named = [
        (each,) if isinstance(each, str) else tuple(each) for each in (outcome, treatment, given)
    ]
    if query is not None and any(named):
        raise InputError("Give either a query or --treatment and --outcome, not both.")
    found = Roles(named[0], named[1], named[2]) if query is None else _Reader(query).roles()
    if not found.treatments or not found.outcomes:
        raise InputError(f"The query needs a treatment and an outcome. {EXAMPLE}")
    return found


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.values = text, list[tuple[str, str]]()
        self.ahead: list[Token] = list(tokenize(text))[::-1]

    def roles(self) -> Roles:
        kinds = [token.kind for token in self.ahead[:-3:-1]]
        wrapped = kinds in (["NAME", "("], ["NAME", "["]) and self.take("NAME")
        closing = self.opening() if wrapped else None
        outcomes, treatments, given = self.items(), list[str](), list[str]()
        if self.take("->"):
            outcomes, treatments = self.items(), outcomes
        separator = "|"
        while self.take(separator):
            separator = ","
            if not self.take("do"):
                given.append(self.item())
            elif inner := self.opening():
                treatments += self.items()
                self.expect(inner)
            else:
                treatments.append(self.item())
        if closing:
            self.expect(closing)
        if self.ahead:
            raise self.error("the end")
        return Roles(tuple(outcomes), tuple(treatments), tuple(given), tuple(self.values))

    def items(self) -> list[str]:
        names = [self.item()]
        while self.take(","):
            names.append(self.item())
        return names

    def item(self) -> str:
        """A name, perhaps with a value. Its words may stand without backquotes."""
        name = self.words("a variable")
        if self.take("=", "=="):
            self.values.append((name, "-" * bool(self.take("-")) + self.words("a value")))
        return name

    def words(self, wanted: str) -> str:
        words = []
        while token := self.take("NAME", "NUMBER", "STRING", *CONTEXTUAL):
            words.append(token.value)
        if not words:
            raise self.error(wanted)
        return " ".join(words)

    def opening(self) -> str | None:
        token = self.take(*_CLOSING)
        return _CLOSING[token.kind] if token else None

    def take(self, *kinds: str) -> Token | None:
        return self.ahead.pop() if self.ahead and self.ahead[-1].kind in kinds else None

    def expect(self, kind: str) -> None:
        if not self.take(kind):
            raise self.error(repr(kind))

    def error(self, wanted: str) -> InputError:
        found = repr(self.ahead[-1].value) if self.ahead else "the end"
        return InputError(f"In the query {self.text!r}: expected {wanted}, not {found}. {EXAMPLE}")
