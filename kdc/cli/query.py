"""`kdc query`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kdc.cli.common import NOT_UPHELD, Json, ModelName, SpecPath, print_json
from kdc.cli.verify import TimeLimit
from kdc.core.errors import InputError
from kdc.core.exact.limit import SECONDS, OutOfReach

if TYPE_CHECKING:
    from kdc.api.model import CausalModel

Parameters = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="Another value for a parameter.")
]
Queries = Annotated[
    list[str], typer.Argument(metavar="QUERY...", help="Such as 'E(Y | do X = 1)'.")
]


def query(
    spec: SpecPath,
    queries: Queries,
    model: ModelName = None,
    param: Parameters = None,
    time_limit: TimeLimit = SECONDS,
    json: Json = False,
) -> None:
    """Compute probabilities, means and variances exactly."""
    loaded = loaded_with(spec, model, param)
    answers = [_answer(loaded, text, time_limit) for text in queries]
    if json:
        print_json({"queries": answers})
    else:
        print(*map(_line, answers), sep="\n")
    if any(each["exact"] is None and each["value"] is None for each in answers):
        raise typer.Exit(NOT_UPHELD)


def loaded_with(spec: Path, model: str | None, settings: list[str] | None) -> "CausalModel":
    from kdc.api.model import load

    loaded, values = load(spec, model), {}
    for setting in settings or ():
        name, sign, value = map(str.strip, setting.partition("="))
        if not (name and sign and value):
            raise InputError(f"--param takes NAME=VALUE, such as a=1/2, and not {setting!r}.")
        values[name] = value
    return loaded.at(**values) if values else loaded


def _answer(model: "CausalModel", text: str, seconds: float) -> dict[str, Any]:
    answer: dict[str, Any] = {
        "query": text,
        "exact": None,
        "symbolic": False,
        "value": None,
        "note": "",
    }
    try:
        exact = model.query(text, time_limit=seconds)
        answer["exact"] = None if exact.is_Float else str(exact).replace("**", "^")
        answer["symbolic"] = bool(exact.free_symbols)
    except OutOfReach as obstacle:
        answer["note"] = str(obstacle)
    try:
        answer["value"] = model.value(text, time_limit=seconds)
    except OutOfReach as obstacle:
        answer["note"] = answer["note"] or str(obstacle)
    return answer


def _line(answer: dict[str, Any]) -> str:
    exact, value = answer["exact"], answer["value"]
    if exact is None and value is None:
        return f"{answer['query']} has no exact value: {answer['note']}"
    sides = [answer["query"], exact, None if value is None else f"{value:.8g}"]
    line = " = ".join(dict.fromkeys(filter(None, sides)))
    at_values = value is not None and (answer["note"] or answer["symbolic"])
    return line + " at the declared parameters" * bool(at_values)
