"""`kdc discover`: from a table to a graph."""

import sys
from pathlib import Path
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kdc.cli.common import Json, Seed, print_json, print_notes
from kdc.cli.data_options import DataOptions, DataPath, listed, reads_data
from kdc.cli.export import FORMATS, MatrixRows
from kdc.cli.progress import progress_bar
from kdc.core.errors import InputError
from kdc.discovery.methods import METHODS
from kdc.io.files import check_destination, write_file

if TYPE_CHECKING:
    from kdc.discovery.result import Orientation, Result


def _value(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@reads_data
def discover(
    data: DataPath,
    reading: DataOptions,
    method: Annotated[str, _value("NAME", f"One of {', '.join(METHODS)}.")] = "bridge",
    knowledge: Annotated[Path | None, _value("FILE", "Tiers and arrows: .kdc or Tetrad's.")] = None,
    report: Annotated[Path | None, _value("FILE", "Write a self-contained HTML page.")] = None,
    spec: Annotated[Path | None, _value("FILE", "Write the fitted model as a .kdc file.")] = None,
    out: Annotated[list[Path] | None, _value("FILE", f"Write the result as {FORMATS}.")] = None,
    matrix_rows: MatrixRows = None,
    explain: Annotated[str | None, _value("A,B", "Say why this pair has an edge, or none.")] = None,
    bootstrap: Annotated[int, _value("N", "Count edges over this many resamples.")] = 0,
    workers: Annotated[int, _value("N", "Processes for the bootstrap; -1 for all cores.")] = 1,
    scheduler: Annotated[str | None, _value("ADDRESS", "Run the bootstrap on Dask.")] = None,
    time_limit: Annotated[float | None, _value("SECONDS", "Then give a partial result.")] = None,
    alpha: Annotated[float | None, _value("LEVEL", "The level of the tests.")] = None,
    engine: Annotated[str | None, _value("NAME", "For bridge: spline or flow.")] = None,
    test: Annotated[str | None, _value("NAME", "The test of independence.")] = None,
    context: Annotated[str | None, _value("COLUMN", "A column of domains or times.")] = None,
    drivers: Annotated[Path | None, _value("FILE", "For cdnod: draw what changes.")] = None,
    group: Annotated[list[str] | None, _value("A,B", "A group of variables; repeat it.")] = None,
    lags: Annotated[int, _value("N", "How many earlier rows may act on a row.")] = 0,
    device: Annotated[str, _value("NAME", "Where torch runs.")] = "cpu",
    mask: Annotated[str | None, _value("screen", "Hold any method to BRIDGE's screen.")] = None,
    screen_only: Annotated[bool, typer.Option("--screen-only", help="Stop at the screen.")] = False,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Find the causal graph of a table, hidden common causes included."""
    from kdc.api.discover import discover
    from kdc.discovery.output.report import page

    if len(pair := listed([explain or ""])) not in (0, 2):
        raise InputError(f"--explain takes two variables, as in --explain a,b; not {explain!r}.")
    _check_formats(out or [], matrix_rows, drivers, method)
    sources = [each for each in (data, reading["targets"], knowledge) if isinstance(each, Path)]
    for path in filter(None, [*(out or ()), report, spec, drivers]):
        check_destination(path, sources + list(data.iterdir() if data.is_dir() else ()))
    reading["context"] = context
    with progress_bar() as progress:
        result = discover(
            data,
            method=method,
            knowledge=knowledge,
            alpha=alpha,
            seed=seed,
            engine=engine,
            test=test,
            groups=[listed([members]) for members in group or ()],
            lags=lags,
            device=device,
            mask=mask,
            screen_only=screen_only,
            time_limit=time_limit,
            bootstrap=bootstrap,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            **reading,
        )
    try:  # files come first, since a pipe may close early; the result is shown even if one fails
        for path in out or ():
            result.save(path, rows=matrix_rows)
        if report:
            write_file(report, page(result))
        if drivers:
            result.save_drivers(drivers)
        if spec:
            from kdc.api.fitting import fit_spec

            write_file(spec, fit_spec(result, data, **reading))
    finally:
        _show(result, json)
    if pair:
        typer.echo(f"\n{result.explain(*pair)}", err=json)


def _check_formats(
    out: list[Path], rows: "Orientation | None", drivers: Path | None, method: str
) -> None:
    from kdc.discovery.output.saving import NO_DRIVERS, check_format

    for path in out:
        check_format(path, rows)
    if drivers:
        from kdc.io.figures import figure_kind

        figure_kind(drivers)
        if method.casefold() != "cdnod":
            raise InputError(NO_DRIVERS)


def _show(result: "Result", json: bool) -> None:
    """Notes come last, where a long table does not push them off the screen."""
    from kdc.discovery.output.text import summary

    if json:
        print_json(result.to_dict())
    else:
        width = get_terminal_size().columns if sys.stdout.isatty() else None
        print(summary(result, width), flush=True)
        if width and result.notes:
            print()
    print_notes(result.notes)
