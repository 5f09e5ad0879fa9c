"""`kdc generate`: random specs."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import Json, Seed, print_json
from kdc.cli.data_options import listed
from kdc.core.errors import InputError

Kinds = list[str] | None


def generate(
    variables: Annotated[int, typer.Option(help="How many visible variables.")] = 5,
    latents: Annotated[int, typer.Option(help="How many hidden causes.")] = 1,
    mechanisms: Annotated[
        Kinds,
        typer.Option(
            metavar="KINDS",
            help="Of linear, additive, curved, interacting, heteroscedastic. [default: first two]",
        ),
    ] = None,
    noises: Annotated[
        Kinds,
        typer.Option(
            metavar="KINDS", help="Of normal, logistic, laplace, student. [default: normal]"
        ),
    ] = None,
    interventions: Annotated[
        Kinds,
        typer.Option(metavar="KINDS", help="Of shift, scale, do, point. [default: first three]"),
    ] = None,
    regimes: Annotated[
        int | None, typer.Option(help="How many regimes. [default: one for each variable]")
    ] = None,
    seed: Seed = 0,
    count: Annotated[
        int, typer.Option(min=1, max=10_000, help="How many specs, from consecutive seeds.")
    ] = 1,
    out: Annotated[
        Path | None, typer.Option(help="A .kdc file to write, or a folder for a file a seed.")
    ] = None,
    json: Json = False,
) -> None:
    """Write random models with hidden causes."""
    from kdc.io.files import write_file
    from kdc.testing.example import generate
    from kdc.testing.generator import Shape

    one_file = out is not None and out.suffix.lower() == ".kdc"
    if count > 1 and (one_file or not (out or json)):
        raise InputError("Several specs need a folder. Name one with --out.")
    specs = {
        each: str(
            generate(
                each,
                variables=variables,
                latents=latents,
                regimes=regimes,
                mechanisms=listed(mechanisms) or Shape.mechanisms,
                noises=listed(noises) or Shape.noises,
                interventions=listed(interventions) or Shape.interventions,
            )
        )
        for each in range(seed, seed + count)
    }
    for each, spec in specs.items():
        if out:
            write_file(out if one_file else out / f"generated_{each}.kdc", spec)
        elif not json:
            print(spec, end="")
    if json:
        print_json({"specs": [{"seed": each, "text": spec} for each, spec in specs.items()]})
