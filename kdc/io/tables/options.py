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
    types: Mapping[str, str | Sequence[str]] | None
    """For a column, the name of a `Kind`, or its levels from lowest to highest."""
    missing: Sequence[str | float] | None
    """Further marks for a missing cell."""
    rename: Mapping[str, str] | None
    """New names for columns. The other options use the new names."""
    names: Sequence[str] | None
    """The column names of an array, or of a file without a header."""
    separator: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None
    """The sheet of a workbook, or the layer of an AnnData."""
