"""`kdc latents`: the hidden causes, from the spectrum of their curvature."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import Json, Seed, print_notes, show
from kdc.cli.data_options import DataOptions, DataPath, reads_data
from kdc.cli.progress import progress_bar
from kdc.io.files import check_destination, write_file


@reads_data
def latents(
    data: DataPath,
    reading: DataOptions,
    scores: Annotated[Path | None, typer.Option(help="Write each row's scores as CSV.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Write a scree plot: SVG, PNG or PDF.")] = None,
    device: Annotated[str, typer.Option(help="Where torch runs.")] = "cpu",
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Count the hidden causes by SKFM, with their children, loadings and scores."""
    from kdc.api.latents import latents

    sources = [each for each in (data, reading["targets"]) if isinstance(each, Path)]
    for path in filter(None, (scores, plot)):
        check_destination(path, sources)
    if plot:
        from kdc.io.figures import figure_kind, save_figure

        figure_kind(plot)
    with progress_bar() as progress:
        found = latents(data, seed=seed, device=device, progress=progress, **reading)
    print_notes(found.result.notes)
    if scores:
        numbered = found.scores.set_axis(found.scores.index + 1)
        write_file(scores, numbered.to_csv(index_label="row", float_format="%.4g"))
    if plot:
        save_figure(found.figure(), plot)
    show(found, json)
