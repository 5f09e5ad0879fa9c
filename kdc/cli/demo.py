"""`kdc demo`."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import NOT_UPHELD, Json, Seed, print_notes, show


def demo(
    picture: Annotated[Path, typer.Option(help="Where to draw: PNG, SVG or PDF.")] = Path(
        "kdc-demo.png"
    ),
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Prove, sample and rediscover a shipped model with a hidden cause."""
    from kdc.api.demo import demo
    from kdc.io.figures import figure_kind, save_figure

    figure_kind(picture)
    print_notes(["The first run after installing also compiles, which takes some seconds."])
    shown = demo(seed=seed)
    show(shown, json)
    save_figure(shown.figure(), picture)
    print_notes([f"Wrote {picture}."])
    if not (shown.proofs and shown.agreement):
        raise typer.Exit(NOT_UPHELD)
