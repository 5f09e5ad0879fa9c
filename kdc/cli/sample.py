"""`kdc sample`."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import Json, ModelName, Seed, SpecPath, print_json
from kdc.cli.data_options import listed
from kdc.cli.query import Parameters, loaded_with


def sample(
    spec: SpecPath,
    out: Annotated[Path, typer.Option(help="The folder for data.csv, targets.csv and truth.json.")],
    rows: Annotated[int, typer.Option(min=1, help="How many rows of each regime.")] = 1000,
    seed: Seed = 0,
    model: ModelName = None,
    regime: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Only these regimes; obs is one.")
    ] = None,
    latents: Annotated[bool, typer.Option("--latents", help="Keep the latent columns.")] = False,
    param: Parameters = None,
    json: Json = False,
) -> None:
    """Simulate each regime of a model."""
    from kdc.api.sampling import FILES

    loaded = loaded_with(spec, model, param)
    regimes = list(dict.fromkeys(listed(regime))) or ["obs", *loaded.targets]
    loaded.write_sample(out, rows, seed, regimes=regimes, latents=latents)
    if json:
        files = [str(out / name) for name in FILES]
        print_json({"files": files, "rows": rows, "seed": seed, "regimes": regimes})
    else:
        count = f"each of {len(regimes)} regimes" if len(regimes) > 1 else regimes[0]
        print(f"Wrote {rows:,} rows of {count} to {out}: {', '.join(FILES)}.")
