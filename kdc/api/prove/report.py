"""The verdicts on all that a file asserts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kdc.api.prove.claims import prove
from kdc.api.prove.laws import composition_laws, judge, kernel_chains, kernel_laws, model_laws
from kdc.core.display import Displayed
from kdc.core.exact.limit import SECONDS
from kdc.core.exact.verdict import Status, Verdict
from kdc.core.model.claims import Assertion
from kdc.core.model.diagrams import Kernel
from kdc.core.model.documents import Document
from kdc.core.model.models import Model

MARGIN = max(map(len, Status)) + 2


@dataclass(frozen=True, repr=False)
class Finding(Displayed):
    """A verdict on one claim. `line` is None for a law, and for a claim from outside the file."""

    claim: str
    verdict: Verdict
    model: str | None = None
    line: int | None = None

    @property
    def status(self) -> Status:
        return self.verdict.status

    @property
    def reason(self) -> str:
        return self.verdict.reason

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __str__(self) -> str:
        place = f"line {self.line}: " if self.line else f"{self.model}: " if self.model else ""
        reason = self.reason and f"\n{'':{MARGIN + 2}}{self.reason}"
        return f"{self.status:{MARGIN}}{place}{self.claim}{reason}"

    def to_dict(self) -> dict[str, Any]:
        return {
            "claim": self.claim,
            "status": str(self.status),
            "reason": self.reason,
            "model": self.model,
            "line": self.line,
        }


@dataclass(frozen=True, repr=False)
class Verification(Displayed):
    """It is true if every assertion, and every law that was asked for, is proved."""

    source: str
    assertions: tuple[Finding, ...]
    laws: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Finding]:
        return iter((*self.assertions, *self.laws))

    def __bool__(self) -> bool:
        return all(self)

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(finding.status for finding in self)
        return {str(status): found[status] for status in Status}

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.counts.items() if count)
        return f"{self.source}: {counts or 'nothing is asserted'}."

    def __str__(self) -> str:
        return "\n".join([*map(str, self), self.summary])

    def to_dict(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "verified": bool(self),
            "counts": self.counts,
            "assertions": [finding.to_dict() for finding in self.assertions],
            "laws": [finding.to_dict() for finding in self.laws],
            "notes": list(self.notes),
        }


def judged(assertion: Assertion, model: Model | None, seconds: float = SECONDS) -> Finding:
    verdict = prove(assertion.claim, model, seconds)
    return Finding(assertion.text, verdict, model.name if model else None, assertion.line or None)


def verify(
    document: Document,
    name: str | None,
    laws: bool,
    seconds: float,
    report: Callable[[Finding], object],
) -> Verification:
    """The assertions of the named model, or of the whole file, in the order of their lines."""
    models = list(document.models.values()) if name is None else [document.model(name)]
    claims: list[tuple[Assertion, Model | None]] = [
        (assertion, model) for model in models for assertion in model.assertions
    ]
    claims += [(assertion, None) for assertion in document.assertions if name is None]
    claims.sort(key=lambda pair: pair[0].line)

    def reported(finding: Finding) -> Finding:
        report(finding)
        return finding

    assertions = tuple(reported(judged(*claim, seconds)) for claim in claims)
    notes: list[str] = []
    kernels = list(document.kernels.values()) if name is None else []
    checks = _law_findings(models, kernels, seconds, notes) if laws else ()
    checked = tuple(map(reported, checks))
    return Verification(document.source, assertions, checked, tuple(notes))


def _law_findings(
    models: Sequence[Model], kernels: Sequence[Kernel], seconds: float, notes: list[str]
) -> Iterator[Finding]:
    groups = [
        (None, kernel_laws(kernels)),
        (None, composition_laws(kernel_chains(kernels))),
        *((model.name, model_laws(model, seconds, notes)) for model in models),
    ]
    for name, group in groups:
        yield from (Finding(law, judge(cases, seconds), name) for law, cases in group if cases)
