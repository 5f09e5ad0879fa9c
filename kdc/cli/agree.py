"""`kdc agree`: exact and estimated residuals, side by side."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import NOT_UPHELD, Json, ModelName, Seed, SpecPath, show


def agree(
    spec: SpecPath,
    model: ModelName = None,
    rows: Annotated[int, typer.Option(min=1, help="Rows to sample in each regime.")] = 20_000,
    engine: Annotated[str, typer.Option(help="spline, gaussian or flow.")] = "spline",
    seed: Seed = 0,
    plot: Annotated[
        Path | None, typer.Option(help="Write a plot of error against rows: SVG, PNG or PDF.")
    ] = None,
    json: Json = False,
) -> None:
    """Compare exact residuals with estimates from samples; exit with 1 if they differ."""
    from kdc.api.agreement import agree

    if plot:
        from kdc.io.figures import figure_kind, save_figure

        figure_kind(plot)
    found = agree(spec, model, rows=rows, seed=seed, engine=engine)
    if plot:
        save_figure(found.figure(), plot)
    show(found, json)
    if not found.agrees:
        raise typer.Exit(NOT_UPHELD)
