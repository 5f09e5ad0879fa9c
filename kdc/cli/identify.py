"""`kdc identify`: an effect as a formula in the observational law."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import Json, Latex, ModelName, print_json, print_notes
from kdc.cli.data_options import listed

GraphPath = Annotated[
    Path, typer.Argument(metavar="SPEC", help="A .kdc file, or a saved .json result.")
]
Query = Annotated[str | None, typer.Argument(metavar="[QUERY]", help="Such as 'Y | do X'.")]


def identify(
    spec: GraphPath,
    query: Query = None,
    treatment: Annotated[list[str] | None, typer.Option(help="What is set: X, or X,W.")] = None,
    outcome: Annotated[list[str] | None, typer.Option(help="What is watched.")] = None,
    given: Annotated[list[str] | None, typer.Option(help="What is conditioned on.")] = None,
    model: ModelName = None,
    latex: Latex = False,
    json: Json = False,
) -> None:
    """Print the formula for an effect, or the hedge that blocks it."""
    from kdc.api.identify import identify

    found = identify(
        spec,
        query,
        treatment=listed(treatment),
        outcome=listed(outcome),
        given=listed(given),
        model=model,
    )
    print_notes(found.notes)
    if json:
        print_json(found.to_dict())
    else:
        print(found.latex if latex else found)
