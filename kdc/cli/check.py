"""`kdc check`."""

from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import Json, print_json
from kdc.core.errors import InputError


def check(
    specs: Annotated[list[Path], typer.Argument(metavar="SPEC...", help="The .kdc files.")],
    json: Json = False,
) -> None:
    """Parse and type-check specs."""
    from kdc.dsl.report import check_files

    report = check_files(specs)
    if json:
        print_json(report.to_dict())
    elif report.summaries:
        print(*report.summaries, sep="\n")
    if report.failures:
        raise InputError("\n\n".join(map(str, report.failures)))
