"""A ball that certainly holds an integral: Gauss-Legendre rules, with a bound on their error.

FLINT has such a routine, but it cannot pass on the exception with which a time limit ends it.

>>> integrate(lambda z: 4 / (1 + z * z), arb(0), arb(1)).overlaps(arb.pi())
True
"""

from collections.abc import Callable
from functools import cache

from flint import acb, arb, ctx

BITS = 128
NODES = 24
TOLERANCE = 2.0**-70  # for each piece
MOST_PIECES = 600  # a smooth integrand needs under a hundred; past this the ball is merely wide
_ELLIPSE = 4  # the sum of its semi-axes, with foci at -1 and 1


def integrate(function: Callable[[acb], acb], low: arb, high: arb) -> arb:
    """The function must give an infinite ball wherever it may fail to be analytic."""
    with ctx.workprec(BITS):
        total, pending = arb(0), [((low + high) / 2, (high - low) / 2)]
        for count, (centre, radius) in enumerate(pending):
            error = _error(function, centre, radius)
            if error < TOLERANCE:
                values = (weight * function(acb(centre + radius * x)).real for x, weight in _rule())
                total += radius * sum(values, arb(0)) + arb(0, error.upper())
            elif count < MOST_PIECES:
                pending += [(centre + side * radius / 2, radius / 2) for side in (-1, 1)]
            else:
                total += 2 * radius * function(acb(centre + radius * arb(0, 1))).real
        return total


def _error(function: Callable[[acb], acb], centre: arb, radius: arb) -> arb:
    """It falls geometrically with the nodes, from the function's size on an ellipse around them."""
    box = acb(*(arb(0, (_ELLIPSE + side / _ELLIPSE) / 2) for side in (1, -1)))
    size = abs(function(centre + radius * box)) * abs(radius)
    return size * 64 / (15 * (_ELLIPSE**2 - 1) * _ELLIPSE ** (2 * (NODES - 1)))


@cache
def _rule() -> list[tuple[arb, arb]]:
    return [arb.legendre_p_root(NODES, k, weight=True) for k in range(NODES)]
