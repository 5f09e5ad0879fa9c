"""Another tool's file as a spec. The format is told from the content."""

import re
from dataclasses import dataclass
from pathlib import Path

from kdc.core.errors import InputError
from kdc.core.model.documents import Document
from kdc.dsl.diagnostics import located_in
from kdc.dsl.importers.bif import read_bif
from kdc.dsl.importers.dagitty import read_dagitty
from kdc.dsl.importers.tetrad import is_tetrad, read_tetrad
from kdc.dsl.printing.documents import comment, unparse
from kdc.dsl.source import Source

READERS = {
    re.compile(
        r"^[ \t]*(strict\s+)?(dag|pdag|mag|pag|digraph|graph)\b[^{\n]*\s*\{", re.I | re.M
    ): read_dagitty,
    re.compile(r"^[ \t]*(network|variable|probability)\b", re.I | re.M): read_bif,
}


@dataclass(frozen=True)
class Imported:
    """The notes also stand as comments at the top of the text."""

    text: str
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, object]:
        return {"spec": self.text, "notes": list(self.notes)}

    def __str__(self) -> str:
        return self.text


def import_file(path: str | Path) -> Imported:
    """Read a BIF network, a dagitty graph, or one of Tetrad's knowledge files."""
    path = Path(path)
    source = Source.read(path, zipped=path.suffix == ".gz")
    stem = path.name.partition(".")[0]
    name = (
        "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", stem)) or "Imported"
    )
    reader = next(
        (reader for opening, reader in READERS.items() if opening.search(source.text)), None
    )
    notes: list[str] = []
    with located_in(source):
        if reader:
            model, notes = reader(source, name)
            document = Document(models={model.name: model})
        elif is_tetrad(source):
            document = Document(knowledge={name: read_tetrad(source)})
        else:
            raise InputError(
                f"{path}: This is no BIF network (`variable X {{ ... }}`), dagitty graph "
                "(`dag { ... }`) or knowledge file of Tetrad (`/knowledge`)."
            )
    return Imported(
        comment([f"Imported from {path.name}.", *notes]) + unparse(document), tuple(notes)
    )
