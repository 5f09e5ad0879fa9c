"""Discrete variables, for the methods that orient edges by noise terms, which these lack."""

import numpy as np

from kdc.core.knowledge import Constraints
from kdc.discovery.functional.additive import TERMS, Additive
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import closure, likeliest, related


def settle_discrete(data: Observations) -> Observations:
    """Fix each discrete variable's edges at those of the sparsest additive model.

    The method's search then takes them as known. Its result does not: they stay undirected unless
    the knowledge or the other edges say more.
    """
    if data.numeric.all():
        return data
    curves, known = Additive(data, TERMS), data.known
    free, arrows = np.outer(data.numeric, data.numeric), np.zeros_like(known.required)
    start = np.argsort(data.numeric, kind="stable").tolist()
    for effect, fit in likeliest(curves, related(curves), start).mechanisms.items():
        arrows[list(fit.inputs), effect] = True
    required = known.required | (arrows & ~free)
    precedes = closure(known.precedes | required)
    allowed = known.allowed & free & ~precedes.T | required
    data.known = Constraints(allowed, required, known.confoundable & free, precedes)
    data.notes.append(
        f"Discrete, so their edges come from a search for the sparsest graph: "
        f"{data.listing(~data.numeric)}. The method mixedlingam can orient them."
    )
    return data
