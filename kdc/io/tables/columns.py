"""The cells of a column as numbers, with its kind and levels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from warnings import catch_warnings

import numpy as np
import pandas as pd

from kdc.core.arrays import Floats, Ints
from kdc.core.errors import InputError, unknown
from kdc.core.table import Column, Kind
from kdc.io.tables import kinds
from kdc.io.tables.kinds import MAX_GRADES, MAX_LEVELS, NotAVariable
from kdc.io.tables.sources import STACKED
from kdc.io.tables.spelling import (
    DATE,
    MISSING,
    MISSING_NUMBER,
    Names,
    decimal_mark,
    folded,
    is_number,
    number,
    tidy,
)

STRAY_SHARE = 0.02  # among numbers, a word rarer than this is a slip and not a level
GLANCE = 32  # cells that are enough to show that most real columns are real
HUGE = 1e150  # its square is about the largest float
SHORT_CODE = 2  # in codes such as AA, Aa and aa, the letter case carries meaning

Coded = tuple[Column, Floats]


@dataclass(frozen=True)
class Coder:
    """Codes the columns of one source."""

    origin: str
    row_word: str
    decimal: str | None
    """None leaves it to each column to show its decimal mark."""
    missing: frozenset[str]
    """The user's marks, beside the usual ones."""
    header: Names

    def code(
        self, name: str, cells: pd.Series, declared: str | Sequence[str] | None, context: bool
    ) -> Coded:
        """A declared or context column is kept, even if it looks like ids or dates."""
        kind, order = _declaration(declared)
        forced = context or kind is not None
        if cells.dtype.kind in "Mm":
            return _times(name, cells, forced)
        if cells.dtype.kind == "c":
            raise InputError(f"{self.origin}: column {name!r} holds complex numbers.")
        if cells.dtype.kind in "fiu" and not order:
            return self._numbers(name, cells, _floats(cells), kind, forced)
        if not order and kind is not Kind.CATEGORICAL and (plain := self._plain(cells)) is not None:
            return self._numbers(name, cells, plain, kind, forced)
        codes, labels = self.labels(name, cells)
        if order:
            return self._ordered(name, cells, codes, labels, order)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            if cells.dtype.ordered and kind in (None, Kind.ORDINAL):
                graded = [tidy(level) for level in cells.dtype.categories]
                return self._ordered(name, cells, codes, labels, graded)
            if kind is None and len(labels) <= MAX_LEVELS:
                kind = Kind.CATEGORICAL
        if kind in (None, Kind.REAL, Kind.COUNT, Kind.ORDINAL):
            if labels and 2 * sum(bool(DATE.match(label)) for label in labels) > len(labels):
                return _times(name, self._dates(name, cells) if forced else cells, forced)
            values = self._spelled(name, cells, codes, labels, kind in (Kind.REAL, Kind.COUNT))
            if values is not None:
                return self._numbers(name, cells, values, kind, forced)
        return self._words(name, codes, labels, kind, forced)

    def labels(self, name: str, cells: pd.Series) -> tuple[Ints, list[str]]:
        """The distinct labels, and each cell's position among them: -1 if it is missing."""
        try:
            codes, distinct = pd.factorize(cells.values)
        except (TypeError, NotImplementedError):
            raise InputError(f"{self.origin}: column {name!r} holds lists or records.") from None
        spellings = [tidy(label) for label in distinct]
        positions: dict[str, int] = {}
        labels: list[str] = []
        merged = np.full(len(spellings) + 1, -1)
        counts = np.bincount(codes + 1, minlength=len(merged))[1:].tolist()
        for at in sorted(range(len(spellings)), key=lambda at: (-counts[at], spellings[at])):
            label = spellings[at]
            if label not in MISSING and label not in self.missing:
                cased = len(label) <= SHORT_CODE or label in self.header.names
                merged[at] = positions.setdefault(label if cased else folded(label), len(labels))
                labels += [label] * (len(positions) - len(labels))
        return merged[codes], labels

    def place(self, name: str, cells: pd.Series, row: int | np.integer) -> str:
        """In a stack of tables, the index holds the table's label and the row within it."""
        at = cells.index[row]
        where = f"{at[1]} of {at[0]!r}" if cells.index.names == STACKED else at
        return f"{self.origin}, {self.row_word} {where}, column {name!r}"

    def _plain(self, cells: pd.Series) -> Floats | None:
        """A short cut for text that holds only bare numbers and marks for missing cells."""
        if cells.dtype != object or not any(is_number(str(c)) for c in cells.values[:GLANCE]):
            return None
        swap = {ord(","): ".", ord("."): ","} if self.decimal == "," else None
        text = [c.translate(swap) if isinstance(c, str) else c for c in cells] if swap else cells
        values = np.asarray(pd.to_numeric(text, errors="coerce"), np.float64)
        rest = set(map(tidy, cells[np.isnan(values)].dropna())) - self.missing - set(MISSING)
        return values if {label.casefold() for label in rest} <= MISSING_NUMBER else None

    def _spelled(
        self, name: str, cells: pd.Series, codes: Ints, labels: list[str], declared: bool
    ) -> Floats | None:
        """The numbers that a column of text spells, or None if it is a column of words."""
        parsed = {at for at, label in enumerate(labels) if label.casefold() in MISSING_NUMBER}
        numbers = np.full(len(labels) + 1, np.nan)
        decimal = self.decimal or decimal_mark([labels], f"{self.origin}, column {name!r}") or "."
        for at, label in enumerate(labels):
            if (value := number(label, decimal)) is not None:
                numbers[at] = value
                parsed.add(at)
        values: Floats = numbers[codes]
        if decimal != "." and cells.dtype == object:  # a workbook's own numbers have points
            native = np.array([isinstance(cell, float) for cell in cells]) & (codes >= 0)
            values[native] = cells.to_numpy()[native]
        stray = np.isnan(values) & (codes >= 0) & ~np.isin(codes, list(parsed))
        numeric = np.count_nonzero(~np.isnan(values))
        if not stray.any():
            return values if numeric or declared else None
        measured = np.count_nonzero(~np.isnan(numbers)) > MAX_GRADES and 3 * numeric > stray.sum()
        if declared or measured or stray.sum() < STRAY_SHARE * numeric:
            word = labels[codes[stray.argmax()]]
            raise InputError(
                f"{self.place(name, cells, stray.argmax())}: {word!r} stands among numbers. "
                f"Correct it, count it as missing with --missing {word!r}, or --drop the column."
            )
        return None

    def _numbers(
        self, name: str, cells: pd.Series, values: Floats, kind: Kind | None, forced: bool
    ) -> Coded:
        if marks := [value for mark in self.missing if (value := number(mark)) is not None]:
            values = np.where(np.isin(values, marks), np.nan, values)
        self._check_extremes(name, cells, values, kind is None)
        glance = set(values[:GLANCE].tolist())
        fractions = [value for value in glance if value % 1 > 0]
        if kind is Kind.REAL or (kind is None and len(fractions) > 2):
            return Column(name), values
        present = ~np.isnan(values)
        distinct, counts = np.unique(values[present], return_counts=True)
        if kind is Kind.COUNT and (odd := present & ((values < 0) | (values % 1 > 0))).any():
            place = self.place(name, cells, odd.argmax())
            raise InputError(f"{place}: {values[odd.argmax()]:g} is not a count.")
        if not forced:
            kinds.refuse_numbering(name, values, distinct, counts)
        kind = kind or kinds.numeric_kind(distinct, counts)
        if kind in (Kind.REAL, Kind.COUNT):
            return Column(name, kind), values
        levels = [tidy(value) for value in distinct.tolist()]
        codes = np.where(present, np.searchsorted(distinct, values), -1)
        return self._levelled(name, kind, codes, levels, levels)

    def _check_extremes(self, name: str, cells: pd.Series, values: Floats, guessed: bool) -> None:
        for extreme in (float(np.fmin.reduce(values)), float(np.fmax.reduce(values))):
            if abs(extreme) > HUGE:
                cause = "the value is infinite. Correct it, or leave the cell empty."
            elif guessed and kinds.is_missing_code(extreme, values):
                cause = (
                    f"{tidy(extreme)} lies far from all other values, like a mark for a missing "
                    f"cell. Say --missing={tidy(extreme)}, or keep it with --type '{name}=real'."
                )
            else:
                continue
            raise InputError(f"{self.place(name, cells, (values == extreme).argmax())}: {cause}")

    def _words(
        self, name: str, codes: Ints, labels: list[str], kind: Kind | None, forced: bool
    ) -> Coded:
        rows = int(np.count_nonzero(codes >= 0))
        if not forced and len(labels) > max(2, min(MAX_LEVELS, rows // 2)):
            raise NotAVariable(
                f"{len(labels):,} labels such as {labels[0][:30]!r} look like ids or free text"
            )
        if graded := kinds.graded(labels):
            return self._levelled(name, kind or Kind.ORDINAL, codes, labels, graded)
        if kind is Kind.ORDINAL and len(labels) > 2:
            example = "<".join(sorted(labels)[:MAX_GRADES])
            raise InputError(f"Give the order of the levels, as in --type '{name}={example}'.")
        if answers := kinds.answers(labels):
            return Column(name, Kind.BINARY, answers[1]), np.append(answers[0], np.nan)[codes]
        return self._levelled(name, kind or Kind.CATEGORICAL, codes, labels, sorted(labels))

    def _ordered(
        self, name: str, cells: pd.Series, codes: Ints, labels: list[str], order: Sequence[str]
    ) -> Coded:
        rank = {level.casefold(): at for at, level in enumerate(order)}
        for at, label in enumerate(labels):
            if label.casefold() not in rank:
                place = self.place(name, cells, (codes == at).argmax())
                raise InputError(f"{place}: {unknown('level', label, order)}")
        levels = sorted(labels, key=lambda label: rank[label.casefold()])
        return self._levelled(name, Kind.ORDINAL, codes, labels, levels)

    def _levelled(
        self, name: str, kind: Kind, codes: Ints, labels: list[str], levels: list[str]
    ) -> Coded:
        if kind is Kind.BINARY and len(levels) > 2:
            raise InputError(f"{self.origin}: {name!r} has {len(levels)} values, so is not binary.")
        position = {level: at for at, level in enumerate(levels)}
        values = np.array([*(position[label] for label in labels), np.nan])[codes]
        return Column(name, Kind.BINARY if len(levels) <= 2 else kind, tuple(levels)), values

    def _dates(self, name: str, cells: pd.Series) -> pd.Series:
        """Day first or month first, whichever reads every cell; both must then agree."""
        text = cells.where(cells.isna(), cells.astype(str).str.strip())
        text = text.mask(text.isin([*MISSING, *self.missing]))
        sample = text.dropna().iloc[0]
        formats = ["ISO8601"] if re.match(r"\d{4}", sample) else _date_formats(sample)
        readings = [pd.to_datetime(text, format=f, errors="coerce", utc=True) for f in formats]
        unread = [reading.isna() & text.notna() for reading in readings]
        complete = [each for each, gaps in zip(readings, unread, strict=True) if not gaps.any()]
        if complete and complete[0].equals(complete[-1]):
            return complete[0]
        doubt = (complete[0] != complete[-1]) if complete else min(unread, key=sum)
        row = doubt.to_numpy().argmax()
        cause = "may have its day or its month first" if complete else "is not a date like the rest"
        raise InputError(
            f"{self.place(name, cells, row)}: {text.iloc[row]!r} {cause}. "
            "Write dates as 2024-01-31."
        )


def _date_formats(sample: str) -> list[str]:
    with catch_warnings(action="ignore"):
        guesses = [pd.tseries.api.guess_datetime_format(sample, dayfirst=d) for d in (False, True)]
    return [guess or "mixed" for guess in guesses]


def _declaration(declared: str | Sequence[str] | None) -> tuple[Kind | None, list[str]]:
    if declared is None:
        return None, []
    if not isinstance(declared, Iterable) or (isinstance(declared, str) and "<" not in declared):
        return Kind(Names(list(map(str, Kind))).require(declared, "column type")), []
    levels = declared.split("<") if isinstance(declared, str) else declared
    return Kind.ORDINAL, [tidy(level) for level in levels]


def _floats(cells: pd.Series) -> Floats:
    plain = isinstance(cells.dtype, np.dtype)
    return np.asarray(cells.values if plain else cells.to_numpy(float, na_value=np.nan), np.float64)


def _times(name: str, cells: pd.Series, forced: bool) -> Coded:
    """Days: the length of a duration, or the time since the first date."""
    if cells.dtype.kind != "m":
        if not forced:
            raise NotAVariable("it holds dates or times")
        cells = cells - cells.min()
    return Column(name), _floats(cells / pd.Timedelta(days=1))
