"""How people spell names, numbers, dates and missing cells."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice

from kdc.core.errors import InputError, unknown

LISTED_NAMES = 20  # about two lines
VOTING_CELLS = 200  # a lead of this many settles the decimal mark
MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "#N/A", "*", "?")
# Among words these may be levels, as "none" or "-" often are. Among numbers they cannot be.
MISSING_NUMBER = frozenset(
    {"-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "none", "missing", "na", "n.a.", "n/a", "nan"}
    | {"null", "#div/0!", "#value!", "#num!", "#null!"}
)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(?:[a-z]+,? )?(?:\d{{4}}-\d\d|\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|\d\d?:\d\d"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[- ]{_MONTH},?[- ]\d\d|{_MONTH}[- ]\d\d?(?:st|nd|rd|th)?,?[- ]?\d)",
    re.IGNORECASE,
)

_DECORATION = re.compile(r"^'|[$€£¥%]")
_LEDGER_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\x7f\u200b\ufeff]")  # with colour codes
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_ASCII = _FULL_WIDTH | {ord("\N{MINUS SIGN}"): ord("-"), ord("\N{EN DASH}"): ord("-")}
_NUMBERS = {
    decimal: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+|\d+)(?:[{decimal}]\d*)?"
        rf"|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    )
    for decimal, group in (".,", ",.")
}


def tidy(cell: object) -> str:
    """A cell as a name or a label.

    >>> tidy(" blood  pressure "), tidy(2.0)
    ('blood pressure', '2')
    """
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, tuple):  # the levels of a header
        return tidy(" ".join(map(tidy, cell)))
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", str(cell))).split())
    return text[1:] if text.startswith("'") and inert(text[1:]) == text else text


def folded(text: str) -> str:
    """What stays of a tidy name when people type it differently.

    >>> folded("Obs.") == folded("obs")
    True
    """
    return (text if text.isascii() else text.translate(_FULL_WIDTH)).casefold().removesuffix(".")


def inert(text: str) -> str:
    """Text for a CSV cell, which a spreadsheet then does not run as a formula. `tidy` undoes it.

    >>> inert("=SUM(A1)"), inert("-1.5"), tidy(inert("@home"))
    ("'=SUM(A1)", '-1.5', '@home')
    """
    formula = text.startswith(("=", "+", "-", "@")) and len(text) > 1 and number(text) is None
    return f"'{text}" if formula else text


def number(text: str, decimal: str = ".") -> float | None:
    """The number that a tidy cell spells, if any.

    >>> number("$1,234.50"), number("1.234,5", ","), number("1,5"), number("(3)")
    (1234.5, 1234.5, None, -3.0)
    """
    text = _DECORATION.sub("", text.translate(_ASCII)).strip()
    if negative := _LEDGER_NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    if not _NUMBERS[decimal].fullmatch(text):
        return None
    return float(re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", "."))


def is_number(text: str) -> bool:
    return any(number(tidy(text), decimal) is not None for decimal in _NUMBERS)


def decimal_mark(columns: Iterable[Sequence[str]], origin: str) -> str | None:
    """The mark that these columns of tidy cells show to be the decimal one, if they show any.

    1,234 alone is in doubt. So is 1.234 beside 987.

    >>> decimal_mark([["1,234"], ["0,5"]], "data.csv"), decimal_mark([["1.234", "7"]], "data.csv")
    (',', None)
    """
    votes, doubtful = {".": 0, ",": 0}, None
    for cells in columns:
        hundreds = any(len(cell) == 3 and cell.isdecimal() for cell in cells)
        for cell in islice((cell for cell in cells if "," in cell or "." in cell), VOTING_CELLS):
            readings = [mark for mark in votes if number(cell, mark) is not None]
            if len(readings) == 1:
                votes[readings[0]] += 1
            elif readings and ("," in cell or hundreds):
                doubtful = cell
        if abs(votes["."] - votes[","]) >= VOTING_CELLS:
            break
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if doubtful:
        raise InputError(
            f"{origin}: the mark in {doubtful!r} may set off decimals or thousands. "
            "Say which mark is the decimal one: --decimal , or --decimal ."
        )
    return None


def several(given: object) -> list[str]:
    """Tidy names, from none, one or many."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [tidy(each) for each in given]
    return [] if given is None else [tidy(given)]


def listing(names: Sequence[str]) -> str:
    """Names for a note, which must stay short however many there are."""
    rest = len(names) - LISTED_NAMES
    return ", ".join(names[:LISTED_NAMES]) + (f" and {rest:,} more" if rest > 0 else "")


class Names:
    """Finds a name as it was typed: exactly, or else whatever its letter case and spacing."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = dict.fromkeys(names)
        self._folded: dict[str, str | None] = {}
        for name in self.names:
            key = folded(name)
            self._folded[key] = None if key in self._folded else name

    def find(self, typed: object) -> str | None:
        name = tidy(typed)
        return name if name in self.names else self._folded.get(folded(name))

    def require(self, typed: object, what: str) -> str:
        if (name := self.find(typed)) is None:
            raise unknown(what, tidy(typed), self.names)
        return name
