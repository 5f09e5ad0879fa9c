"""A fitted variable's noise term, as regressors for the variables after it."""

import numpy as np

from kdc.core.arrays import Bools, Ints
from kdc.discovery.bridge.gram.basis import expand, rescaled
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.gram.sums import Rows
from kdc.discovery.bridge.score.design import Block, Role

NOISE_TERMS = 6


def usual_terms(noise: Rows, bounds: Ints, hit: Bools, count: int) -> Rows:
    """Functions of each response's noise, and 0 where it is unknown or the regime is `hit`."""
    usual = noise.copy()
    for regime in hit.nonzero()[0]:
        usual[:, bounds[regime] : bounds[regime + 1]] = np.nan
    terms = [expand(rescaled(each), count) for each in usual]
    joined = terms[0] if len(terms) == 1 else np.concatenate(terms)
    return joined if len(joined) else np.zeros_like(noise[:1])


def noise_blocks(sample: Sample, variable: int, noise: Rows, hit: Bools, cut: Bools) -> list[Block]:
    """`hit` and `cut` are the regimes that target the variable, and those that cut it off."""
    unknown = np.isnan(noise[0])
    missing = unknown & ~sample.by_row(cut) if unknown.any() else None
    count = NOISE_TERMS if sample.continuous[variable] else 1
    terms = usual_terms(noise, sample.bounds, hit, count)
    blocks = [Block(Role.NOISE, (variable,), terms, missing)]
    for regime in (hit & ~cut).nonzero()[0]:
        span = sample.spans[regime]
        own = usual_terms(noise[:, span], sample.bounds, hit[:0], count)
        echo = np.zeros((len(own), noise.shape[1]), dtype=np.float32)
        echo[:, span] = own
        blocks.append(Block(Role.ECHO, (variable,), echo))
    return blocks
