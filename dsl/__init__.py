"""The language: text to typed model, and back."""

from kdc.dsl.check.fragments import parse_claim, parse_query
from kdc.dsl.diagnostics import Diagnostic, SpecError
from kdc.dsl.importers.convert import import_file
from kdc.dsl.printing.documents import unparse
from kdc.dsl.printing.formatter import format_text
from kdc.dsl.reading import parse, read, read_knowledge

__all__ = [
    "Diagnostic",
    "SpecError",
    "format_text",
    "import_file",
    "parse",
    "parse_claim",
    "parse_query",
    "read",
    "read_knowledge",
    "unparse",
]
