"""`kdc falsify`: a model against data."""

from typing import Annotated

import typer

from kdc.cli.common import NOT_UPHELD, Json, ModelName, Seed, print_notes, show
from kdc.cli.data_options import DataOptions, DataPath, reads_data
from kdc.cli.identify import GraphPath
from kdc.cli.progress import progress_bar


@reads_data
def falsify(
    spec: GraphPath,
    data: DataPath,
    reading: DataOptions,
    alpha: Annotated[float, typer.Option(help="The chance of rejecting a true model.")] = 0.05,
    test: Annotated[str, typer.Option(help="kernel, mixed, fisher-z or g-squared.")] = "kernel",
    max_checks: Annotated[int, typer.Option(help="The most checks of each kind.")] = 5000,
    model: ModelName = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Test a model's independences and closures on data, and name those that fail."""
    from kdc.api.falsify import falsify

    with progress_bar() as progress:
        found = falsify(
            spec,
            data,
            alpha=alpha,
            test=test,
            max_checks=max_checks,
            model=model,
            seed=seed,
            progress=progress,
            **reading,
        )
    print_notes(found.notes)
    show(found, json)
    if found.rejected:
        raise typer.Exit(NOT_UPHELD)
