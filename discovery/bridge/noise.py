"""A fitted variable's noise term, as regressors for the variables after it."""

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.bridge.basis import Rows, expand
from kdc.discovery.bridge.design import Block, Role
from kdc.discovery.bridge.sample import Sample

NOISE_TERMS = 6


def noise_blocks(sample: Sample, variable: int, noise: Rows, hit: Bools, cut: Bools) -> list[Block]:
    """`hit` and `cut` are the regimes that target the variable, and those that cut it off."""
    unknown = np.isnan(noise[0])
    usual = np.where(sample.by_row(hit), np.float32(np.nan), noise)
    terms = np.where(usual == usual, usual, 0)
    rows = np.float32(max(np.count_nonzero(usual[0] == usual[0]), 1))
    unit = np.sqrt(np.einsum("ij,ij->i", terms, terms) / rows)[:, None] + np.float32(1e-9)
    terms /= unit
    if sample.continuous[variable] and len(curved := expand(usual[0] / unit[0], NOISE_TERMS)):
        terms = curved
    missing = unknown & ~sample.by_row(cut) if unknown.any() else None
    blocks = [Block(Role.NOISE, (variable,), terms, missing)]
    for regime in np.flatnonzero(hit & ~cut):
        span = sample.spans[regime]
        if not unknown[span].all():
            own, echo = noise[:, span] / unit, np.zeros_like(noise)
            echo[:, span] = np.nan_to_num(own - np.nanmean(own, axis=1, keepdims=True))
            blocks.append(Block(Role.ECHO, (variable,), echo))
    return blocks
