"""`kdc import`."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import Json, print_json, print_notes


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The other tool's file.")],
    out: Annotated[Path | None, typer.Option(help="Write the spec here instead.")] = None,
    json: Json = False,
) -> None:
    """Print a BIF network, a dagitty graph or Tetrad's knowledge as a spec."""
    from kdc.dsl import import_file
    from kdc.io.files import check_destination, write_file

    imported = import_file(file)
    print_notes(imported.notes)
    if out:
        check_destination(out, [file])
        write_file(out, imported.text)
    if json:
        print_json(imported.to_dict())
    elif not out:
        print(imported.text, end="")
