"""The options of every command that reads data."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from kdc.core.errors import InputError
from kdc.io.tables.options import DataOptions

__all__ = ["DataOptions", "DataPath", "listed", "reads_data"]

DataPath = Annotated[
    Path,
    typer.Argument(
        metavar="DATA", help="CSV, TSV, Parquet, Excel, .h5ad, or a folder with a file a regime."
    ),
]


def _option(kind: Any, metavar: str, text: str, *flags: str) -> Any:
    return Annotated[kind | None, typer.Option(*flags, metavar=metavar, help=text)]


LEADING = 3  # the options about regimes head a command's help, and the others close it
OPTIONS = {
    "targets": _option(Path, "FILE", "A table with the header regime,target."),
    "regime": _option(str, "COLUMN", "The column of regime labels. [default: regime]"),
    "control": _option(str, "LABEL", "The observational regime. [default: obs, control]"),
    "columns": _option(list[str], "A,B", "Read only these variables."),
    "drop": _option(list[str], "A,B", "Leave these columns out."),
    "types": _option(
        list[str], "A=KIND", "real, count, binary, ordinal, categorical, or low<mid<high.", "--type"
    ),
    "missing": _option(list[str], "MARK", "A further mark for a missing cell."),
    "rename": _option(list[str], "OLD=NEW", "Rename columns."),
    "names": _option(list[str], "A,B", "The column names of a file without a header."),
    "separator": _option(str, "CHARACTER", "What separates cells, if it is not found."),
    "decimal": _option(str, "MARK", "The decimal mark, if it is not found."),
    "encoding": _option(str, "NAME", "The encoding of text files. [default: utf-8]"),
    "sheet": _option(str, "NAME", "The sheet of a workbook, or the layer of an AnnData file."),
}


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options. It gets their values in its parameter `reading`."""

    @wraps(command)
    def with_options(**given: Any) -> None:
        reading = {name: given.pop(name) for name in OPTIONS}
        for name in ("columns", "drop", "names"):
            reading[name] = listed(reading[name]) or None
        for name in ("types", "rename"):
            reading[name] = dict(map(_assignment, listed(reading[name])))
        if reading["separator"] in ("tab", r"\t"):
            reading["separator"] = "\t"
        command(**given, reading=reading)

    own = [each for each in signature(command).parameters.values() if each.name != "reading"]
    own = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in own]
    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in OPTIONS.items()
    ]
    every = [*shared[:LEADING], *own, *shared[LEADING:]]
    vars(with_options)["__signature__"] = signature(command).replace(parameters=every)
    with_options.__annotations__ = {each.name: each.annotation for each in every}
    return with_options


def listed(repeats: list[str] | None) -> list[str]:
    """The items of an option that may be repeated, or hold a list. Quotes protect commas.

    >>> listed(['a, b', '"weight, kg"'])
    ['a', 'b', 'weight, kg']
    """
    import csv

    return [item for row in csv.reader(repeats or (), skipinitialspace=True) for item in row]


def _assignment(item: str) -> tuple[str, str]:
    name, _, value = item.rpartition("=")
    if not (name and value):
        raise InputError(f"Expected COLUMN=VALUE, not {item!r}.")
    return name, value
