"""Put a study's figures into the one place of the docs where they stand."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from kdc.core.text import Cell, cell

DOCS = Path(__file__).parent.parent / "docs"


def publish(name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Print a table, and write it between `<!-- figures: name -->` and `<!-- end -->`."""
    lines = [header, ["---"] * len(header), *([cell(value) for value in row] for row in rows)]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    print(f"{name}\n{table}", flush=True)
    slot = re.compile(rf"(<!-- figures: {re.escape(name)} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in DOCS.rglob("*.md"):
        text, found = slot.subn(lambda at: at[1] + table + at[2], page.read_text(encoding="utf-8"))
        if found:
            page.write_text(text, encoding="utf-8")
            return
    raise LookupError(f"No page of the docs has a place for the figures {name!r}.")
