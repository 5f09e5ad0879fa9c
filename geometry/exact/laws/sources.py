"""The independent draws behind a model, each with its tails and its quantile function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import sympy as sp

from kdc.core.model.distributions import FAMILIES
from kdc.geometry.exact.algebra import special
from kdc.geometry.exact.algebra.calculus import Joined
from kdc.geometry.exact.algebra.special import Expr, Phi

Formula = Callable[..., Expr]


class Score(sp.Dummy):  # type: ignore[misc]
    """A standard normal variable. Every source is an increasing function of a score of its own."""


def _mirrored(standard: Formula) -> Formula:
    """Both tails of a symmetric location-scale family, from its standard distribution function."""

    def tails(x: Expr, *parameters: Expr) -> tuple[Expr, Expr]:
        *shape, location, scale = parameters
        return standard(*shape, (x - location) / scale), standard(*shape, (location - x) / scale)

    return tails


def _counted(score: Expr, *masses: Expr) -> Expr:
    steps = (sp.Piecewise((1, Phi(score) > edge), (0, True)) for edge in accumulate(masses[:-1]))
    return sp.Add(*steps)


# The chances of falling below and above a point. Each is accurate where it is small.
_TAILS: dict[str, Formula] = {
    "Normal": _mirrored(Phi),
    "Laplace": _mirrored(lambda t: Joined((sp.exp(t) / 2, t < 0), (1 - sp.exp(-t) / 2, True))),
    "Logistic": _mirrored(lambda t: 1 / (1 + sp.exp(-t))),
    "StudentT": _mirrored(special.student_cdf),
    "Uniform": lambda x, low, high: ((x - low) / (high - low), (high - x) / (high - low)),
    "Exponential": lambda x, rate: (1 - sp.exp(-rate * x), sp.exp(-rate * x)),
    "Gamma": lambda x, a, rate: (special.gamma_cdf(a, rate * x), special.gamma_tail(a, rate * x)),
    "Beta": lambda x, a, b: (special.beta_cdf(a, b, x), special.beta_cdf(b, a, 1 - x)),
}

# The value whose normal score is t.
_QUANTILES: dict[str, Formula] = {
    "Normal": lambda t, m, s: m + s * t,
    "Laplace": lambda t, m, s: m - s * sp.sign(t) * sp.log(2 * Phi(-abs(t))),
    "Logistic": lambda t, m, s: m + s * sp.log(Phi(t) / Phi(-t)),
    "StudentT": lambda t, n, m, s: m - s * sp.sign(t) * special.student_quantile(n, Phi(-abs(t))),
    "Uniform": lambda t, low, high: low + (high - low) * Phi(t),
    "Exponential": lambda t, rate: -sp.log(Phi(-t)) / rate,
    "Gamma": lambda t, a, rate: special.gamma_quantile(a, _below_one(t)) / rate,
    "Beta": lambda t, a, b: special.beta_quantile(a, b, _below_one(t)),
    "Poisson": lambda t, rate: sp.ceiling(special.poisson_quantile(_below_one(t), rate)),
    "Bernoulli": lambda t, chance: _counted(t, 1 - chance, chance),
    "Categorical": _counted,
}


def _below_one(score: Expr) -> Expr:
    """Past a score of 8, Phi rounds to 1 and a quantile would be infinite."""
    return Phi(sp.Min(score, 8))


@dataclass(frozen=True)
class Source:
    """A draw in the mechanism of `owner`. Its arguments may read variables and earlier sources."""

    owner: str
    number: int
    family: str
    arguments: tuple[Expr, ...]

    @cached_property
    def symbol(self) -> Expr:
        sign = {"nonnegative": True} if self.support[0].is_nonnegative else {}
        return sp.Dummy(self.owner, self.number, real=True, **sign)

    @cached_property
    def score(self) -> Expr:
        return Score(self.owner + "'" * self.number, self.number, real=True)

    @cached_property
    def support(self) -> tuple[Expr, Expr]:
        low, high = FAMILIES[self.family].support(*self.arguments)
        return sp.S(low), sp.S(high)

    @cached_property
    def quantile(self) -> Expr:
        """The source as a function of its score."""
        return _QUANTILES[self.family](self.score, *self.arguments)

    @cached_property
    def reads(self) -> frozenset[Expr]:
        return frozenset(sp.Tuple(*self.arguments).free_symbols)

    @property
    def continuous(self) -> bool:
        return self.family in _TAILS

    @property
    def masses(self) -> tuple[Expr, ...]:
        """The chance of each state, if there are finitely many; else nothing."""
        if self.family == "Bernoulli":
            return (1 - self.arguments[0], self.arguments[0])
        return self.arguments if self.family == "Categorical" else ()

    def density(self, x: Expr) -> Expr:
        """The density or mass, inside the support."""
        return FAMILIES[self.family].density(sp, x, *self.arguments)

    def tails(self, x: Expr) -> tuple[Expr, Expr]:
        below, above = _TAILS[self.family](x, *self.arguments)
        return below, above

    def summed(self, expression: Expr) -> Expr:
        """The mean over the states of a finite source."""
        return sp.Add(
            *(
                mass * expression.xreplace({self.symbol: sp.Integer(state)})
                for state, mass in enumerate(self.masses)
                if mass != 0
            )
        )
