"""`kdc discover`: from a table to a graph."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import Json, Seed, print_json, print_notes
from kdc.cli.data_options import DataOptions, DataPath, listed, reads_data
from kdc.cli.export import FORMATS, MatrixRows
from kdc.cli.progress import progress_bar
from kdc.core.errors import InputError
from kdc.discovery.methods import METHODS
from kdc.io.files import check_destination, write_file


@reads_data
def discover(
    data: DataPath,
    reading: DataOptions,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")] = "bridge",
    knowledge: Annotated[
        Path | None, typer.Option(help="Tiers and arrows: a .kdc file, or Tetrad's format.")
    ] = None,
    alpha: Annotated[float | None, typer.Option(help="The level of the tests.")] = None,
    engine: Annotated[str | None, typer.Option(help="spline, gaussian or flow.")] = None,
    test: Annotated[str | None, typer.Option(help="The test of independence.")] = None,
    context: Annotated[str | None, typer.Option(help="A column of domains or times.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="A group of variables: A,B.")] = None,
    lags: Annotated[int, typer.Option(help="How many earlier rows may act on a row.")] = 0,
    device: Annotated[str, typer.Option(help="Where torch runs.")] = "cpu",
    mask: Annotated[str | None, typer.Option(help="screen: keep to BRIDGE's screen.")] = None,
    screen_only: Annotated[bool, typer.Option("--screen-only", help="Stop at the screen.")] = False,
    time_limit: Annotated[
        float | None, typer.Option(help="Seconds, after which a partial result is given.")
    ] = None,
    bootstrap: Annotated[int, typer.Option(help="Count edges over this many resamples.")] = 0,
    workers: Annotated[int, typer.Option(help="Processes for the bootstrap; -1 for all.")] = 1,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    seed: Seed = 0,
    explain: Annotated[
        str | None, typer.Option(metavar="A,B", help="Say why this pair has an edge, or none.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Write a self-contained HTML page.")] = None,
    spec: Annotated[
        Path | None, typer.Option(help="Write the fitted model as a .kdc file.")
    ] = None,
    out: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help=f"Write the result as {FORMATS}.")
    ] = None,
    matrix_rows: MatrixRows = None,
    json: Json = False,
) -> None:
    """Find the causal graph of a table, hidden common causes included."""
    from kdc.api.discover import discover
    from kdc.discovery.output.report import page
    from kdc.discovery.output.saving import check_format

    if len(pair := listed([explain or ""])) not in (0, 2):
        raise InputError(f"--explain takes two variables, as in --explain a,b; not {explain!r}.")
    for path in out or ():
        check_format(path, matrix_rows)
    sources = [each for each in (data, reading["targets"], knowledge) if isinstance(each, Path)]
    for path in filter(None, [*(out or ()), report, spec]):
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
    print_notes(result.notes)
    if json:
        print_json(result.to_dict())
    else:
        print(result)
    for path in out or ():
        result.save(path, rows=matrix_rows)
    if report:
        write_file(report, page(result))
    if spec:
        from kdc.api.fitting import fit_spec

        write_file(spec, fit_spec(result, data, **reading))
    if pair:
        typer.echo(f"\n{result.explain(*pair)}", err=json)
