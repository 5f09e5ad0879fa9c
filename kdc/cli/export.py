"""`kdc export`: a saved result in other formats."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from kdc.cli.explain import ResultPath

FORMATS = ".json, .html, .svg, .png, .pdf, .dot, .graphml, .dagitty, or .csv for a matrix"
MatrixRows = Annotated[
    Literal["causes", "effects"] | None, typer.Option(help="What the rows of a matrix are.")
]


def export(
    result: ResultPath,
    out: Annotated[list[Path], typer.Argument(metavar="FILE...", help=f"Ending in {FORMATS}.")],
    matrix_rows: MatrixRows = None,
) -> None:
    """Write a result as a report, a picture, or a graph for another tool."""
    from kdc.discovery.output.saving import check_format
    from kdc.discovery.storage import load_result

    loaded = load_result(result)
    for path in out:
        check_format(path, matrix_rows)
    for path in out:
        loaded.save(path, rows=matrix_rows)
