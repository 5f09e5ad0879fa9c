"""Text files and workbooks: finding the table among titles, blank rows and footnotes."""

import bz2
import csv
import gzip
import lzma
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from kdc.core.arrays import Bools, Ints
from kdc.core.errors import InputError
from kdc.io.tables import limits
from kdc.io.tables.headers import Records, find_header, left_out, too_long
from kdc.io.tables.options import DataOptions
from kdc.io.tables.spelling import LISTED_NAMES, MISSING, Names, decimal_mark, is_number, tidy

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SEPARATORS = ("\t", ";", ",", "|", " ")  # a tie goes to the earlier: "1,5;2,5" has semicolons
SAMPLE_LINES = 200  # enough to get past any title and to show the decimal mark
SAMPLE_CHARACTERS = 4_000_000  # holds a few lines of the widest table that is read
SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|mean|average|median|min|max|sd|std|sem):?")


@dataclass(frozen=True)
class Sheet:
    """A table of cells, indexed by the line numbers of its file. A nameless column is named ""."""

    frame: pd.DataFrame
    decimal: str | None = None
    notes: tuple[str, ...] = ()


def read_text(path: Path, options: DataOptions, missing: Sequence[str] = MISSING) -> Sheet:
    encoding = options.get("encoding") or "utf-8-sig"
    opener = OPENERS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding=encoding, newline="") as text:
            return _parse(text, path, options, missing)
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding.removesuffix('-sig').upper()} text. Name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16, or save it as UTF-8."
        ) from None
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}.") from None
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error, csv.Error) as error:
        raise InputError(f"{path} is damaged, or is not a table: {error}.") from None


def _parse(text: IO[str], path: Path, options: DataOptions, missing: Sequence[str]) -> Sheet:
    if not text.seekable():
        raise InputError(f"{path} can be read only once. Save the table in a file first.")
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text.read(SAMPLE_CHARACTERS))
    lines = lines[:SAMPLE_LINES]
    if any("\0" in line for line in lines):
        raise UnicodeError
    separator = options.get("separator") or max(SEPARATORS, key=lambda each: _fit(lines, each))
    if len(separator) != 1 or separator in "\r\n" or options.get("decimal") not in (None, ".", ","):
        raise InputError("The separator must be one character, and the decimal mark . or ,")
    records = _records(lines, separator)
    names, body, notes = find_header(records, str(path), options.get("names"))
    if not body:
        return Sheet(pd.DataFrame(columns=names))
    whole = options.get("columns") is None and options.get("drop") is None
    if whole and len(names) > limits.MAX_VARIABLES + 1:  # one column may hold the regimes
        limits.check_variables(str(path), len(names))
    start = max((line for line in records if line < min(body)), default=0)
    if (size := path.stat().st_size) > SAMPLE_CHARACTERS:
        limits.check_cells(str(path), size * len(lines) // sum(map(len, lines)), len(names))
    decimal = options.get("decimal") or _decimal(body, str(path))
    text.seek(0)
    for _ in range(start):
        text.readline()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame = pd.read_csv(
                text,
                sep=r"\s+" if separator == " " else separator,
                names=range(len(names)),
                index_col=False,
                decimal=decimal or ".",
                na_values=missing,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                nrows=limits.MAX_CELLS // len(names) + 1,
            )
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise _ragged(path, str(error), start) from None
    limits.check_cells(str(path), *frame.shape)
    frame.index += start + 1
    return _trim(Sheet(frame, decimal, (*notes,)), names)


def read_workbook(path: Path, options: DataOptions, missing: Sequence[str] = MISSING) -> Sheet:
    try:
        limits.check_workbook(path)
        with pd.ExcelFile(path, engine="openpyxl") as book:
            titles = book.sheet_names
            if chosen := options.get("sheet"):
                titles = [Names(titles).require(chosen, "sheet")]
            elif len(titles) > 1:
                titles = [each for each in titles if _is_table(book, each)] or titles[:1]
            if len(titles) > 1:
                raise InputError(f"{path} has the sheets {', '.join(titles)}. Pick one: --sheet.")
            cells = book.parse(titles[0], header=None, dtype=object, na_filter=False)
    except (BadZipFile, KeyError, ParseError, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is not an Excel workbook: {error}.") from None
    cells.index += 1
    sample = cells.head(SAMPLE_LINES)
    records = {line: list(map(tidy, row)) for line, *row in sample.itertuples()}
    names, body, notes = find_header(records, str(path), options.get("names"))
    if not body:
        return Sheet(pd.DataFrame(columns=names))
    typed = {line: [c if isinstance(c, str) else "" for c in sample.loc[line]] for line in body}
    frame = cells.loc[min(body) :]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        frame = frame.mask(frame.isin(missing)).infer_objects()
    decimal = options.get("decimal") or _decimal(typed, str(path))
    return _trim(Sheet(frame, decimal, (*notes,)), names)


def _is_table(book: pd.ExcelFile, title: str) -> bool:
    """A cover sheet or an empty one is not."""
    return bool(min(book.parse(title, header=None, nrows=SAMPLE_LINES).shape) > 1)


def _records(lines: list[str], separator: str) -> Records:
    stripped = (line.strip() if separator == " " else line for line in lines)
    reader = csv.reader(stripped, delimiter=separator, skipinitialspace=True)
    records = {}
    for record in reader:
        records[reader.line_num] = record
    return records


def _fit(lines: list[str], separator: str) -> int:
    """How many lines the separator splits into the same number of cells."""
    if not any(separator in line for line in lines):
        return 0
    try:
        widths = Counter(map(len, _records(lines, separator).values()))
    except csv.Error:  # one cell swallowed a long line
        return 0
    return max((count for width, count in widths.items() if width > 1), default=0)


def _decimal(body: Records, origin: str) -> str | None:
    columns = zip_longest(*body.values(), fillvalue="")
    return decimal_mark((list(map(tidy, cells)) for cells in columns), origin)


def _ragged(path: Path, message: str, start: int) -> InputError:
    if found := re.search(r"fields in line (\d+)", message):
        return too_long(str(path), start + int(found[1]))
    if found := re.search(r"inside string starting at row (\d+)", message):
        return InputError(f"{path}, line {start + int(found[1]) + 1}: a quote is never closed.")
    return InputError(f"{path}: {message.strip()}")


def _trim(sheet: Sheet, names: list[str]) -> Sheet:
    """Named, and without empty rows, empty nameless columns, and the rows that are not data."""
    frame, present = sheet.frame, sheet.frame.notna().to_numpy()
    frame.columns = names
    used, rows = present.any(axis=0) | [bool(name) for name in names], present.any(axis=1)
    extra = _insertions(frame, present)
    rows[extra] = False
    extra += _footer(frame, present, rows.nonzero()[0])
    rows[extra] = False
    notes = [left_out(frame.index[at], frame.iloc[at].dropna()) for at in extra[:LISTED_NAMES]]
    notes += [f"So were {len(extra) - len(notes):,} more lines."] * (len(extra) > len(notes))
    frame = frame if rows.all() and used.all() else frame.loc[rows, used]
    return Sheet(frame, sheet.decimal, (*sheet.notes, *notes))


def _insertions(frame: pd.DataFrame, present: Bools) -> list[int]:
    """Comments, and the header again where files were joined."""
    names, first = list(frame.columns), frame.iloc[:, 0]
    if first.dtype.kind != "O" or len(names) < 2:
        return []
    alone = np.flatnonzero(present[:, 0] & ~present[:, 1:].any(axis=1))
    comments = [at for at in alone if str(first.iloc[at]).startswith("#")]
    again = np.flatnonzero(frame.iloc[:, -1].isin(names[-1:]) if names[-1] else first.isin(names))
    headers = [at for at in again if list(map(tidy, frame.iloc[at].fillna(""))) == names]
    return sorted(map(int, comments + headers))


def _footer(frame: pd.DataFrame, present: Bools, rows: Ints) -> list[int]:
    """Totals and footnotes, from the bottom up."""
    found = []
    for row in reversed(rows[1:]):
        first, *rest = frame.iloc[row, present[row]]
        words = tidy(first) if isinstance(first, str) and not is_number(first) else ""
        total = SUMMARY.fullmatch(words) and rest and all(is_number(str(cell)) for cell in rest)
        footnote = not rest and (words.startswith("```") or (" " in words and frame.shape[1] > 2))
        if not (total or footnote) or frame.iloc[:row].isin([first]).any(axis=None):
            break
        found.append(row)
    return found
