"""ParceLiNGAM (Tashiro et al. 2014): as much of a linear order as hidden causes leave visible.

Variables are taken off the top while one is independent of the others' residuals on it, and off
the bottom while one has a residual that is independent of the others. In what is left, a variable
may still be the sink of a smaller parcel. The paper tries every subset. Here each variable's
parcel starts as its predictors, and loses the most dependent one until the test passes.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.special import chdtrc

from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.discrete import settle_discrete
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import Ancestry, related
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result

LEVEL = 0.05  # for all the steps together


def discover(problem: Problem) -> Result:
    data = settle_discrete(Observations(problem))
    lines = Additive(data, terms=1)
    parcels = _Parcels(lines)
    top, middle, bottom = parcels.top, parcels.middle, parcels.bottom
    order, ancestry = [*top, *middle, *bottom], parcels.ancestry()
    parents = {
        each: lines.select(each, {*top, *ancestry[each]} if each in middle else order[:at]).inputs
        for at, each in enumerate(order)
    }
    findings = Findings(lines, lines, parents)
    findings.confound([pair for pair in findings.unjoined(middle) if findings.correlated(*pair)])
    blocks = [*([each] for each in top), *filter(None, [middle]), *([each] for each in bottom)]
    return findings.result(hidden=True, order=[[data.names[k] for k in each] for each in blocks])


class _Parcels:
    def __init__(self, lines: Additive) -> None:
        self.lines, self.data, self.joined = lines, lines.data, related(lines)
        self.level = (self.data.settings.alpha or LEVEL) / (len(self.data) - 1)
        self.top: list[int] = []
        self.middle = list(range(len(self.data)))
        self.bottom: list[int] = []
        while self.middle and not self.data.budget.spent("Ordering the variables"):
            if not (offers := list(self._offers())):
                break
            _, is_root, variable = max(offers)
            self.middle.remove(variable)
            if is_root:
                self.top.append(variable)
            else:
                self.bottom.insert(0, variable)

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

    def _offers(self) -> Iterator[tuple[float, bool, int]]:
        """The roots and the sinks that pass the test, with the least margin of their arrows."""
        lines, top, precedes = self.lines, self.top, self.data.known.precedes
        tops = {each: lines.select(each, top) for each in self.middle}
        for each in self.middle:
            if not precedes[self.middle, each].any():
                own = tops[each]
                moved = (k for k in self.middle if k != each and lines.correlated(own, tops[k]))
                fits = [lines.select(k, [*top, each]) for k in moved]
                fits = [fit for fit in fits if each in fit.inputs]
                if _combined(lines.misfit(own, fit) for fit in fits) > self.level:
                    yield (
                        min((lines.support(fit, [each]) for fit in fits), default=np.inf),
                        True,
                        each,
                    )
            if precedes[each, self.middle].any():
                continue
            near = [k for k in self.middle if self.joined[k, each]]
            if _combined(self._sink_tests(each, near).values()) > self.level:
                yield lines.support(lines.select(each, [*top, *near]), near), False, each

    def _sink_tests(self, sink: int, parcel: Sequence[int]) -> dict[int, float]:
        lines = self.lines
        fit = lines.select(sink, [*self.top, *parcel])
        causes = (each for each in fit.inputs if each not in self.top)
        return {each: lines.misfit(lines.select(each, self.top), fit) for each in causes}


def _combined(p_values: Iterable[float]) -> float:
    """By Fisher's method."""
    logs = np.log(np.fromiter(p_values, dtype=np.float64) + np.finfo(float).tiny)
    return float(chdtrc(2 * len(logs), -2 * logs.sum())) if len(logs) else 1.0
