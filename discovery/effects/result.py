"""What `kdc effect` answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from math import floor, log10
from typing import Any

from kdc.core.display import Displayed
from kdc.core.graph.identification.routes import Route, condition

MOST_PLACES = 6  # to either side of the decimal point


@dataclass(frozen=True)
class Estimate:
    estimand: str
    value: float
    stderr: float
    interval: tuple[float, float]
    route: Route
    method: str
    rows: int
    assumptions: tuple[str, ...]
    covariates: tuple[str, ...] = ()
    through: tuple[str, ...] = ()
    """The mediators or the instruments."""
    regimes: tuple[str, ...] = ()
    """The experiments that it uses."""
    pieces: tuple["Estimate", ...] = ()
    """For the slope of a curve: the effects of a few steps along it."""
    when: tuple[str, ...] = ()
    """The readings of the open marks under any of which it holds. None are listed if under all."""


@dataclass(frozen=True)
class Gap:
    """Why there is no estimate."""

    reason: str
    identified: bool
    """The graph allows one, and it is the rows that do not."""
    when: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Effect(Displayed):
    """An estimate for each contrast; on a graph with open marks, for each way of reading them."""

    treatment: str
    outcome: str
    level: float
    estimates: tuple[Estimate, ...]
    gaps: tuple[Gap, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def identified(self) -> bool:
        """Whether the graph, with the experiments, leaves one value for the effect."""
        settled = not any(each.when for each in self.estimates)
        return settled and all(gap.identified and not gap.when for gap in self.gaps)

    @property
    def status(self) -> str:
        if self.estimates:
            return "estimated" if self.identified else "possible values"
        return "not estimated" if self.identified else "not identified"

    @property
    def estimate(self) -> Estimate | None:
        """The estimate, if there is exactly one and it holds under every reading."""
        return self.estimates[0] if self.identified and len(self.estimates) == 1 else None

    @property
    def assumptions(self) -> tuple[str, ...]:
        every = (part for each in self.estimates for part in (each, *each.pieces))
        return tuple(dict.fromkeys(premise for part in every for premise in part.assumptions))

    def to_dict(self) -> dict[str, Any]:
        estimates = [_plain(each) for each in self.estimates]
        only = estimates[0] if self.estimate else {}
        return {
            "treatment": self.treatment,
            "outcome": self.outcome,
            "status": self.status,
            "identified": self.identified,
            "estimate": only.get("value"),
            **{key: only.get(key) for key in ("stderr", "interval", "route", "estimand")},
            "level": self.level,
            "assumptions": list(self.assumptions),
            "reason": "; ".join(gap.reason for gap in self.gaps) or None,
            "estimates": estimates,
            "gaps": [_plain(gap) for gap in self.gaps],
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        verdict = {"estimated": "", "possible values": " depends on how the open marks are read"}
        ending = verdict.get(self.status, f" is {self.status}")
        yield f"The effect of {self.treatment} on {self.outcome}{ending}:"
        for (when, method, rows), group in groupby(self.estimates, _source):
            yield from condition(when)
            for each in group:
                yield f"  {self._measured(each)}"
                yield f"    is {each.estimand}"
                if each.pieces:
                    yield "    and hides a curve:"
                    yield from (f"      {p.estimand} = {self._measured(p)}" for p in each.pieces)
            yield f"    by {method}" + (f", on {rows:,} rows" if rows else "")
        for gap in self.gaps:
            yield from condition(gap.when)
            yield f"  {'no estimate: ' if self.estimates else ''}{gap.reason}"
        if self.assumptions:
            yield "It assumes that"
            yield from (f"  - {each}" for each in self.assumptions)

    def _measured(self, estimate: Estimate) -> str:
        if estimate.route is Route.NO_PATH:
            return "0"
        value, low, high = _rounded(estimate.value, *estimate.interval)
        return f"{value}  ({self.level * 100:g}% interval {low} to {high})"


def _rounded(value: float, low: float, high: float) -> list[str]:
    """To the place of the third digit of the interval's width.

    >>> _rounded(1234.5678, 1233.9, 1235.2), _rounded(3.14159e-9, 1e-9, 5e-9)
    (['1234.57', '1233.90', '1235.20'], ['3.142e-09', '1e-09', '5e-09'])
    """
    places = 2 - floor(log10(high - low)) if high > low else MOST_PLACES + 1
    style = f".{max(places, 0)}f" if abs(places) <= MOST_PLACES else ".4g"
    return [format(each, style) for each in (value, low, high)]


def _source(estimate: Estimate) -> tuple[tuple[str, ...], str, int]:
    return estimate.when, estimate.method, estimate.rows


def _plain(item: Estimate | Gap) -> dict[str, Any]:
    content = {k: list(v) if isinstance(v, tuple) else v for k, v in vars(item).items()}
    if isinstance(item, Estimate):
        content |= {"route": item.route.value, "pieces": [*map(_plain, item.pieces)]}
    return content
