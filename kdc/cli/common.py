"""Options and output that several commands share."""

import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

NOT_UPHELD = 1

SpecPath = Annotated[Path, typer.Argument(metavar="SPEC", help="A .kdc file.")]
ModelName = Annotated[str | None, typer.Option("--model", help="Which of the file's models.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Latex = Annotated[bool, typer.Option("--latex", help="Print LaTeX.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed of all random draws.")]


def print_json(content: Mapping[str, Any]) -> None:
    print(json.dumps(content, ensure_ascii=False, allow_nan=False))


def show(found: Any, json: bool) -> None:
    """Print a result, which has `to_dict`, as JSON or as text."""
    if json:
        print_json(found.to_dict())
    else:
        print(found)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
