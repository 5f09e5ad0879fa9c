"""A fitted variable's noise term, in the forms that later steps use."""

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.bridge.basis import Rows, expand
from kdc.discovery.bridge.blankets import Fit
from kdc.discovery.bridge.design import Block, Role
from kdc.discovery.bridge.mechanism import Mechanism
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.scatter import regime_sums

NOISE_TERMS = 6
DECISIVE = 2.5  # standard errors by which a slope must reject one kind of intervention


def severed(sample: Sample, fits: list[Fit], hit: Bools) -> Bools:
    """`[regime, variable]`: whether the intervention cuts the target off from all its causes.

    In a soft regime the target still follows its usual regression, with slope 1; in a hard one the
    slope is 0. Where that cannot be seen, as at a root, the regime is taken to be hard only if
    nearly all that can be seen are.
    """
    hard, soft = np.zeros_like(hit), np.zeros_like(hit)
    for regime, variable in np.argwhere(hit):
        fit, span = fits[variable], sample.spans[regime]
        present = ~sample.missing[variable, span]
        if not fit.inputs or present.sum() < 3:
            continue
        values = sample.coarse[sample.starts[variable], span][present]
        usual = (fit.coefficients[0] @ sample.coarse[fit.columns, span])[present]
        (usual_square, cross), (_, square) = np.cov(usual, values)
        if usual_square > 0:
            slope = cross / usual_square
            error = np.sqrt(max(square / usual_square - slope**2, 0) / present.sum())
            hard[regime, variable] = slope < min(1 / 3, 1 - DECISIVE * error)
            soft[regime, variable] = slope > max(1 / 3, DECISIVE * error)
    return hit & ~soft if hard.sum() > 4 * soft.sum() + 1 else hard


def noise_blocks(
    sample: Sample, variable: int, mechanism: Mechanism, hit: Bools, cut: Bools
) -> list[Block]:
    noise = mechanism.noise
    unknown = np.isnan(noise[0])
    missing = unknown if unknown.any() else None
    usual = noise.copy()
    if mechanism.drift:
        present = (~unknown).astype(np.float32)
        sums = regime_sums(np.vstack([np.nan_to_num(noise), present]), sample.bounds, present)
        usual -= sample.by_row(sums[:, :-1].T / sums[:, -1].clip(1))
    for regime in np.flatnonzero(hit):
        usual[:, sample.spans[regime]] = np.nan
        if missing is not None and cut[regime]:
            missing[sample.spans[regime]] = False
    terms = np.nan_to_num(usual)
    rows = max(np.count_nonzero(usual[0] == usual[0]), 1)
    unit = np.sqrt(np.einsum("ij,ij->i", terms, terms) / np.float32(rows))[:, None] + np.float32(
        1e-9
    )
    terms /= unit
    if sample.continuous[variable] and len(curved := expand(usual[0] / unit[0], NOISE_TERMS)):
        terms = curved
    blocks = [Block(Role.NOISE, (variable,), terms, missing)]
    for regime in np.flatnonzero(hit & ~cut):
        span = sample.spans[regime]
        own = noise[:, span] / unit
        if (own == own).any():
            echo: Rows = np.zeros_like(noise)
            echo[:, span] = np.nan_to_num(own - np.nanmean(own, axis=1, keepdims=True))
            blocks.append(Block(Role.ECHO, (variable,), echo))
    return blocks
