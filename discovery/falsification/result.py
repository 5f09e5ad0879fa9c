"""What `kdc falsify` answers."""

from dataclasses import dataclass
from typing import Any

from kdc.core.display import Displayed
from kdc.core.graph.implications import Closure, Independence
from kdc.core.text import tabulate
from kdc.discovery.storage import plain

SHOWN = 20  # failures in the text; the JSON has every check


@dataclass(frozen=True)
class Check:
    claim: Independence | Closure
    p_value: float | None
    """None if the rows cannot tell."""
    suspect: str
    """What the model would lack if the claim were false."""
    adjusted_p_value: float | None = None
    """Corrected for the number of checks."""


@dataclass(frozen=True, repr=False)
class Falsification(Displayed):
    checks: tuple[Check, ...]
    """The least likely first."""
    alpha: float
    notes: tuple[str, ...] = ()

    @property
    def tested(self) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.p_value is not None)

    @property
    def failures(self) -> tuple[Check, ...]:
        return tuple(check for check in self.tested if (check.adjusted_p_value or 0) <= self.alpha)

    @property
    def rejected(self) -> bool:
        return bool(self.failures)

    @property
    def verdict(self) -> str:
        return "rejected" if self.rejected else "not rejected" if self.tested else "untested"

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "rejected": self.rejected,
            "alpha": self.alpha,
            "failures": [_entry(check) for check in self.failures],
            "checks": [_entry(check) for check in self.checks],
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        if not self.tested:
            return "Untested: the model implies nothing that these data can check."
        closing = sum(isinstance(check.claim, Closure) for check in self.tested)
        scope = (
            f"{len(self.tested)} check{'s' * (len(self.tested) > 1)} at level {self.alpha:g} "
            f"(independences: {len(self.tested) - closing}, closures: {closing})"
        )
        if not (failures := self.failures):
            weakest = self.tested[0]
            return (
                f"Not rejected: the model passes {scope}.\n"
                f"The weakest is {weakest.claim} (corrected p = {weakest.adjusted_p_value:.3g})."
            )
        rows = [(str(each.claim), each.adjusted_p_value, each.suspect) for each in failures[:SHOWN]]
        table = tabulate(["claim", "corrected p", "look for"], rows)
        more = f"\n... and {len(failures) - SHOWN} more" * (len(failures) > SHOWN)
        return f"Rejected: the model fails {len(failures)} of {scope}.\n\n{table}{more}"


def _entry(check: Check) -> dict[str, Any]:
    kind = type(check.claim).__name__.lower()
    return dict(
        plain({**vars(check), "claim": str(check.claim), "kind": kind, **vars(check.claim)})
    )
