"""Text to tokens, and names back to text."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from kdc.core.errors import InputError
from kdc.dsl.source import Span

RESERVED = frozenset({"and", "do", "else", "for", "if", "in", "match", "not", "or", "then"})
"""These are never names, unless in backquotes."""

LEADING = frozenset(
    {"assert", "diagram", "forbid", "import", "kernel", "knowledge", "latent", "let", "model"}
    | {"param", "regime", "require", "space", "tiers"}
)
CONTEXTUAL = LEADING | {"by", "scale", "shift"}
"""These are keywords only where a name would make no sense."""

SPELLINGS = {
    **dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}\N{NON-BREAKING HYPHEN}", "-"),
    **dict.fromkeys("\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}\N{DOT OPERATOR}", "*"),
    "\N{DIVISION SIGN}": "/",
    "\N{TILDE OPERATOR}": "~",
    "\N{DIVIDES}": "|",
    "\N{ELEMENT OF}": "in",
    "\N{CIRCLED TIMES}": "@",
    "\N{HORIZONTAL ELLIPSIS}": "..",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "→": "->",
    "←": "<-",
    "↔": "<->",
    **dict.fromkeys(("&", "&&", "\N{LOGICAL AND}"), "and"),
    **dict.fromkeys(("||", "\N{LOGICAL OR}"), "or"),
    **dict.fromkeys("!\N{NOT SIGN}", "not"),
    ":=": "=",
    "=>": ":",
    "-->": "->",
    "**": "^",
    "...": "..",
}
"""What word processors, papers and other languages write for our symbols."""

_WORD = r"[^\W\d²³¹](?:[^\W²³¹]|[\u0300-\u036f])*"
_TOKEN = re.compile(
    rf"""[\s\u200b\ufeff]*(?:
      (?P<word>(?!_\|\|_){_WORD})
    | (?P<NUMBER>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<symbol><->|--?>|:=|=>|&&|\|\||<-(?![0-9.(])|>>|[<>=!]=
        |\.\.\.?|\*\*|[-+*/^@~=<>|:;,()\[\]{{}}])
    | (?P<COMMENT>\#[^\r\n]*)
    | (?P<NAME>`(?:[^`\r\n]|``)+`)
    | (?P<STRING>["“”][^"“”\r\n]*["“”]|'[^'\r\n]*')
    | (?P<STRAY>_\|\|_|[^\s\u200b\ufeff])
    | \Z)""",
    re.VERBOSE,
)


@dataclass(slots=True)
class Token:
    """`kind` is NAME, NUMBER, STRING, COMMENT, STRAY, or the symbol or keyword itself."""

    kind: str
    value: str
    span: Span
    type: str = ""
    """What lark calls this kind. The parser fills it in."""


def tokenize(text: str) -> Iterator[Token]:
    """Every token, comments included. Whether a CONTEXTUAL word is a name is the parser's to say.

    >>> [token.kind for token in tokenize("`a b` ≤ 2  # small")]
    ['NAME', '<=', 'NUMBER', 'COMMENT']
    """
    for found in _TOKEN.finditer(text):
        if (kind := found.lastgroup) is None:
            return
        value, span = found[kind], Span(*found.span(kind))
        if kind == "word":
            kind = value if value in RESERVED or value in CONTEXTUAL else "NAME"
        elif kind == "NAME":
            value = value[1:-1].replace("``", "`")
        elif kind == "STRING":
            value = value[1:-1]
        elif kind == "symbol" or value in SPELLINGS:
            kind = value = SPELLINGS.get(value, value)
        yield Token(kind, unicodedata.normalize("NFC", value) if kind == "NAME" else value, span)


def quoted(name: str) -> str:
    """A name as a spec must write it.

    >>> print(quoted("dose"), quoted("blood pressure"), quoted("if"))
    dose `blood pressure` `if`
    """
    if re.fullmatch(_WORD, name) and name not in RESERVED and name not in CONTEXTUAL:
        return name
    if not name or "\n" in name or "\r" in name:
        raise InputError(f"A spec cannot hold the name {name!r}, which is not one line of text.")
    return "`" + name.replace("`", "``") + "`"
