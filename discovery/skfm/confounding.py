"""Which pairs share a hidden cause: their noises depend, or a flow follows the other's noise."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Bools, Floats, Ints
from kdc.discovery.skfm.inputs import shapes
from kdc.discovery.skfm.slots import Mechanism
from kdc.geometry.estimated.invariance import normal_scores

FAINTEST = 0.1  # a correlation that two flows with the same parents can get from what both missed
TERMS = 3


@dataclass(frozen=True, eq=False)
class Dependence:
    """Symmetric matrices over the variables."""

    p_values: Floats
    strengths: Floats


def dependence(mechanisms: Mapping[int, Mechanism], regime: Ints, count: int) -> Dependence:
    """Correlate the level, size and skew of the noises, within the regimes that target neither."""
    terms, present = np.zeros((count, TERMS, len(regime))), np.zeros((count, len(regime)))
    for variable, mechanism in mechanisms.items():
        present[variable] = rows = ~np.isnan(mechanism.noise)
        z = normal_scores(_centred(mechanism.noise[rows], regime[rows]))
        frame, _ = np.linalg.qr(shapes(z).T)
        terms[variable][:, rows] = [_centred(each, regime[rows]) for each in frame.T]
    flat = terms.reshape(count * TERMS, -1)
    squares = ((flat @ flat.T) ** 2 / (flat**2 @ flat.T**2 + 1e-30)).reshape(
        count, TERMS, -1, TERMS
    )
    linear, total = squares[:, 0, :, 0], squares.sum(axis=(1, 3))
    p_values = 2 * np.minimum(chdtrc(1, linear), chdtrc(TERMS**2, total))
    excess = np.maximum(linear, total - TERMS**2) / np.maximum(present @ present.T, 1)
    return Dependence(p_values.clip(max=1), np.sqrt(excess).clip(max=1))


def _centred(values: Floats, regime: Ints) -> Floats:
    means = np.bincount(regime, values) / np.bincount(regime).clip(1)
    return np.asarray(values - means[regime])


def confounded(
    measured: Dependence, mechanisms: Mapping[int, Mechanism], confoundable: Bools, alpha: float
) -> Bools:
    """`alpha` is spent once on all pairs, and once on those with a common partner."""
    possible, followed = (
        confoundable & (measured.strengths >= FAINTEST),
        np.zeros_like(confoundable),
    )
    for variable, mechanism in mechanisms.items():
        followed[list(mechanism.partners), variable] = True
        for parent in set(mechanism.parents) - mechanism.partners:
            possible[parent, variable] = possible[variable, parent] = False
    followed |= followed.T
    found = possible & (measured.p_values * confoundable.sum() <= alpha)
    cousins = (found @ found) & ~found & confoundable
    # A chart is free of earlier noises, so it holds a part of each partner's: following it is
    # evidence only where no common partner explains that.
    found |= followed & ~cousins
    return np.asarray(found | (possible & cousins & (measured.p_values * cousins.sum() <= alpha)))
