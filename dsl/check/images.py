"""What functions and comparisons make of intervals."""

import math
from functools import partial, reduce
from types import SimpleNamespace

from kdc.core.model.functions import COMPARISONS, FUNCTIONS
from kdc.core.model.spaces import BOOL
from kdc.dsl.check.bounds import ANY, Bounds, End, bounds_of

FLAT_SOMEWHERE = frozenset({"floor", "sign", "relu"})
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
SCALARS = SimpleNamespace(
    **vars(math),
    maximum=max,
    sign=lambda x: (x > 0) - (x < 0),
    logaddexp=lambda x, y: max(x, y) + math.log1p(math.exp(-abs(x - y))),
)
"""As much of NumPy as the increasing functions need, for one float."""


def larger(first: Bounds, second: Bounds) -> Bounds:
    return Bounds((first & second).low, (first | second).high, first.whole and second.whole)


def increased(name: str, bounds: Bounds) -> Bounds:
    function = FUNCTIONS[name]
    if name == "relu":
        return larger(bounds, Bounds.point(0))
    image = bounds.through(partial(function.numeric, SCALARS))
    if name in FLAT_SOMEWHERE:
        return Bounds(End.at(image.low.value), End.at(image.high.value), whole=True)
    return image & bounds_of(function.result)


def raised(base: Bounds, exponent: Bounds) -> Bounds:
    """A power of a base that is not negative."""
    image = increased("exp", increased("log", base) * exponent)
    return image | Bounds.point(0) if base.holds(0) else image


def compared(operator: str, gap: Bounds) -> Bounds:
    signs = [-1] * (not gap.above(0)) + [0] * gap.holds(0) + [1] * (not gap.below(0))
    outcomes = [Bounds.point(COMPARISONS[operator](sign, 0)) for sign in signs]
    return reduce(Bounds.__or__, outcomes) if outcomes else bounds_of(BOOL)


def satisfying(operator: str, other: Bounds, own: Bounds) -> Bounds:
    """Bounds on x, given `x operator y` and bounds on y."""
    if operator == "==":
        return other
    if operator == "!=":
        low, high = (
            End(end.value, end.closed and end.value != other.only) for end in (own.low, own.high)
        )
        return Bounds(low, high)
    if operator in {"<", "<="}:
        return -satisfying(MIRRORED[operator], -other, -own)
    return Bounds(End(other.low.value, other.low.closed and operator == ">="), ANY.high)
