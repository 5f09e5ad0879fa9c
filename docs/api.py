"""Write api.md from the code: `python docs/api.py`. A test holds the page to the code."""

import ast
import inspect
import sys
from collections.abc import Iterator
from dataclasses import is_dataclass
from itertools import pairwise
from pathlib import Path
from textwrap import dedent, fill
from typing import Any

from typer.main import get_command

import kdc
from kdc.cli import application
from kdc.cli.data_options import OPTIONS
from kdc.discovery.output.explain import Explanation
from kdc.discovery.result import Edge, Latent, Residual
from kdc.io.tables.options import DataOptions

WIDTH = 100
OPENING = """# Reference

Every public Python name and every command. `python docs/api.py` writes this page from the code.

[Functions](#functions) · [Data options](#data-options) · [Classes](#classes) ·
[Commands](#commands)

Results are frozen, print as text, and show themselves in a notebook. Bad input raises
`kdc.InputError`. A command exits with 0 for success, 1 when an assertion or a test is not upheld,
and 2 for bad input. With `--json`, standard output holds one JSON object and nothing else."""


def prose(thing: Any) -> str:
    """Its docstring, without examples. A dataclass that has none makes one up from its name."""
    text = inspect.cleandoc(thing.__doc__ or "").split("\n\n>>>")[0]
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else text


def shown(default: Any) -> Any:
    return ... if is_dataclass(default) else default


def annotated(annotation: ast.expr, text: str) -> str:
    return f"`{ast.unparse(annotation).replace(chr(39), '')}` {text}"


def call(name: str, function: Any) -> str:
    parameters = [
        each.replace(annotation=each.empty, default=shown(each.default))
        for each in inspect.signature(function).parameters.values()
        if each.name not in ("self", "cls")
    ]
    return f"{name}{inspect.Signature(parameters)}".replace("=Ellipsis", "=...")


def table(header: str, rows: dict[str, str]) -> str:
    cells = ((f"`{name}`", " ".join(text.split())) for name, text in rows.items())
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in cells)
    return "\n".join(f"| {line} |" for line in (header, "--- | ---", *lines)) if rows else ""


def members(kind: type) -> dict[str, str]:
    """The public fields, properties and methods, each with its type and its docstring."""
    body = ast.parse(dedent(inspect.getsource(kind))).body[0].body
    found = {}
    for node, below in pairwise([*body, None]):
        if isinstance(node, ast.AnnAssign):
            text = below.value.value if isinstance(below, ast.Expr) else ""
            found[node.target.id] = annotated(node.annotation, text)
        elif isinstance(node, ast.FunctionDef):
            member = getattr(kind, node.name)
            name = call(node.name, member) if callable(member) else node.name
            found[name] = annotated(node.returns, prose(member))
    return {name: text for name, text in found.items() if not name.startswith("_")}


def returned(function: Any) -> type:
    kind = function.__annotations__["return"]
    return getattr(sys.modules[function.__module__], kind) if isinstance(kind, str) else kind


def python() -> Iterator[str]:
    public = {name: getattr(kdc, name) for name in sorted(kdc.__all__)}
    functions = {name: each for name, each in public.items() if inspect.isfunction(each)}
    yield "## Functions"
    for name, function in functions.items():
        signature = fill(call(f"kdc.{name}", function), WIDTH, subsequent_indent="    ")
        kind = returned(function).__name__
        yield from (f"### kdc.{name}", f"```text\n{signature}\n```", prose(function))
        yield f"Returns [`{kind}`](#{kind.lower()})."
    yield from ("## Data options", "`**reading` stands for these keywords. See [Data](data.md).")
    yield from (table("Keyword | Type and meaning", members(DataOptions)), "## Classes")
    kinds = {*map(returned, functions.values()), *filter(inspect.isclass, public.values())}
    for kind in sorted({*kinds, Edge, Explanation, Latent, Residual}, key=lambda k: k.__name__):
        home = "kdc" if kind.__name__ in public else kind.__module__
        yield from (f"### {kind.__name__}", f"In `{home}`. {prose(kind)}".strip())
        yield table("Member | Type and meaning", members(kind))


def options(parameters: list[Any]) -> str:
    rows = {}
    for each in parameters:
        name = each.opts[0] if each.opts[0].startswith("-") else argument(each)
        unset = each.default is None or each.default is False or each.required
        rows[name] = (each.help or "") + ("" if unset else f" [default: {each.default}]")
    return table("Option | Meaning", rows)


def argument(parameter: Any) -> str:
    return str(parameter.metavar or parameter.name.upper())


def commands() -> Iterator[str]:
    yield "## Commands"
    every = get_command(application([])).commands
    for name, command in every.items():
        reads = set(OPTIONS) <= {each.name for each in command.params}
        own = [each for each in command.params if not (reads and each.name in OPTIONS)]
        usage = [argument(each) for each in own if not each.opts[0].startswith("-")]
        yield from (f"### kdc {name}", f"`{' '.join(['kdc', name, *usage])}`")
        yield command.help + " It takes the [options for data](#options-for-data) too." * reads
        yield options(own)
    yield "### Options for data"
    yield options([each for each in every["discover"].params if each.name in OPTIONS])


def page() -> str:
    return "\n\n".join(filter(None, [OPENING, *python(), *commands()])) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
