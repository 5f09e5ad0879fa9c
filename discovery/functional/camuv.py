"""CAM-UV (Maeda and Shimizu 2021): additive curves, with hidden causes and hidden mediators.

In a small set of dependent variables, one becomes the child of the others if its residual, on them
and on the parents it already has, is independent of their residuals. Pairs whose residuals stay
dependent are joined by a path through a hidden variable, which may be a cause or a mediator.
"""

from collections.abc import Sequence

from kdc.discovery.functional.additive import TERMS, Additive
from kdc.discovery.functional.discrete import settle_discrete
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.mechanisms import Mechanism
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import Ancestry, cliques, related
from kdc.discovery.functional.verdict import DECISIVE
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result

LARGEST_SET = 4


def discover(problem: Problem) -> Result:
    data = settle_discrete(Observations(problem))
    search = _Search(Additive(data, TERMS))
    search.run()
    parents = {each: fit.inputs for each, fit in enumerate(search.fits)}
    findings = Findings(search.curves, Additive(data, terms=1), parents)
    pairs = [pair for pair in findings.unjoined(range(len(data))) if search.joined[pair]]
    level = data.level / max(len(pairs), 1)
    findings.confound([pair for pair in pairs if search.dependent(*pair, level)], mediated=True)
    return findings.result(hidden=True)


class _Search:
    def __init__(self, curves: Additive) -> None:
        self.curves, self.data = curves, curves.data
        self.joined, self.ancestry = related(curves), Ancestry(self.data.known)
        self.fits = [curves.fit(each, self.data.required(each)) for each in range(len(self.data))]

    def run(self) -> None:
        """The clearest find is taken first, since each one changes the evidence for the others."""
        size, tried = 2, set[Mechanism](self.fits)
        while size <= LARGEST_SET:
            offers = []
            for members in cliques(self.joined, size):
                if self.data.budget.spent("Looking for parents"):
                    return
                offers += [each for each in self._offers(members) if each[1] not in tried]
            size = 2 if offers else size + 1
            settled = set[int]()
            for _, fit in sorted(offers, key=lambda offer: -offer[0]):
                if settled.isdisjoint([fit.variable, *fit.inputs]) and self.ancestry.admits(
                    fit.inputs, fit.variable
                ):
                    self.ancestry.add(fit.inputs, fit.variable)
                    self.fits[fit.variable] = fit
                    settled.add(fit.variable)
                    tried.add(fit)

    def dependent(self, a: int, b: int, level: float) -> bool:
        both = self.fits[a], self.fits[b]
        return self.curves.correlated(*both) or self.curves.misfit(*both) < level

    def _offers(self, members: Sequence[int]) -> list[tuple[float, Mechanism]]:
        """The members whose noise is independent as the others' child, each with its support."""
        curves, passed = self.curves, []
        for child in members:
            others, old = [each for each in members if each != child], self.fits[child]
            if set(others) & set(old.inputs) or not self.ancestry.admits(others, child):
                continue
            fit = curves.select(child, [*old.inputs, *others])
            if set(others) <= set(fit.inputs):
                p_value = min(curves.misfit(self.fits[each], fit) for each in others)
                if p_value > self.data.level / len(others):
                    passed.append((curves.support(fit, others), fit))
        return [offer for offer in passed if offer[0] > -DECISIVE]
