"""`kdc fmt`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kdc.cli.common import NOT_UPHELD


def fmt(
    specs: Annotated[
        list[Path], typer.Argument(metavar="SPEC...", help="Files, or folders of them.")
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Only say which files would change.")
    ] = False,
    stdout: Annotated[bool, typer.Option("--stdout", help="Print, and leave the files.")] = False,
) -> None:
    """Tidy specs in place, keeping their comments. With a syntax error in any, none is changed."""
    from kdc.dsl.printing.formatter import format_source
    from kdc.dsl.source import Source
    from kdc.io.files import write_file

    paths = [
        path
        for spec in specs
        for path in (sorted(spec.rglob("*.kdc")) if spec.is_dir() else [spec])
    ]
    sources = {path: Source.read(path) for path in paths}
    tidy = {path: format_source(source) for path, source in sources.items()}
    changed = [path for path in paths if tidy[path] != sources[path].text]
    if stdout and not check:
        print(*tidy.values(), sep="", end="")
        return
    for path in changed:
        if not check:
            write_file(path, tidy[path])
        print(f"{path}: {'would be reformatted' if check else 'reformatted'}", file=sys.stderr)
    if check and changed:
        raise typer.Exit(NOT_UPHELD)
