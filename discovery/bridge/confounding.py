"""Which noise terms depend on each other."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Bools, Floats
from kdc.discovery.bridge.basis import expand
from kdc.discovery.bridge.mechanism import Mechanism
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.scatter import CHUNK, regime_sums

FAINTEST = 0.1
SHARED_MISFIT = 0.25
WILDEST = 5.0  # standard deviations at which a noise term is clipped


@dataclass(frozen=True, eq=False)
class Dependence:
    """Symmetric matrices over the variables."""

    p_values: Floats
    strengths: Floats


def dependence(sample: Sample, mechanisms: list[Mechanism], hit: Bools) -> Dependence:
    """Correlate the noise terms, and their sizes, within the regimes that target neither."""
    blocks = []
    for variable, mechanism in enumerate(mechanisms):
        noise = mechanism.standard_noise().copy()
        for regime in np.flatnonzero(hit[:, variable]):
            noise[:, sample.spans[regime]] = np.nan
        present = noise[0] == noise[0]
        terms = np.nan_to_num(noise)
        unit = np.sqrt(terms[0] @ terms[0] / max(present.sum(), 1)) + 1e-9
        if sample.continuous[variable]:
            curved = expand(
                (noise[0] / np.float32(unit)).clip(-WILDEST, WILDEST),
                2 if mechanism.spread is None else 1,
            )
            terms = curved if len(curved) else terms
        counts = np.bincount(sample.regime, present, len(hit)).clip(1)
        means = (regime_sums(terms, sample.bounds, present.astype(np.float32)).T / counts).astype(
            np.float32
        )
        blocks.append((terms - np.repeat(means, np.diff(sample.bounds), axis=1)) * present)
    widths = np.array([len(block) for block in blocks])
    starts = np.cumsum(widths) - widths
    cross, variance = np.zeros((2, widths.sum(), widths.sum()))
    for start in range(0, len(sample.regime), CHUNK):
        chunk = np.concatenate([block[:, start : start + CHUNK] for block in blocks])
        cross += chunk @ chunk.T
        chunk *= chunk
        variance += chunk @ chunk.T
    scale = np.sqrt(cross.diagonal()) + 1e-9

    def pooled(entries: Floats) -> Floats:
        return np.add.reduceat(np.add.reduceat(entries, starts, 0), starts, 1)

    squares = cross**2 / (variance + 1e-9)
    linear = chdtrc(1, squares[np.ix_(starts, starts)])
    general = chdtrc(np.outer(widths, widths), pooled(squares))
    strengths = np.sqrt(pooled((cross / np.outer(scale, scale)) ** 2)).clip(max=1)
    return Dependence((2 * np.minimum(linear, general)).clip(max=1), strengths)


def confounded(
    measured: Dependence, mechanisms: list[Mechanism], confoundable: Bools, alpha: float
) -> Bools:
    rough = np.array([each.interplay for each in mechanisms])
    faintest = np.maximum(FAINTEST, SHARED_MISFIT * np.maximum.outer(rough, rough))
    possible = confoundable & (measured.strengths >= faintest)
    for variable, mechanism in enumerate(mechanisms):
        for parent in mechanism.parents.keys() - mechanism.partners.keys():
            possible[parent, variable] = possible[variable, parent] = False
    found = possible & (measured.p_values * confoundable.sum() / 2 <= alpha / 2)
    cousins = (found.astype(np.float32) @ found > 0) & ~found & confoundable
    return np.asarray(found | (possible & cousins & (measured.p_values * cousins.sum() <= alpha)))
