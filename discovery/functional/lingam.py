"""DirectLiNGAM (Shimizu et al. 2011): linear mechanisms, non-normal noise, no hidden causes.

The first variable in the order is the one that no other seems to cause. It is regressed out of the
rest, and the step repeats. Only the regressions that it enters change, so most pairs are weighed
once.
"""

from collections.abc import Sequence

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.discrete import settle_discrete
from kdc.discovery.functional.findings import Findings, in_order
from kdc.discovery.functional.noise import precedence
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import respecting
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result

RELATED = 2.5  # standard errors; a weaker correlation has no direction to weigh


def discover(problem: Problem) -> Result:
    return direct_lingam(Observations(problem, takes=["lags"]))


def direct_lingam(data: Observations) -> Result:
    lines = Additive(settle_discrete(data), terms=1)
    order = causal_order(lines)
    findings = Findings(lines, lines, in_order(lines, order))
    return findings.result(order=[data.names[each] for each in order])


def causal_order(lines: Additive) -> list[int]:
    data, precedes = lines.data, lines.data.known.precedes
    fits = [lines.fit(each) for each in range(len(data))]
    noise = np.array([lines.noise(fit) for fit in fits])
    units = np.array([_unit(each) for each in noise])
    leads = np.full((len(data),) * 2, np.nan)
    """`[a, b]`: the nats by which a seems to cause b, or NaN if that is yet to be weighed."""
    order, left = list[int](), np.ones(len(data), dtype=np.bool_)
    while left.any() and not data.budget.spent("Ordering the variables", len(order) / len(data)):
        free = np.flatnonzero(left & ~precedes[left].any(axis=0))
        for a in free[np.isnan(leads[np.ix_(free, free)]).any(axis=1)]:
            rivals = free[np.isnan(leads[a, free]) & (free != a)]
            leads[a, rivals] = leads[rivals, a] = leads[a, a] = 0
            for b in rivals[_related(units, a)[rivals]]:
                if lines.orients(a, b):
                    leads[a, b] = precedence(noise[a], noise[b])
                    leads[b, a] = -leads[a, b]
        among = leads[np.ix_(free, free)]
        root = int(free[np.lexsort((-among.sum(axis=1), (among.clip(max=0) ** 2).sum(axis=1)))[0]])
        order.append(root)
        left[root] = False
        for each in np.flatnonzero(left & _related(units, root)).tolist():
            fit = lines.select(each, [*fits[each].inputs, *fits[root].inputs, root])
            if fit is not fits[each]:
                fits[each], noise[each] = fit, lines.noise(fit)
                units[each], leads[each], leads[:, each] = _unit(noise[each]), np.nan, np.nan
    return respecting(precedes, [*order, *np.flatnonzero(left).tolist()])


def _unit(noise: Floats) -> Floats:
    filled = np.nan_to_num(noise)
    return np.asarray(filled / (np.linalg.norm(filled) or 1.0))


def _related(units: Floats, variable: int) -> Bools:
    return np.asarray(np.abs(units @ units[variable]) * np.sqrt(units.shape[1]) > RELATED)


def linear_pairs(lines: Additive, order: Sequence[int]) -> Bools:
    """The pairs that an arrow joins in this order. A blanket loses those whose effects cancel."""
    pairs = np.zeros_like(lines.curved)
    for effect, causes in in_order(lines, order).items():
        pairs[list(causes), effect] = True
    return pairs | pairs.T
