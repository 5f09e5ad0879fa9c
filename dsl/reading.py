"""Files and text to checked documents."""

from pathlib import Path
from typing import TYPE_CHECKING

from kdc.core.errors import InputError
from kdc.core.model.documents import Document
from kdc.dsl.check.files import analyse
from kdc.dsl.diagnostics import located_in
from kdc.dsl.importers.tetrad import is_tetrad, read_tetrad
from kdc.dsl.source import Source

if TYPE_CHECKING:
    from kdc.core.knowledge import Knowledge


def read(path: str | Path) -> Document:
    """The meaning of a spec file. Raises SpecError, an InputError that lists all its mistakes."""
    return analyse(Source.read(path)).document


def parse(text: str) -> Document:
    """The meaning of a spec's text. Imports are taken from the working directory.

    >>> parse("model Coin { X: Bool ~ Bernoulli(0.5) }").model().visible
    ('X',)
    """
    return analyse(Source(text)).document


def read_knowledge(path: str | Path) -> "Knowledge":
    """The one `knowledge` block of a spec, or the content of one of Tetrad's knowledge files."""
    source = Source.read(path)
    if is_tetrad(source):
        with located_in(source):
            return read_tetrad(source)
    blocks = analyse(source).document.knowledge
    if len(blocks) != 1:
        found = f"{len(blocks)} of them: {', '.join(blocks)}" if blocks else "none"
        raise InputError(f"{source.name}: Expected one `knowledge` block, but found {found}.")
    return next(iter(blocks.values()))
