"""`kdc residuals`: how far each regime is from closing, estimated from data."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import NOT_UPHELD, Json, Seed, print_notes, show
from kdc.cli.data_options import DataOptions, DataPath, listed, reads_data
from kdc.cli.progress import progress_bar
from kdc.io.files import check_destination


@reads_data
def residuals(
    data: DataPath,
    reading: DataOptions,
    order: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y", help="A causal order. [default: the one that BRIDGE finds]"),
    ] = None,
    engine: Annotated[str, typer.Option(help="spline, gaussian or flow.")] = "spline",
    check: Annotated[
        bool, typer.Option("--check", help="Check the density ratios; exit with 1 if one fails.")
    ] = False,
    plot: Annotated[Path | None, typer.Option(help="Write a heat map: SVG, PNG or PDF.")] = None,
    save: Annotated[Path | None, typer.Option(help="Write the flow engine's fit.")] = None,
    load: Annotated[Path | None, typer.Option(help="Use a saved fit, and do not train.")] = None,
    device: Annotated[str, typer.Option(help="Where torch runs.")] = "cpu",
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Estimate the bracket residuals of each regime, with standard errors and p-values."""
    from kdc.api.residuals import residuals

    sources = [each for each in (data, reading["targets"]) if isinstance(each, Path)]
    for path in filter(None, (plot, save)):
        check_destination(path, sources)
    if plot:
        from kdc.io.figures import figure_kind, save_figure

        figure_kind(plot)
    with progress_bar() as progress:
        found = residuals(
            data,
            order=listed(order),
            engine=engine,
            check=check,
            seed=seed,
            device=device,
            save=save,
            load=load,
            progress=progress,
            **reading,
        )
    print_notes(found.notes)
    if plot:
        save_figure(found.figure(), plot)
    show(found, json)
    if any(each.verdict == "failed" for each in found.checks):
        raise typer.Exit(NOT_UPHELD)
