"""`kdc effect`: the size of an effect, with an interval."""

from typing import Annotated

import typer

from kdc.cli.common import Json, ModelName, Seed, print_notes, show
from kdc.cli.data_options import DataOptions, DataPath, listed, reads_data
from kdc.cli.identify import GraphPath
from kdc.core.errors import InputError


@reads_data
def effect(
    spec: GraphPath,
    data: DataPath,
    reading: DataOptions,
    query: Annotated[
        list[str] | None,
        typer.Argument(metavar="QUERY", help="'Y | do X', or the treatment and the outcome: X Y."),
    ] = None,
    treatment: Annotated[str | None, typer.Option(help="The variable that is set.")] = None,
    outcome: Annotated[str | None, typer.Option(help="The variable that is watched.")] = None,
    before: Annotated[str | None, typer.Option("--from", help="A value to start from.")] = None,
    after: Annotated[str | None, typer.Option("--to", help="A value to compare with it.")] = None,
    route: Annotated[
        str | None, typer.Option(help="experiment, adjustment, front-door, formula or instrument.")
    ] = None,
    randomised: Annotated[
        list[str] | None, typer.Option(help="Regimes that set the treatment at random.")
    ] = None,
    level: Annotated[float, typer.Option(help="The coverage of the interval.")] = 0.95,
    model: ModelName = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Estimate the effect of one variable on another, or say why that cannot be done."""
    from kdc.api.effect import effect

    names = [*(query or ()), *(each for each in (treatment, outcome) if each)]
    if len(names) not in (1, 2) or (query and (treatment or outcome)):
        raise InputError("Name the effect as 'Y | do X', as X Y, or by --treatment and --outcome.")
    found = effect(
        spec,
        data,
        *names,
        before=before,
        after=after,
        route=route,
        randomised=listed(randomised),
        level=level,
        model=model,
        seed=seed,
        **reading,
    )
    print_notes(found.notes)
    show(found, json)
