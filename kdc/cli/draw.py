"""`kdc draw`."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import SpecPath


def draw(
    spec: SpecPath,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A .svg, .png or .pdf file.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="Which model, diagram or kernel.")] = None,
    diagram: Annotated[bool, typer.Option("--diagram", help="Draw the string diagram.")] = False,
    regime: Annotated[str | None, typer.Option(help="Show the model under this regime.")] = None,
    project: Annotated[bool, typer.Option("--project", help="Show latents as <-> edges.")] = False,
) -> None:
    """Draw a model's causal graph or string diagram, by default to an SVG named after the spec."""
    from kdc.api import drawing
    from kdc.io.figures import figure_kind, save_figure
    from kdc.io.files import check_destination

    out = out or Path(f"{spec.stem}.svg")
    figure_kind(out)
    check_destination(out, [spec])
    save_figure(drawing.draw(spec, model, diagram=diagram, regime=regime, project=project), out)
    print(f"Wrote {out}.")
