"""`kdc suggest`: the next experiment."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import Json, ModelName, Seed, print_notes, show
from kdc.cli.data_options import DataOptions, listed, reads_data
from kdc.cli.progress import progress_bar


@reads_data
def suggest(
    source: Annotated[
        Path, typer.Argument(metavar="RESULT", help="A saved .json result, data, or a .kdc file.")
    ],
    reading: DataOptions,
    among: Annotated[list[str] | None, typer.Option(help="The possible targets: A,B.")] = None,
    method: Annotated[str | None, typer.Option(help="For data. [default: bridge]")] = None,
    knowledge: Annotated[Path | None, typer.Option(help="For data: tiers and arrows.")] = None,
    model: ModelName = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Rank interventions by how many open marks of a graph they would settle."""
    from kdc.api.suggest import suggest

    with progress_bar() as progress:
        found = suggest(
            source,
            among=listed(among),
            method=method,
            knowledge=knowledge,
            model=model,
            seed=seed,
            progress=progress,
            **reading,
        )
    print_notes(found.notes)
    show(found, json)
