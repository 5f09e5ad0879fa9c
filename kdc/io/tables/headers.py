"""Finding the header among the first lines of a file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median_high
from textwrap import shorten

from kdc.core.errors import InputError
from kdc.io.tables.spelling import MISSING, is_number, tidy

SUBHEADINGS = 3  # survey tools put two lines below the names, and loggers a line of units
SHOWN_LETTERS = 40

Records = dict[int, list[str]]
"""The cells of each record, by the number of its last line."""


def find_header(
    records: Records, origin: str, given: Sequence[str] | None
) -> tuple[list[str], Records, list[str]]:
    """The names of the columns, the records of data, and notes. A nameless column is named ""."""
    filled = {line: n for line, cells in records.items() if (n := sum(map(_is_filled, cells)))}
    if not filled:
        raise InputError(f"{origin} is empty.")
    first = _first_line(records, filled)
    body = {line: records[line] for line in filled if line >= first}
    names = list(map(tidy, body.pop(first) if given is None else given))
    if not body:
        return names, body, []
    notes = [left_out(line, body.pop(line)) for line in _subheadings(body)]
    width = Counter(map(len, body.values())).most_common(1)[0][0]
    if given is None:
        _refuse_numbers(names, body[min(body)], f"{origin}, line {first}")
        names = _aligned(names, list(body.values()), width)
    elif len(names) != width:
        raise InputError(f"{origin} has {width} columns, but {len(names)} names.")
    for line, cells in body.items():
        if any(map(_is_filled, cells[len(names) :])):
            raise too_long(origin, line)
    return names + [""] * (max(map(len, body.values())) - len(names)), body, notes


def left_out(line: object, cells: Iterable[object]) -> str:
    text = shorten(" ".join(map(tidy, cells)), SHOWN_LETTERS, placeholder=" ...")
    return f"Line {line} ({text!r}) is not data, and was left out."


def too_long(origin: str, line: int) -> InputError:
    return InputError(
        f"{origin}, line {line}: more cells than the header has. "
        "A cell that holds the separator needs quotes."
    )


def _is_filled(cell: str) -> bool:
    return bool(cell.strip())


def _is_value(cell: str) -> bool:
    return _is_filled(cell) and (cell.strip() in MISSING or is_number(cell))


def _first_line(records: Records, filled: dict[int, int]) -> int:
    """The line of most names above the numbers. A comment, or one set apart, loses a tie."""
    typical = median_high(filled.values())
    lines = [line for line, count in filled.items() if 2 * count > typical]
    full = [line for line in lines if filled[line] >= typical]
    numbers = next((line for line in full if any(map(_is_value, records[line]))), None)
    if numbers is None:  # a table of words
        return next(n for n in lines if filled[n] + (not _is_filled(records[n][0])) >= typical)
    width = len(records[numbers])
    above = [line for line in lines if line < numbers and len(records[line]) >= width - 1]
    headings = [line for line in above if not any(map(_is_value, records[line]))]
    return max(
        headings or above[:1],
        key=lambda line: (
            len(set(filter(_is_filled, records[line]))),
            not records[line][0].startswith("#"),
            line + 1 in filled,
        ),
        default=numbers,
    )


def _subheadings(body: Records) -> list[int]:
    """The first lines, if they put words that never recur, such as units, above numbers."""
    lines = list(body)[: SUBHEADINGS + 1]
    first = next((at for at, line in enumerate(lines) if any(map(is_number, body[line]))), 0)
    if not first:
        return []
    below = {cell for line in list(body)[first:] for cell in enumerate(map(tidy, body[line]))}
    numeric = {at for at, cell in enumerate(body[lines[first]]) if is_number(cell)}
    if len(numeric) < 2:  # one column of numbers may be labels, some of which are words
        return []
    for line in lines[:first]:
        words = {(at, c) for at, c in enumerate(map(tidy, body[line])) if c not in MISSING}
        if words & below or not any(at in numeric for at, _ in words):
            return lines[: lines.index(line)]
    return lines[:first]


def _refuse_numbers(names: list[str], row: list[str], place: str) -> None:
    """Numbers pass for names only if they count up evenly, as positions and years do."""
    above = [name for name, cell in zip(names, row, strict=False) if name and is_number(cell)]
    if not above or not all(map(_is_value, above)):
        return
    whole = [int(name) for name in above if name.isdecimal()]
    steps = {after - before for before, after in pairwise(whole)}
    if len(whole) < len(above) or len(steps) != 1 or min(steps) < 1:
        raise InputError(
            f"{place}: the table starts with numbers, not with a header. "
            "Add a line of column names, or give them with --names."
        )


def _aligned(names: list[str], rows: list[list[str]], width: int) -> list[str]:
    """NumPy starts a header with #, and R puts no name above the row names."""
    if names[0] == "#" and len(names) > width:
        return names[1:]
    names = [names[0].removeprefix("# "), *names[1:]]
    labelled = len({row[0] for row in rows}) == len(rows) and any(row[-1].strip() for row in rows)
    return ["", *names] if width == len(names) + 1 and labelled else names
