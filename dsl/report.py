"""What `kdc check` says about some files."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kdc.core.errors import InputError
from kdc.core.model.documents import Document
from kdc.dsl.diagnostics import SpecError
from kdc.dsl.reading import read


@dataclass(frozen=True)
class CheckReport:
    documents: tuple[Document, ...]
    failures: tuple[InputError, ...]

    @property
    def summaries(self) -> list[str]:
        """A line for each sound file."""
        return [f"{document.source}: ok ({_listed(document)})" for document in self.documents]

    def to_dict(self) -> dict[str, Any]:
        return {
            "ok": not self.failures,
            "files": [{"file": each.source, **_counts(each)} for each in self.documents],
            "diagnostics": [entry for failure in self.failures for entry in _entries(failure)],
        }


def check_files(paths: Iterable[str | Path]) -> CheckReport:
    documents, failures = [], []
    for path in paths:
        try:
            documents.append(read(path))
        except InputError as error:
            failures.append(error)
    return CheckReport(tuple(documents), tuple(failures))


def _entries(failure: InputError) -> list[dict[str, Any]]:
    if isinstance(failure, SpecError):
        return [diagnostic.to_dict() for diagnostic in failure.diagnostics]
    return [{"code": "unreadable", "message": str(failure)}]


def _counts(document: Document) -> dict[str, int]:
    models = document.models.values()
    return {
        "models": len(models),
        "variables": sum(len(model.variables) for model in models),
        "regimes": sum(len(model.regimes) for model in models),
        "kernels": len(document.kernels),
        "diagrams": len(document.diagrams),
        "knowledge blocks": len(document.knowledge),
        "assertions": len(document.assertions) + sum(len(model.assertions) for model in models),
    }


def _listed(document: Document) -> str:
    counts = {noun: count for noun, count in _counts(document).items() if count}
    parts = [f"{count} {noun[:-1] if count == 1 else noun}" for noun, count in counts.items()]
    return ", ".join(parts) or "no models"
