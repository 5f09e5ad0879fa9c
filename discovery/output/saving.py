"""Writing a result in the format that the file's name asks for."""

import json
from collections.abc import Callable
from pathlib import Path

from kdc.core.errors import InputError
from kdc.discovery.output import export
from kdc.discovery.output.pictures import strongest
from kdc.discovery.output.report import page
from kdc.discovery.result import Orientation, Result
from kdc.io.files import PathLike, write_file


def _json(result: Result) -> str:
    return json.dumps(result.to_dict(), ensure_ascii=False, indent=1) + "\n"


TEXT_FORMATS: dict[str, Callable[[Result], str]] = {
    ".json": _json,
    ".html": page,
    ".dot": export.to_dot,
    ".gv": export.to_dot,
    ".graphml": export.to_graphml,
    ".dagitty": export.to_dagitty,
}
SUFFIXES = (*TEXT_FORMATS, ".csv", ".svg", ".png", ".pdf")
NO_DRIVERS = "Only the method cdnod estimates what drives the changes."


def check_format(path: PathLike, rows: Orientation | None) -> str:
    """The suffix, if a result can be saved under it. A command asks before it searches."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(SUFFIXES)}.")
    if suffix == ".csv" and rows is None:
        raise InputError(
            f"{path}: tools differ on which way round a matrix is. Say what its rows are: "
            "--matrix-rows causes, or --matrix-rows effects."
        )
    return suffix


def save(result: Result, path: PathLike, rows: Orientation | None = None) -> None:
    suffix = check_format(path, rows)
    if suffix in TEXT_FORMATS:
        write_file(path, TEXT_FORMATS[suffix](result))
    elif suffix == ".csv" and rows:
        write_file(path, export.matrix_csv(result, rows))
    else:
        from kdc.draw.graph import MAX_LINKS, MAX_NODES, graph_figure
        from kdc.io.figures import save_figure

        part, caption = strongest(result.picture(), MAX_NODES, MAX_LINKS)
        title = " ".join(["Partial result."] * result.partial + caption)
        save_figure(graph_figure(part, title), path)


def save_drivers(result: Result, path: PathLike) -> None:
    from kdc.draw.drivers import drivers_figure
    from kdc.io.figures import save_figure

    if "drivers" not in result.details:
        raise InputError(NO_DRIVERS)
    save_figure(drivers_figure(**result.details["drivers"]), path)
