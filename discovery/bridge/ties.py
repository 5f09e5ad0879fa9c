"""Where an arrow and a hidden cause fit alike, the arrow stands, with two exceptions.

It leaves noise of uneven size, though the arrows that interventions confirm do not: a blurred sign
of a hidden cause does that. Or a hidden cause that is needed anyway would explain it too, and
it is not a curve with even noise.
"""

from collections.abc import Sequence

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.bridge.mechanism import Mechanism

FEWEST_CONFIRMED = 6
RARE = 0.15  # the share of the confirmed arrows that may be uneven, if noise is to count as even


def spare_arrows(mechanisms: list[Mechanism], arcs: Bools, regimes: Sequence[list[int]]) -> Bools:
    """`regimes` are those that target each variable, and `arcs` the confounded pairs."""
    tied, uneven, vouched = np.zeros((3, *arcs.shape), dtype=np.bool_)
    confirmed = []
    for variable, mechanism in enumerate(mechanisms):
        for parent, link in mechanism.parents.items():
            if regimes[parent] and not link.contested:
                confirmed.append(link.uneven or link.interacts)
            # A sign of a hidden cause is too blurred to interact with other parents.
            elif link.tied and not link.interacts:
                tied[parent, variable] = True
                uneven[parent, variable] = link.uneven and not regimes[parent]
                vouched[parent, variable] = link.curved and not link.uneven
    even = len(confirmed) >= FEWEST_CONFIRMED and sum(confirmed) <= RARE * len(confirmed)
    spare, doubtful = uneven & even, tied & ~vouched
    linked = arcs | doubtful | doubtful.T
    for cause, effect in np.argwhere(doubtful):
        third = linked[cause] & linked[effect] & (arcs[cause] | arcs[effect])
        spare[cause, effect] |= third.any()
    return np.asarray(spare)
