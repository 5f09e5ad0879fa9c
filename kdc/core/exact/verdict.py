"""The three answers to a claim."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from kdc.core.exact.limit import SECONDS, OutOfReach, within


class Status(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


PROVED, REFUTED, UNDECIDED = Status


@dataclass(frozen=True)
class Verdict:
    """`reason` is the ground of a proof, the counterexample, or what stood in the way."""

    status: Status
    reason: str = ""

    def __bool__(self) -> bool:
        return self.status is PROVED

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}" if self.reason else str(self.status)

    def negated(self) -> "Verdict":
        opposite = {PROVED: REFUTED, REFUTED: PROVED, UNDECIDED: UNDECIDED}
        return Verdict(opposite[self.status], self.reason)

    def at(self, place: str) -> "Verdict":
        """The same verdict, with the case that it is about before its reason."""
        return Verdict(self.status, f"{place}: {self.reason}") if place else self


def every(verdicts: Iterable[Verdict], reason: str) -> Verdict:
    """The conjunction. It stops at the first refutation; `reason` is the ground if all hold."""
    result = Verdict(PROVED, reason)
    for verdict in verdicts:
        if verdict.status is REFUTED:
            return verdict
        if result and not verdict:
            result = verdict
    return result


def attempt(decide: Callable[[], Verdict], seconds: float = SECONDS) -> Verdict:
    """The verdict, or undecided where closed forms, time or the stack run out."""
    try:
        return within(seconds, decide)
    except OutOfReach as obstacle:
        return Verdict(UNDECIDED, str(obstacle))
