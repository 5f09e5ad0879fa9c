"""`kdc verify`."""

from functools import partial
from typing import Annotated

import typer

from kdc.cli.common import NOT_UPHELD, Json, ModelName, SpecPath, print_json, print_notes
from kdc.core.exact.limit import SECONDS

TimeLimit = Annotated[float, typer.Option(min=0, help="Seconds of processor time for each claim.")]


def verify(
    spec: SpecPath,
    model: ModelName = None,
    laws: Annotated[
        bool, typer.Option("--laws", help="Also check the laws of the calculus on this spec.")
    ] = False,
    time_limit: TimeLimit = SECONDS,
    json: Json = False,
) -> None:
    """Report each assertion as proved, refuted or undecided."""
    from kdc.api.model import load

    report = None if json else partial(print, flush=True)
    found = load(spec, model).verify(laws=laws, time_limit=time_limit, report=report)
    print_notes(found.notes)
    if json:
        print_json(found.to_dict())
    else:
        print(found.summary)
    if not found:
        raise typer.Exit(NOT_UPHELD)
