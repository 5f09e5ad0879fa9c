"""`kdc lsp`."""

from typing import Annotated

import typer


def lsp(
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True, help="Editors pass this.")] = True,
) -> None:
    """Run the language server on standard input and output, for an editor."""
    from kdc.cli.lsp_server import server

    server.start_io()
