"""`kdc effect`: the size of an effect, with an interval."""

from typing import Annotated

import typer

from kdc.cli.common import Json, ModelName, Seed, print_json, print_notes
from kdc.cli.data_options import DataOptions, DataPath, listed, reads_data
from kdc.cli.identify import GraphPath, Query
from kdc.core.errors import InputError


@reads_data
def effect(
    spec: GraphPath,
    data: DataPath,
    reading: DataOptions,
    query: Query = None,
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
    from kdc.api.queries import roles

    asked = roles(query, outcome or (), treatment or ())
    if len(asked.outcomes) > 1 or len(asked.treatments) > 1 or asked.given:
        raise InputError("kdc effect takes one treatment and one outcome, and no conditions.")
    if asked.values:
        raise InputError("Give the treatment's values with --from and --to, not in the query.")
    found = effect(
        spec,
        data,
        asked.treatments[0],
        asked.outcomes[0],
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
    if json:
        print_json(found.to_dict())
    else:
        print(found)
