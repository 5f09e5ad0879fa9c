"""Where an arrow and a hidden cause fit alike, the arrow stands, with two exceptions.

A tie does not count against an arrow that interacts with others: a sign of a hidden cause is too
blurred to do that.
"""

from collections.abc import Callable, Sequence

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.bridge.score.contest import Link
from kdc.discovery.bridge.score.task import Mechanism

FEWEST_CONFIRMED = 6
RARE = 0.15  # the share of the confirmed arrows that may be uneven, if noise is to count as even


def late_roots(mechanisms: list[Mechanism], regimes: Sequence[list[int]]) -> Bools:
    """`[root, partner]`: one without parents or regimes came after one that it could cause."""
    late = np.zeros((len(mechanisms), len(mechanisms)), dtype=np.bool_)
    for variable, mechanism in enumerate(mechanisms):
        if not regimes[variable] and not mechanism.parents:
            late[variable, list(mechanism.partners)] = True
    return late


def uneven_arrows(mechanisms: list[Mechanism], regimes: Sequence[list[int]]) -> Bools:
    """Those that leave noise of uneven size, as a blurred sign of a hidden cause does.

    That counts only if the arrows which the `regimes` on each variable confirm leave it even.
    """
    confirmed = [
        link.uneven or link.interacts
        for mechanism in mechanisms
        for parent, link in mechanism.parents.items()
        if regimes[parent] and not link.contested
    ]
    even, sure = sum(confirmed) <= RARE * len(confirmed), len(confirmed) >= FEWEST_CONFIRMED
    return _tied(
        mechanisms,
        lambda parent, link: (
            even and not regimes[parent] and (link.on_spread or (sure and link.uneven))
        ),
    )


def spare_arrows(mechanisms: list[Mechanism], arcs: Bools, regimes: Sequence[list[int]]) -> Bools:
    """Those that a hidden cause could explain which is needed anyway, for another side of a
    triangle. A curve that leaves even noise is not among them, unless regimes on its tail leave
    it in doubt."""
    spare = _tied(mechanisms, lambda _, link: link.uneven or not link.curved)
    for variable, mechanism in enumerate(mechanisms):
        for parent, link in mechanism.parents.items():
            spare[parent, variable] |= link.contested and bool(regimes[parent])
    linked = arcs | spare | spare.T
    for cause, effect in np.argwhere(spare):
        spare[cause, effect] = (linked[cause] & linked[effect] & (arcs[cause] | arcs[effect])).any()
    return spare


def _tied(mechanisms: list[Mechanism], wanted: Callable[[int, Link], bool]) -> Bools:
    tied = np.zeros((len(mechanisms), len(mechanisms)), dtype=np.bool_)
    for variable, mechanism in enumerate(mechanisms):
        for parent, link in mechanism.parents.items():
            if link.tied and not link.interacts and wanted(parent, link):
                tied[parent, variable] = True
    return tied
