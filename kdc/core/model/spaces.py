"""The objects of the category: spaces, and their products as tuples of wires."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Numbers:
    """An interval of real numbers, or of whole ones. `strict` leaves the lower end out."""

    name: str
    low: float = -inf
    high: float = inf
    strict: bool = False
    whole: bool = False


@dataclass(frozen=True)
class Finite:
    """Named states. Interpreters code them 0, 1, ... in this order."""

    name: str
    states: tuple[str, ...]


Space = Numbers | Finite
Wires = tuple[Space, ...]
"""A product of spaces. The empty product is the monoidal unit."""

REAL = Numbers("Real")
POSITIVE = Numbers("Positive", low=0, strict=True)
UNIT = Numbers("Unit", low=0, high=1)
COUNT = Numbers("Count", low=0, whole=True)
BOOL = Finite("Bool", ("false", "true"))
SPACES: dict[str, Space] = {space.name: space for space in (REAL, POSITIVE, UNIT, COUNT, BOOL)}


def is_discrete(space: Space) -> bool:
    return isinstance(space, Finite) or space.whole


def includes(outer: Space, inner: Space) -> bool:
    """Whether a wire of the inner space may be plugged in where the outer is expected.

    >>> includes(REAL, COUNT), includes(POSITIVE, UNIT)
    (True, False)
    """
    return outer == inner or (outer == REAL and isinstance(inner, Numbers))


def fits(given: Wires, expected: Wires) -> bool:
    return len(given) == len(expected) and all(map(includes, expected, given))


def describe(wires: Wires) -> str:
    """
    >>> describe((REAL, BOOL)), describe(())
    ('Real * Bool', '()')
    """
    return " * ".join(space.name for space in wires) or "()"
