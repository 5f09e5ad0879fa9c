"""The conditional of a variable as an average over the latents of its district.

By Tian's factorisation, p(x_k | x_1..x_(k-1)) is the mean of p(x_k | parents, latents) under the
weights p(latents) times p(x_j | parents, latents) for the earlier members j of the district.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import product
from math import prod

import numpy as np
import scipy
import sympy as sp

from kdc.core.arrays import Floats
from kdc.geometry.exact.algebra.calculus import RealIntegral, logarithm
from kdc.geometry.exact.algebra.compiling import Evaluator
from kdc.geometry.exact.algebra.rules import nested_rule
from kdc.geometry.exact.algebra.special import Expr, normal_density, probit
from kdc.geometry.exact.laws.inversion import law_of
from kdc.geometry.exact.laws.sources import Source
from kdc.geometry.exact.laws.system import Equation, behind, sources_of

UPPER_TAIL = 5  # past this score, the chance of falling below has lost half of its digits
MOST_STATES = 1024  # joint states that are summed; further finite latents are integrated
FEWEST_COUNTS = 16  # of a Poisson latent, at level 0; each level doubles them


class Averaged:
    """The conditional of the last of these members of a district."""

    def __init__(self, district: Sequence[Equation]) -> None:
        readers = Counter(source for member in district for source in member.sources)
        shared = {source for source, count in readers.items() if count > 1}
        laws = [law_of(member, shared) for member in district]
        self.symbol, self.law = district[-1].symbol, laws[-1]
        self.laws = [law.everywhere(each.symbol) for law, each in zip(laws, district, strict=True)]
        formulas = sp.Tuple(*(formula for law in self.laws for formula in law.formulas))
        self.hidden = behind(formulas, sources_of(district))
        self.reads = frozenset().union(*({each.symbol} | each.reads for each in district))
        self._summed: list[Source] = []
        for source in self.hidden:
            if 0 < prod(len(each.masses) for each in (*self._summed, source)) <= MOST_STATES:
                self._summed.append(source)
        self._scores = [each.score for each in self.hidden if each not in self._summed]
        self._counted = self._summed + [each for each in self.hidden if each.family == "Poisson"]
        self._grid = cache(self._new_grid)

    @cached_property
    def chart(self) -> Expr:
        return probit(self._average(self.laws[-1].below) if self.hidden else self.law.below)

    @cached_property
    def density(self) -> Expr:
        """The conditional density or mass."""
        return self._average(self.laws[-1].density)

    @cached_property
    def log_density(self) -> Expr:
        return logarithm(self.density)

    @property
    def closed(self) -> bool:
        """Whether its formulas are free of integrals."""
        return not self._scores

    def _average(self, formula: Expr) -> Expr:
        weight = sp.Mul(*(law.density for law in self.laws[:-1]))
        total = self._integral(weight) if len(self.laws) > 1 else 1
        return self._integral(formula * weight) / total

    def _integral(self, formula: Expr) -> Expr:
        for source in reversed(self.hidden):
            if source in self._summed:
                formula = source.summed(formula)
            else:
                formula = formula.xreplace({source.symbol: source.quantile})
        if self.closed:
            return formula
        prior = sp.Mul(*map(normal_density, self._scores))
        return RealIntegral.over(formula * prior, self._scores)

    def _states(self, level: int) -> list[int]:
        """How many states of each counted latent the rule of this level takes."""
        return [len(source.masses) or FEWEST_COUNTS << level for source in self._counted]

    def nodes(self, level: int) -> int:
        """The cost of `posterior` at one point."""
        smooth = len(self.hidden) - len(self._counted)
        return prod(self._states(level)) * len(nested_rule(smooth, level).weights)

    def _new_grid(self, level: int) -> tuple[dict[Expr, Floats], Floats]:
        """The latents at each node, as far as they read no variable, and the nodes' log weights."""
        smooth = [source for source in self.hidden if source not in self._counted]
        rule = nested_rule(len(smooth), level)
        states = np.array(list(product(*map(range, self._states(level)))))
        scores = np.tile(rule.nodes, len(states))
        counts = np.repeat(states.T, len(rule.weights), axis=1)
        grid = dict(zip((source.score for source in smooth), scores, strict=True))
        grid |= zip((source.symbol for source in self._counted), counts, strict=True)
        for source in smooth:
            if source.reads <= grid.keys():
                grid[source.symbol] = Evaluator(grid)(source.quantile)
        return grid, np.log(np.tile(rule.weights, len(states)))[None]

    def posterior(
        self, values: Mapping[Expr, Floats], level: int, given_last: bool = False
    ) -> tuple[Evaluator, Floats]:
        """Formulas and the weights of the latents given the earlier members, as `[point, node]`."""
        grid, log_weights = self._grid(level)
        at = Evaluator({symbol: column[:, None] for symbol, column in values.items()} | grid)
        for source in self.hidden:
            if source.symbol not in grid:
                at.known[source.symbol] = at(source.quantile)
        for factor in self.log_factors[: None if given_last else -1]:
            log_weights = log_weights + at(factor)
        with np.errstate(invalid="ignore"):  # no node may explain a point outside the support
            weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
        return at, weights / weights.sum(axis=1, keepdims=True)

    @cached_property
    def log_factors(self) -> list[Expr]:
        priors = [source.density(source.symbol) for source in self._counted]
        return [*map(logarithm, priors), *(logarithm(law.density) for law in self.laws)]

    def mass_at(self, values: Mapping[Expr, Floats], level: int) -> Floats:
        at, weights = self.posterior(values, level)
        return np.asarray(np.sum(weights * at(self.laws[-1].density), axis=1))

    def chart_at(self, values: Mapping[Expr, Floats], level: int) -> tuple[Floats, Floats]:
        """Z, and log dZ/dx up to a constant."""
        (at, weights), law = self.posterior(values, level), self.laws[-1]
        density, below = (np.sum(weights * at(each), axis=1) for each in (law.density, law.below))
        z = scipy.special.ndtri(below)
        if (far := ~(z < UPPER_TAIL)).any():
            at, weights = self.posterior({key: each[far] for key, each in values.items()}, level)
            z[far] = -scipy.special.ndtri(np.sum(weights * at(law.above), axis=1))
        return z, np.log(density) + z**2 / 2
