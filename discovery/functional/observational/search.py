"""The sparsest additive model, with hidden causes where the noise shows them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Bools
from kdc.discovery.bridge.blankets import blanket
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.functional.observational.equations import Equation, Equations
from kdc.discovery.functional.observational.evidence import Evidence
from kdc.discovery.functional.observations import renumbered
from kdc.discovery.functional.orders import OrderSearch
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result

ROUNDS = 4
import os
LEVEL = float(os.environ.get("LV",1e-3))


def discover(problem: Problem) -> Result:
    sample = Sample(problem.table)
    known = renumbered(problem.constraints, sample.columns)
    equations = Equations(sample, known)
    joinable = known.allowed | known.allowed.T | known.confoundable
    related = (_blankets(sample, joinable) | known.required | known.required.T) & joinable
    search = OrderSearch(equations.fit, related, known.precedes, range(len(sample)))
    search.climb(problem.budget)
    gains = {(p, v): g for v, e in search.mechanisms.items() for p, g in equations.curvature(v, e).items()}
    if sum(g > 0.015 for g in gains.values()) < 0.35 * len(gains) + 1:
        kept = ~np.outer(equations.smooth, equations.smooth)
        for (a, b), gain in gains.items():
            kept[a, b] = kept[b, a] = kept[a, b] or gain > 0.12
        equations.curved &= kept
        equations.reprice(equations.arrow_costs, np.where(known.confoundable, float(os.environ.get('P0',np.inf))*equations.price, np.inf))
        search = OrderSearch(equations.fit, related, known.precedes, search.order)
        search.climb(problem.budget)
    evidence = Evidence(equations, search.mechanisms, problem.settings.alpha or LEVEL, related)
    from kdc.discovery.functional.observational.hidden import Hidden, PP
    related = related | (evidence.correlated() & joinable)
    partners = np.where(known.confoundable, PP * equations.price, np.inf)
    equations.reprice(equations.arrow_costs, partners)
    hid = Hidden(equations)
    search = OrderSearch(hid.fit, related, known.precedes, search.order).climb(problem.budget)
    evidence = Evidence(equations, search.mechanisms, evidence.level, related)
    if os.environ.get('B2'):
        equations.reprice(*evidence.prices(True))
        search = OrderSearch(equations.fit, related, known.precedes, search.order)
        if os.environ['B2']=='2': search.climb(problem.budget)
        evidence = Evidence(equations, search.mechanisms, evidence.level, related)
    return evidence.verdict().result()


def _blankets(sample: Sample, joinable: Bools) -> Bools:
    related, untouched = np.zeros_like(joinable), np.zeros(len(sample.counts), dtype=np.bool_)
    for variable, among in enumerate(joinable):
        related[variable, blanket(sample, variable, among, untouched, 0.0).inputs] = True
    return related | related.T
