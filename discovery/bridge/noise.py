"""A fitted variable's noise term, as regressors for the variables after it."""

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.bridge.basis import expand, rescaled
from kdc.discovery.bridge.design import Block, Role
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.sums import Rows

NOISE_TERMS = 6


def usual_terms(sample: Sample, variable: int, noise: Rows, hit: Bools, count: int) -> Rows:
    """Functions of the noise term, and 0 where it is unknown or the regime is `hit`."""
    usual = noise.copy()
    for regime in hit.nonzero()[0]:
        usual[:, sample.spans[regime]] = np.nan
    terms = [expand(rescaled(each), count if sample.continuous[variable] else 1) for each in usual]
    joined = terms[0] if len(terms) == 1 else np.concatenate(terms)
    return joined if len(joined) else np.zeros_like(noise[:1])


def noise_blocks(sample: Sample, variable: int, noise: Rows, hit: Bools, cut: Bools) -> list[Block]:
    """`hit` and `cut` are the regimes that target the variable, and those that cut it off."""
    unknown = np.isnan(noise[0])
    missing = unknown & ~sample.by_row(cut) if unknown.any() else None
    terms = usual_terms(sample, variable, noise, hit, NOISE_TERMS)
    blocks = [Block(Role.NOISE, (variable,), terms, missing)]
    for regime in (hit & ~cut).nonzero()[0]:
        span = sample.spans[regime]
        own = usual_terms(sample, variable, noise[:, span], hit[:0], NOISE_TERMS)
        echo = np.zeros((len(own), noise.shape[1]), dtype=np.float32)
        echo[:, span] = own
        blocks.append(Block(Role.ECHO, (variable,), echo))
    return blocks
