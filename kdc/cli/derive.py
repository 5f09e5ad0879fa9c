"""`kdc derive`: a model's exact geometry, as a worked example."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import Json, Latex, ModelName, SpecPath, print_json, print_notes
from kdc.cli.data_options import listed
from kdc.core.errors import InputError

Names = list[str] | None


def derive(
    spec: SpecPath,
    model: ModelName = None,
    regime: Annotated[Names, typer.Option(metavar="A,B", help="Only these regimes.")] = None,
    reading: Annotated[
        Names, typer.Option(metavar="gradient,span", help="Add the readings that fail.")
    ] = None,
    curvature: Annotated[
        bool, typer.Option("--curvature", help="Add the curvature matrix and its rank.")
    ] = False,
    full: Annotated[bool, typer.Option("--full", help="Show formulas of any length.")] = False,
    time_limit: Annotated[
        float | None, typer.Option(min=0, help="Seconds for each formula. [default: 10]")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Write a heat map of the residuals: SVG, PNG or PDF.")
    ] = None,
    plot_fields: Annotated[
        Path | None, typer.Option(help="Write a picture of two fields and their bracket.")
    ] = None,
    field: Annotated[
        Names, typer.Option(help="A field for that picture, such as 'gradient(nudge)'; give two.")
    ] = None,
    plane: Annotated[Names, typer.Option(metavar="X,Y", help="The axes of that picture.")] = None,
    latex: Latex = False,
    json: Json = False,
) -> None:
    """Derive density ratios, fields, brackets and residuals exactly."""
    from kdc.api.derivation import derive

    if latex and json:
        raise InputError("Give either --latex or --json, not both.")
    if (field or plane) and not plot_fields:
        raise InputError("--field and --plane describe a picture. Name it with --plot-fields.")
    found = derive(
        spec,
        model,
        regimes=listed(regime),
        readings=listed(reading),
        curvature=curvature,
        full=full,
        time_limit=time_limit,
    )
    print_notes(found.notes)
    if plot or plot_fields:
        from kdc.api.derivation.plots import bracket_figure
        from kdc.io.figures import save_figure

        if plot:
            save_figure(found.figure(), plot)
        if plot_fields:
            save_figure(bracket_figure(found, field or (), listed(plane)), plot_fields)
    if json:
        print_json(found.to_dict())
    else:
        print(found.latex() if latex else found)
