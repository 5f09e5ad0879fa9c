"""The largest tables that are read."""

from kdc.core.errors import InputError

MAX_CELLS = 500_000_000  # 4 GB as floats, and methods keep a working copy or two
MAX_VARIABLES = 5_000  # methods hold matrices over pairs of basis functions
MAX_REGIMES = 20_000  # one for each gene of a genome
MAX_WORKBOOK_BYTES = 100_000_000  # a workbook takes over a second a megabyte to unpack


def check_cells(origin: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{origin} has about {rows:,} rows of {columns:,} columns, past the limit of "
            f"{MAX_CELLS:,} cells. Take a sample of the rows, or fewer columns."
        )


def check_variables(origin: str, count: int) -> None:
    if count > MAX_VARIABLES:
        raise InputError(
            f"{origin} has {count:,} variables, past the limit of {MAX_VARIABLES:,}. "
            "Pick some with --columns; if each row is a variable, transpose the table."
        )
