"""A number, and how well it is known."""

from dataclasses import dataclass
from math import isfinite
from typing import Any, Literal

import sympy as sp

from kdc.core.errors import InputError
from kdc.core.exact.limit import OutOfReach
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.algebra.tidying import for_printing

Status = Literal["exact", "numeric", "undefined", "undecided"]

# A value by quadrature counts as different from another only past this many times its error.
SAFETY = 5
MOST_BITS = 14_000  # Python neither prints nor reads an integer that is much longer
ROUNDING = 1e-10  # what double precision may leave of a zero


class Undefined(OutOfReach, InputError):
    """What was asked for does not exist in this model. The message says why."""


@dataclass(frozen=True)
class Quantity:
    """`exact` holds for all values of the parameters, and `value` at the declared ones.

    A "numeric" quantity has only a value, with an estimate of its `error`. One that is "undefined"
    or "undecided" has neither, and its `note` says why.
    """

    status: Status
    exact: Expr | None = None
    value: float | None = None
    error: float = 0.0
    note: str = ""

    @staticmethod
    def known(exact: Expr, parameters: dict[Expr, Expr]) -> "Quantity":
        number = exact.xreplace(parameters).evalf(chop=1e-100)
        value = float(number) if number.is_Number else None
        return Quantity("exact", exact, value if value is not None and isfinite(value) else None)

    @staticmethod
    def missing(obstacle: OutOfReach) -> "Quantity":
        status: Status = "undefined" if isinstance(obstacle, Undefined) else "undecided"
        return Quantity(status, note=str(obstacle))

    @property
    def expression(self) -> Expr:
        """The closed form, or else the value as a SymPy float."""
        if self.exact is not None:
            return self.exact
        if self.value is not None:
            return sp.Float(self.value, 6)
        raise (Undefined if self.status == "undefined" else OutOfReach)(str(self))

    @property
    def margin(self) -> float:
        """How far the truth can be taken to lie from the value, at the most."""
        return SAFETY * self.error + ROUNDING

    @property
    def positive(self) -> bool:
        """Whether the value is clear of 0, by its margin."""
        return self.value is not None and self.value > self.margin

    @property
    def bits(self) -> int:
        """The length of the numbers in the closed form."""
        numbers = () if self.exact is None else self.exact.atoms(sp.Rational)
        return sum(each.p.bit_length() + each.q.bit_length() for each in numbers)

    def __float__(self) -> float:
        return float(self.expression) if self.value is None else self.value

    def __str__(self) -> str:
        if self.exact is not None and self.bits <= MOST_BITS:
            return str(for_printing(self.exact))
        if self.value is not None:
            return f"{self.value:.5g}" + (f" ± {self.error:.1g}" if self.error else "")
        return f"{self.status}: {self.note}"

    def to_dict(self) -> dict[str, Any]:
        printable = self.bits <= MOST_BITS
        return {
            "exact": str(self) if self.exact is not None and printable else None,
            "value": self.value,
            "error": None if self.value is None else self.error,
            "status": self.status,
            "note": self.note if printable else "the closed form has thousands of digits",
        }


ZERO = Quantity("exact", sp.S.Zero, 0.0)
