"""Files and text to checked documents."""

from pathlib import Path

from kdc.core.model.documents import Document
from kdc.dsl.check.files import analyse
from kdc.dsl.source import Source


def read(path: str | Path) -> Document:
    """The meaning of a spec file. Raises SpecError, an InputError that lists all its mistakes."""
    return analyse(Source.read(path)).document


def parse(text: str) -> Document:
    """The meaning of a spec's text. Imports are taken from the working directory.

    >>> parse("model Coin { X: Bool ~ Bernoulli(0.5) }").model().visible
    ('X',)
    """
    return analyse(Source(text)).document
