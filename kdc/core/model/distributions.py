"""Every family of distributions. To add one, add an entry.

Formulas take SymPy as their first argument and samplers a NumPy generator, so this table imports
neither. A mixture is no family: it is a match on a categorical draw.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from math import comb, inf
from typing import Any

from kdc.core.model.expressions import Expression, call, lift
from kdc.core.model.functions import NON_NEGATIVE
from kdc.core.model.spaces import BOOL, COUNT, POSITIVE, REAL, UNIT, Numbers, Space

Formula = Callable[..., Any]


@dataclass(frozen=True)
class Family:
    """Each callable takes the family's parameters after the arguments named in its docstring."""

    name: str
    parameters: dict[str, Numbers]
    space: Space | None
    """None for Categorical, which takes a probability for each state of any finite space."""
    sample: Formula
    """(generator, rows): draws."""
    mean: Callable[..., Expression]
    density: Formula
    """(sympy, x): the density or mass, inside the support."""
    cdf: Formula | None
    """(sympy, x): the distribution function, inside the support."""
    moment: Formula
    """(sympy, k): the mean of the k-th power; NaN where there is none."""
    support: Formula = lambda *_: (-inf, inf)
    """The lower and upper end."""
    location_scale: bool = False
    """The last two parameters are a location and a scale."""
    defaults: tuple[int, ...] = ()
    """Values for the last parameters, which may then be left out."""


def _symmetric(even_moment: Formula) -> Formula:
    """The moments of a location-scale family, from the even ones of its standard member."""

    def moment(sp: Any, k: int, *parameters: Any) -> Any:
        *shape, location, scale = parameters
        return sum(
            comb(k, j) * location ** (k - j) * scale**j * even_moment(sp, j, *shape)
            for j in range(0, k + 1, 2)
        )

    return moment


def _student_moment(sp: Any, k: int, freedom: Any, location: Any, scale: Any) -> Any:
    even = _symmetric(
        lambda sp, j: sp.prod(freedom * (i - 1) / (freedom - i) for i in range(2, j + 1, 2))
    )
    return sp.Piecewise((even(sp, k, location, scale), freedom > k), (sp.nan, True))


def _poisson_moment(sp: Any, k: int, rate: Any) -> Any:
    return sp.bell(k, sp.Dummy("rate")).as_poly().eval(rate) if k else 1


def _normal_density(sp: Any, x: Any, mean: Any, deviation: Any) -> Any:
    return sp.exp(-(((x - mean) / deviation) ** 2) / 2) / (deviation * sp.sqrt(2 * sp.pi))


def _normal_cdf(sp: Any, x: Any, mean: Any, deviation: Any) -> Any:
    return (1 + sp.erf((x - mean) / (deviation * sp.sqrt(2)))) / 2


def _sample_categorical(generator: Any, rows: int, *probabilities: Any) -> Any:
    uniform = generator.random(rows)
    return sum((uniform >= edge for edge in accumulate(probabilities[:-1])), 0 * uniform)


_TABLE = (
    Family(
        "Normal",
        {"mean": REAL, "standard deviation": POSITIVE},
        REAL,
        sample=lambda rng, rows, m, s: m + s * rng.standard_normal(rows),
        mean=lambda m, s: m,
        density=_normal_density,
        cdf=_normal_cdf,
        moment=_symmetric(lambda sp, j: sp.factorial2(j - 1)),
        location_scale=True,
    ),
    Family(
        "LogNormal",
        {"mean of the logarithm": REAL, "standard deviation of the logarithm": POSITIVE},
        POSITIVE,
        sample=lambda rng, rows, m, s: rng.lognormal(m, s, rows),
        mean=lambda m, s: call("exp", m + s**2 / 2),
        density=lambda sp, x, m, s: _normal_density(sp, sp.log(x), m, s) / x,
        cdf=lambda sp, x, m, s: _normal_cdf(sp, sp.log(x), m, s),
        moment=lambda sp, k, m, s: sp.exp(k * m + (k * s) ** 2 / 2),
        support=lambda *_: (0, inf),
    ),
    Family(
        "Laplace",
        {"location": REAL, "scale": POSITIVE},
        REAL,
        sample=lambda rng, rows, m, s: rng.laplace(m, s, rows),
        mean=lambda m, s: m,
        density=lambda sp, x, m, s: sp.exp(-sp.Abs(x - m) / s) / (2 * s),
        cdf=lambda sp, x, m, s: sp.Piecewise(
            (sp.exp((x - m) / s) / 2, x < m), (1 - sp.exp((m - x) / s) / 2, True)
        ),
        moment=_symmetric(lambda sp, j: sp.factorial(j)),
        location_scale=True,
    ),
    Family(
        "Logistic",
        {"location": REAL, "scale": POSITIVE},
        REAL,
        sample=lambda rng, rows, m, s: rng.logistic(m, s, rows),
        mean=lambda m, s: m,
        density=lambda sp, x, m, s: sp.exp((m - x) / s) / (s * (1 + sp.exp((m - x) / s)) ** 2),
        cdf=lambda sp, x, m, s: 1 / (1 + sp.exp((m - x) / s)),
        moment=_symmetric(lambda sp, j: abs((2**j - 2) * sp.bernoulli(j)) * sp.pi**j),
        location_scale=True,
    ),
    Family(
        "StudentT",
        {"degrees of freedom": POSITIVE, "location": REAL, "scale": POSITIVE},
        REAL,
        sample=lambda rng, rows, n, m, s: m + s * rng.standard_t(n, rows),
        mean=lambda n, m, s: m,
        density=lambda sp, x, n, m, s: (
            sp.gamma((n + 1) / 2)
            / (s * sp.sqrt(n * sp.pi) * sp.gamma(n / 2))
            * (1 + ((x - m) / s) ** 2 / n) ** (-(n + 1) / 2)
        ),
        cdf=None,
        moment=_student_moment,
        location_scale=True,
        defaults=(0, 1),
    ),
    Family(
        "Uniform",
        {"lower end": REAL, "upper end": REAL},
        REAL,
        sample=lambda rng, rows, low, high: rng.uniform(low, high, rows),
        mean=lambda low, high: (low + high) / 2,
        density=lambda sp, x, low, high: 1 / (high - low),
        cdf=lambda sp, x, low, high: (x - low) / (high - low),
        moment=lambda sp, k, low, high: (
            sp.Add(*(low**j * high ** (k - j) for j in range(k + 1))) / (k + 1)
        ),
        support=lambda low, high: (low, high),
    ),
    Family(
        "Exponential",
        {"rate": POSITIVE},
        POSITIVE,
        sample=lambda rng, rows, rate: rng.standard_exponential(rows) / rate,
        mean=lambda rate: lift(1) / rate,
        density=lambda sp, x, rate: rate * sp.exp(-rate * x),
        cdf=lambda sp, x, rate: 1 - sp.exp(-rate * x),
        moment=lambda sp, k, rate: sp.factorial(k) / rate**k,
        support=lambda *_: (0, inf),
    ),
    Family(
        "Gamma",
        {"shape": POSITIVE, "rate": POSITIVE},
        POSITIVE,
        sample=lambda rng, rows, shape, rate: rng.standard_gamma(shape, rows) / rate,
        mean=lambda shape, rate: shape / rate,
        density=lambda sp, x, a, rate: rate**a * x ** (a - 1) * sp.exp(-rate * x) / sp.gamma(a),
        cdf=lambda sp, x, shape, rate: sp.lowergamma(shape, rate * x) / sp.gamma(shape),
        moment=lambda sp, k, shape, rate: sp.rf(shape, k) / rate**k,
        support=lambda *_: (0, inf),
    ),
    Family(
        "Beta",
        {"first shape": POSITIVE, "second shape": POSITIVE},
        UNIT,
        sample=lambda rng, rows, a, b: rng.beta(a, b, rows),
        mean=lambda a, b: a / (a + b),
        density=lambda sp, x, a, b: (
            x ** (a - 1) * (1 - x) ** (b - 1) * sp.gamma(a + b) / (sp.gamma(a) * sp.gamma(b))
        ),
        cdf=None,
        moment=lambda sp, k, a, b: sp.rf(a, k) / sp.rf(a + b, k),
        support=lambda *_: (0, 1),
    ),
    Family(
        "Poisson",
        {"rate": NON_NEGATIVE},
        COUNT,
        sample=lambda rng, rows, rate: rng.poisson(rate, rows).astype(float),
        mean=lambda rate: rate,
        density=lambda sp, x, rate: rate**x * sp.exp(-rate) / sp.factorial(x),
        cdf=lambda sp, x, rate: sp.uppergamma(sp.floor(x) + 1, rate) / sp.factorial(sp.floor(x)),
        moment=_poisson_moment,
        support=lambda *_: (0, inf),
    ),
    Family(
        "Bernoulli",
        {"probability": UNIT},
        BOOL,
        sample=lambda rng, rows, p: (rng.random(rows) < p).astype(float),
        mean=lambda p: p,
        density=lambda sp, x, p: x * p + (1 - x) * (1 - p),
        cdf=None,
        moment=lambda sp, k, p: p if k else 1,
        support=lambda p: (0, 1),
    ),
    Family(
        "Categorical",
        {"probability": UNIT},
        None,
        sample=_sample_categorical,
        mean=lambda *ps: call("+", 0, *(p * state for state, p in enumerate(ps))),
        density=lambda sp, x, *ps: sp.Piecewise(
            *((p, sp.Eq(x, state)) for state, p in enumerate(ps)), (0, True)
        ),
        cdf=None,
        moment=lambda sp, k, *ps: sum(p * state**k for state, p in enumerate(ps)),
        support=lambda *ps: (0, len(ps) - 1),
    ),
)
FAMILIES = {family.name: family for family in _TABLE}
