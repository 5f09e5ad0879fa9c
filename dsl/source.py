"""The text of one file, and places in it."""

import gzip
import re
import zlib
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from kdc.core.errors import InputError
from kdc.dsl import limits

LINE_BREAK = re.compile(r"\r\n?|\n")


class Span(NamedTuple):
    """The characters from `start` up to `end`."""

    start: int
    end: int

    def to(self, last: "Span") -> "Span":
        return Span(self.start, last.end)


class Position(NamedTuple):
    """Both count from 1."""

    line: int
    column: int


@dataclass(frozen=True)
class Source:
    text: str
    path: Path | None = None

    @classmethod
    def read(cls, path: str | Path, zipped: bool = False) -> Self:
        path = Path(path)
        try:
            if path.exists() and not path.is_file() and not path.is_fifo():
                raise InputError(f"{path}: This is not a file.")
            with gzip.open(path) if zipped else path.open("rb") as file:
                content = file.read(limits.FILE_BYTES + 1)
            if len(content) > limits.FILE_BYTES:
                raise InputError(f"{path}: The file is over {limits.FILE_BYTES:,} bytes long.")
            return cls(LINE_BREAK.sub("\n", content.decode("utf-8-sig")), path)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(f"{path}: This is not a whole gzip file.") from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}:{line}: This is not UTF-8 text. Save it as UTF-8.") from None

    @property
    def name(self) -> str:
        return str(self.path or "<text>")

    @cached_property
    def lines(self) -> list[str]:
        return LINE_BREAK.split(self.text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in LINE_BREAK.finditer(self.text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return Position(line, offset - self._line_starts[line - 1] + 1)

    def offset(self, position: Position) -> int:
        return self._line_starts[min(position.line, len(self.lines)) - 1] + position.column - 1

    def __getitem__(self, span: Span) -> str:
        return self.text[span.start : span.end]
