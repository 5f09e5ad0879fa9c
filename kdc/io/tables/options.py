"""How to read a table. Every function that takes data takes these keywords."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypedDict

from kdc.io.files import PathLike

Data = Any
"""A path, a pandas, polars or Arrow frame, AnnData, an array, or frames by regime label."""

Targets = Mapping[str, Sequence[str] | str | None] | PathLike


class DataOptions(TypedDict, total=False):
    targets: Targets | None
    """The targets of each regime, or a file with the header `regime,target`."""
    regime: str | Collection[Any] | None
    """The column of regime labels, or a label for each row."""
    control: str | None
    """The label of the observational regime."""
    context: str | Collection[Any] | None
    """A column of domains, times or dates, kept whatever it looks like; or a value for each row."""
    columns: Sequence[str] | None
    """The only variables to read."""
    drop: Sequence[str] | None
    """Columns to leave out."""
    types: Mapping[str, str | Sequence[str]] | None
    """For a column, the name of a `Kind`, or its levels from lowest to highest."""
    missing: Sequence[str | float] | None
    """Further marks for a missing cell."""
    rename: Mapping[str, str] | None
    """New names for columns. The other options use the new names."""
    names: Sequence[str] | None
    """The column names of an array, or of a file without a header."""
    separator: str | None
    """What separates the cells of a text file, if it is not found."""
    decimal: str | None
    """The decimal mark, if it is not found."""
    encoding: str | None
    """Of text files; by default UTF-8."""
    sheet: str | None
    """The sheet of a workbook, or the layer of an AnnData."""
