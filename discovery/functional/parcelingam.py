"""ParceLiNGAM (Tashiro et al. 2014): as much of a linear order as hidden causes leave visible.

Variables are taken off the top while one is independent of the others' residuals on it, and off
the bottom while one has a residual that is independent of the others. In what is left, a variable
may still be the sink of a smaller parcel. The paper tries every subset. Here each variable's
parcel starts as its predictors, and loses the most dependent one until the test passes.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Bools
from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.mechanisms import Inputs
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import Ancestry
from kdc.discovery.functional.verdict import Pair
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result

LEVEL = 0.1  # for all the steps together


def discover(problem: Problem) -> Result:
    data = Observations(problem)
    lines = Additive(data, terms=1)
    parents, confounded, blocks = parcel_graph(lines)
    findings = Findings(lines, lines, parents)
    findings.confound(confounded)
    return findings.result(hidden=True, order=[[data.names[k] for k in each] for each in blocks])


def parcel_graph(lines: Additive) -> tuple[dict[int, Inputs], list[Pair], list[list[int]]]:
    """The parents, the pairs that stay correlated, and the order, with the middle as one block."""
    parcels = _Parcels(lines)
    top, middle, bottom = parcels.top, parcels.middle, parcels.bottom
    order, ancestry = [*top, *middle, *bottom], parcels.ancestry()
    fits = {
        each: lines.select(each, {*top, *ancestry[each]} if each in middle else order[:at])
        for at, each in enumerate(order)
    }
    confounded = [
        (a, b)
        for a, b in combinations(middle, 2)
        if a not in fits[b].inputs
        and b not in fits[a].inputs
        and lines.correlated(fits[a], fits[b])
    ]
    blocks = [*([each] for each in top), *filter(None, [middle]), *([each] for each in bottom)]
    return {each: fit.inputs for each, fit in fits.items()}, confounded, blocks


class _Parcels:
    def __init__(self, lines: Additive) -> None:
        self.lines, self.data = lines, lines.data
        self.level = (self.data.settings.alpha or LEVEL) / (len(self.data) - 1)
        self.top: list[int] = []
        self.middle = list(range(len(self.data)))
        self.bottom: list[int] = []
        precedes = self.data.known.precedes
        while self.middle and not self.data.budget.spent("Ordering the variables"):
            if (sink := self._take(precedes.T, self._as_sink)) >= 0:
                self.bottom.insert(0, sink)
            elif (root := self._take(precedes, self._as_root)) >= 0:
                self.top.append(root)
            else:
                break

    def ancestry(self) -> Ancestry:
        """Within the middle. The surest parcels come first, in case they contradict others."""
        ancestry, found = Ancestry(self.data.known), []
        for sink in self.middle:
            if self.data.budget.spent("Looking for parcels"):
                break
            parcel = [each for each in self.middle if ancestry.admits([each], sink)]
            while tests := self._sink_tests(sink, parcel):
                parcel = list(tests)
                if (p_value := _combined(tests.values())) > self.level:
                    found.append((p_value, sink, parcel))
                    break
                parcel.remove(min(tests, key=tests.__getitem__))
        for _, sink, parcel in sorted(found, reverse=True):
            if ancestry.admits(parcel, sink):
                ancestry.add(parcel, sink)
        return ancestry

    def _take(self, bars: Bools, test: Callable[[int], float]) -> int:
        """Remove the most independent variable from the middle, or give -1 if none passes."""
        free = [each for each in self.middle if not bars[self.middle, each].any()]
        p_values = {each: test(each) for each in free}
        best = max(p_values, key=p_values.__getitem__)
        if p_values[best] <= self.level:
            return -1
        self.middle.remove(best)
        return best

    def _as_root(self, root: int) -> float:
        own = self.lines.select(root, self.top)
        fits = (self.lines.select(each, [*self.top, root]) for each in self.middle if each != root)
        return _combined([self.lines.misfit(own, fit) for fit in fits if root in fit.inputs])

    def _as_sink(self, sink: int) -> float:
        return _combined(self._sink_tests(sink, self.middle).values())

    def _sink_tests(self, sink: int, parcel: Sequence[int]) -> dict[int, float]:
        lines = self.lines
        fit = lines.select(sink, [*self.top, *parcel])
        causes = (each for each in fit.inputs if each not in self.top)
        return {each: lines.misfit(lines.select(each, self.top), fit) for each in causes}


def _combined(p_values: Iterable[float]) -> float:
    """By Fisher's method."""
    logs = np.log(np.fromiter(p_values, dtype=np.float64) + np.finfo(float).tiny)
    return float(chdtrc(2 * len(logs), -2 * logs.sum())) if len(logs) else 1.0
