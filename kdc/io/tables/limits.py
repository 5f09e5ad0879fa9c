"""The largest tables that are read."""

from pathlib import Path
from zipfile import ZipFile

from kdc.core.errors import InputError

MAX_CELLS = 500_000_000  # 4 GB as floats, and methods keep a working copy or two
MAX_VARIABLES = 5_000  # methods hold matrices over pairs of basis functions
MAX_REGIMES = 20_000  # one for each gene of a genome
MAX_WORKBOOK_BYTES = 500_000_000  # unpacked: about ten million cells, which take minutes to read


def check_cells(origin: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{origin} has about {rows:,} rows of {columns:,} columns, past the limit of "
            f"{MAX_CELLS:,} cells. Take a sample of the rows, or fewer columns."
        )


def check_workbook(path: Path) -> None:
    with ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
    if size > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{path} unpacks to {size:,} bytes, past the limit of {MAX_WORKBOOK_BYTES:,} for a "
            "workbook. Save it as CSV or Parquet."
        )


def check_variables(origin: str, count: int) -> None:
    if count > MAX_VARIABLES:
        raise InputError(
            f"{origin} has {count:,} variables, past the limit of {MAX_VARIABLES:,}. "
            "Pick some with --columns; if each row is a variable, transpose the table."
        )
