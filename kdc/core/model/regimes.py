"""Interventions, and the regimes that are made of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from kdc.core.model.expressions import Expression

CONTROL = "obs"


@dataclass(frozen=True)
class Intervention:
    """A change to one mechanism.

    With "do", `value` is the new mechanism: a constant (point), a draw (stochastic), or either one
    of other variables (policy). "shift" adds it. "scale" multiplies the target's own noise by it,
    about the target's mean given all its parents.
    """

    kind: Literal["do", "shift", "scale"]
    target: str
    value: Expression


@dataclass(frozen=True)
class Regime:
    """Interventions that are made together. Several on one target apply in turn."""

    name: str
    interventions: tuple[Intervention, ...] = ()

    def __iter__(self) -> Iterator[Intervention]:
        return iter(self.interventions)

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.target for each in self.interventions))
