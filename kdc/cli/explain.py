"""`kdc explain`: why a saved result has an edge, or has none."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import Json, show

ResultPath = Annotated[Path, typer.Argument(metavar="RESULT", help="The JSON of kdc discover.")]
Variable = Annotated[str, typer.Argument(help="A variable.")]


def explain(result: ResultPath, first: Variable, second: Variable, json: Json = False) -> None:
    """Say why two variables of a result have an edge, or have none."""
    from kdc.discovery.storage import load_result

    explanation = load_result(result).explain(first, second)
    show(explanation, json)
