"""The language: text to typed model, and back."""

from kdc.dsl.check.fragments import parse_claim, parse_query
from kdc.dsl.diagnostics import Diagnostic, SpecError
from kdc.dsl.reading import parse, read

__all__ = ["Diagnostic", "SpecError", "parse", "parse_claim", "parse_query", "read"]
