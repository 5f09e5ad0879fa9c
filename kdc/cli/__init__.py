"""The `kdc` command. A command's module imports what is heavy inside the command."""

import atexit
import gc
import sys
from importlib import import_module

import typer

from kdc.core.errors import InputError

# Each is the function of that name in the module of that name, in the order of `kdc --help`.
COMMANDS = (
    "demo",
    "check",
    "verify",
    "query",
    "derive",
    "sample",
    "identify",
    "discover",
    "explain",
    "export",
    "residuals",
    "latents",
    "agree",
    "effect",
    "falsify",
    "suggest",
    "draw",
    "import_",
    "generate",
    "fmt",
    "lsp",
)
BAD_INPUT = 2
YOUNG_OBJECTS = 200_000


def application(arguments: list[str]) -> typer.Typer:
    """The commands. Where the arguments name one, only that one is loaded."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback(help="Write causal models, prove facts about them, and discover them from data.")(
        lambda: None
    )
    named = [name for name in COMMANDS if [name.rstrip("_")] == arguments[:1]]
    for name in named or COMMANDS:
        app.command(name.rstrip("_"))(getattr(import_module(f"kdc.cli.{name}"), name))
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        # The collector's passes over freshly imported libraries are a third of a short run.
        gc.set_threshold(YOUNG_OBJECTS)
        atexit.register(gc.freeze)
    try:
        application(arguments)(arguments, prog_name="kdc")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT)
    except OSError as error:
        print(f"{error.filename or 'kdc'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
