"""Every kind of data behind one face: names, a number of rows, and columns on request."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kdc.core.errors import InputError
from kdc.io.tables import limits
from kdc.io.tables.options import Data, DataOptions
from kdc.io.tables.sheets import OPENERS, Sheet, read_text, read_workbook
from kdc.io.tables.spelling import Names, tidy

REGIME = "regime"
TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat")
WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
PARQUET_PARTS = ("part[-.]*.parquet", "*=*/*.parquet")  # one table, as Spark and Dask write it
FOREIGN = re.compile(
    r"\.(xls|ods|zip|json|rds|rda|rdata|sav|dta|sas7bdat|mat|h5|npz|pkl|feather|pdf|docx|kdc)"
)
PANDAS_INDEX = re.compile(r"__(index_level_\d+|null_dask_index)__")
STACKED = ["table", "row of the table"]
BATCH_CELLS = 8_000_000  # 64 MB of a columnar file in memory at a time


@dataclass(frozen=True)
class Source:
    origin: str
    """What messages call it."""
    names: Sequence[str]
    rows: int
    read: Callable[[Sequence[int]], Iterator[pd.DataFrame]]
    """Batches of the columns at these positions, which ascend. Their index numbers the rows."""
    row_word: str = "row"
    decimal: str | None = None
    notes: tuple[str, ...] = ()
    annotations: frozenset[str] = frozenset()
    """Columns that are no variables unless asked for."""
    targets: Path | None = None
    """A targets file that lies with the data."""


def open_source(data: Data, options: DataOptions) -> Source:
    if isinstance(data, pd.DataFrame):
        return _frame(data, "The table", options)
    if isinstance(data, str | PathLike):
        return _file(Path(data).expanduser(), options)
    if hasattr(data, "var_names"):
        return _anndata(data, "The table", options)
    if hasattr(data, "collect_schema"):  # a polars frame, which may be lazy
        data = data.lazy().collect()
    if hasattr(data, "to_pandas"):
        return _frame(data.to_pandas(), "The table", options)
    if isinstance(data, Mapping):
        if data and all(np.ndim(part) == 1 for part in data.values()):
            if len({len(column) for column in data.values()}) > 1:
                raise InputError("The columns differ in length.")
            return _frame(pd.DataFrame(data), "The table", options)
        parts = {tidy(label): open_source(part, options) for label, part in data.items()}
        return _stack(parts, "The table", options)
    return _frame(_array(data, options), "The array", options)


def with_column(source: Source, name: str, values: Collection[Any]) -> Source:
    """The source with a last column that was given apart from it."""
    if len(values) != source.rows:
        raise InputError(
            f"{source.origin} has {source.rows:,} rows, but {name} has {len(values):,}."
        )
    names, last = _distinct([*source.names, name], source.origin), len(source.names)

    def read(positions: Sequence[int]) -> Iterator[pd.DataFrame]:
        yield from source.read([at for at in positions if at < last])
        if last in positions:
            yield pd.DataFrame(values).reset_index(drop=True)

    return replace(source, names=names, read=read)


def _regime_column(options: DataOptions) -> str:
    return regime if isinstance(regime := options.get("regime"), str) else REGIME


def _file(path: Path, options: DataOptions) -> Source:
    if not path.exists():
        raise InputError(f"{path}: no such file.")
    suffix = path.suffix.lower()
    if suffix in PARQUET or any(next(path.glob(parts), None) for parts in PARQUET_PARTS):
        return _parquet(path)
    if path.is_dir():
        return _folder(path, options)
    if suffix == ".h5ad":
        return _anndata(_open_h5ad(path), str(path), options)
    if suffix == ".npy":
        try:
            return _frame(_array(np.load(path, mmap_mode="r"), options), str(path), options)
        except (ValueError, EOFError) as error:
            raise InputError(f"{path}: {error}") from None
    if FOREIGN.fullmatch(suffix):
        raise InputError(f"{path}: {suffix} files are not read. Save it as CSV, Parquet or .xlsx.")
    sheet = (read_workbook if suffix in WORKBOOKS else read_text)(path, options)
    return _sheet(sheet, str(path), "line")


def _frame(frame: pd.DataFrame, origin: str, options: DataOptions) -> Source:
    if (regime := _regime_column(options)) in frame.index.names:
        frame = frame.reset_index(regime)
    return _sheet(Sheet(frame, options.get("decimal")), origin, "row")


def _sheet(sheet: Sheet, origin: str, row_word: str) -> Source:
    def read(positions: Sequence[int]) -> Iterator[pd.DataFrame]:
        if len(positions) == len(names):  # picking columns would copy them
            return iter([sheet.frame])
        return (sheet.frame.iloc[:, list(batch)] for batch in _batches(positions, len(sheet.frame)))

    names = _distinct(sheet.frame.columns, origin)
    return Source(origin, names, len(sheet.frame), read, row_word, sheet.decimal, sheet.notes)


def _distinct(header: Sequence[object], origin: str) -> list[str]:
    names = [tidy(name) or f"Unnamed: {at}" for at, name in enumerate(header)]
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise InputError(f"{origin} has {count} columns named {name!r}. Give each its own name.")
    return names


def _array(data: Any, options: DataOptions) -> pd.DataFrame:
    try:
        array = data.toarray() if hasattr(data, "toarray") else np.asanyarray(data)
    except ValueError:
        raise InputError("The rows of the data differ in length.") from None
    if array.dtype.names:
        return pd.DataFrame(array)
    if array.ndim != 2:
        raise InputError(
            "The data must be a path, a data frame, or an array with a row for each observation "
            f"and a column for each variable, not {type(data).__name__} of shape {array.shape}."
        )
    if (names := options.get("names")) is None:
        names = [f"x{position}" for position in range(array.shape[1])]
    if len(names) != array.shape[1]:
        raise InputError(f"The array has {array.shape[1]} columns, but {len(names)} names.")
    return pd.DataFrame(array, columns=list(names), copy=False)


def _batches(positions: Sequence[int], rows: int) -> Iterator[Sequence[int]]:
    size = max(1, BATCH_CELLS // max(rows, 1))
    return (positions[start : start + size] for start in range(0, len(positions), size))


def _parquet(path: Path) -> Source:
    from pyarrow import ArrowException, dataset

    def damaged(error: Exception) -> InputError:
        return InputError(f"{path} is damaged, or is not a Parquet file: {error}")

    try:
        table = dataset.dataset(path, format="parquet", partitioning="hive")
        rows = table.count_rows()
    except (ArrowException, OSError) as error:
        raise damaged(error) from None
    header = [name for name in table.schema.names if not PANDAS_INDEX.fullmatch(name)]

    def read(positions: Sequence[int]) -> Iterator[pd.DataFrame]:
        try:
            for batch in _batches(positions, rows):
                block = table.to_table(columns=[header[at] for at in batch])
                yield block.to_pandas(date_as_object=False, ignore_metadata=True)
        except (ArrowException, OSError) as error:
            raise damaged(error) from None

    return Source(str(path), _distinct(header, str(path)), rows, read)


def _open_h5ad(path: Path) -> Any:
    try:
        import anndata
    except ImportError:
        raise InputError(f"{path}: reading AnnData needs: pip install '.[anndata]'") from None
    try:
        return anndata.read_h5ad(path, backed="r")
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not an AnnData file: {error}") from None


def _anndata(data: Any, origin: str, options: DataOptions) -> Source:
    """Genes are the variables. The columns of `obs` give the regime, or covariates if asked for."""
    layer = options.get("sheet")
    matrix = data.layers[Names(list(data.layers)).require(layer, "layer")] if layer else data.X
    if matrix is None:
        raise InputError(f"{origin} has no matrix X. Pick a layer with --sheet.")
    genes = len(data.var_names)

    def read(positions: Sequence[int]) -> Iterator[pd.DataFrame]:
        for batch in _batches([at for at in positions if at < genes], data.n_obs):
            block = matrix[:, batch]
            block = block.toarray() if hasattr(block, "toarray") else np.asarray(block)
            yield pd.DataFrame(block, index=data.obs_names, copy=False)
        yield data.obs.iloc[:, [at - genes for at in positions if at >= genes]]

    names = _distinct([*data.var_names, *data.obs.columns], origin)
    return Source(origin, names, data.n_obs, read, annotations=frozenset(names[genes:]))


def _folder(folder: Path, options: DataOptions) -> Source:
    """One file a regime, named after it, and perhaps a targets file."""
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        plain = path.with_suffix("") if path.suffix.lower() in OPENERS else path
        hidden = path.name.startswith((".", "~$", "_")) or plain.stem.casefold() == "readme"
        if hidden or plain.suffix.lower() not in (*TEXT, *WORKBOOKS, *PARQUET):
            continue
        if (first := files.setdefault(tidy(plain.stem), path)) != path:
            raise InputError(f"{first} and {path} name the same regime.")
    targets = files.pop("targets", None)
    parts = {label: _file(path, options) for label, path in files.items()}
    return _stack(parts, str(folder), options, targets)


def _stack(
    parts: dict[str, Source], origin: str, options: DataOptions, targets: Path | None = None
) -> Source:
    """The parts one below the other, labelled by their keys unless they hold their own labels."""
    if not parts:
        raise InputError(f"{origin} holds no tables.")
    (first_label, first), regime = next(iter(parts.items())), _regime_column(options)
    limits.check_cells(origin, sum(part.rows for part in parts.values()), len(first.names))
    frames, known = {}, Names(first.names)
    for label, part in parts.items():
        names = [name if name in known.names else known.find(name) or name for name in part.names]
        if odd := sorted(set(names) ^ set(first.names)):
            raise InputError(
                f"{origin}: {first_label!r} and {label!r} must have the same columns, "
                f"but only one has {odd[0]!r}."
            )
        frames[label] = pd.concat(part.read(range(len(names))), axis=1).set_axis(names, axis=1)
    frame = pd.concat(frames)
    frame.index = pd.MultiIndex.from_arrays(
        [frame.index.get_level_values(level) for level in (0, -1)], names=STACKED
    )
    if not known.find(regime):
        frame = pd.concat([frame, frame.index.to_frame().iloc[:, 0].rename(regime)], axis=1)
    notes = tuple(f"{label}: {note}" for label, part in parts.items() for note in part.notes)
    marks = {part.decimal for part in parts.values()} - {None}
    sheet = Sheet(frame, marks.pop() if len(marks) == 1 else None, notes)
    return replace(_sheet(sheet, origin, first.row_word), targets=targets)
