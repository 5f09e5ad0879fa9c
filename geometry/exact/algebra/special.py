"""Functions that charts are made of and SymPy lacks, each with the derivative that fields need.

>>> z = sp.Symbol("z", real=True)
>>> probit(Phi(2 * z)), Phi(z).diff(z) == normal_density(z)
(2*z, True)
"""

from typing import Any

import sympy as sp

Expr = Any
"""A SymPy expression. SymPy ships no types."""


def normal_density(z: Expr) -> Expr:
    return sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)


class Special(sp.Function):  # type: ignore[misc]
    """A real function that `scipy.special` has under the name `numeric`."""

    is_real = True
    numeric: str


class Phi(Special):
    """The standard normal distribution function."""

    numeric = "ndtr"
    is_positive = True

    def fdiff(self, argindex: int = 1) -> Expr:
        return normal_density(self.args[0])

    def _eval_rewrite_as_erf(self, z: Expr, **_: Any) -> Expr:
        return (1 + sp.erf(z / sp.sqrt(2))) / 2


class probit(Special):
    """The inverse of Phi."""

    numeric = "ndtri"

    @classmethod
    def eval(cls, probability: Expr) -> Expr | None:
        return probability.args[0] if isinstance(probability, Phi) else None

    def fdiff(self, argindex: int = 1) -> Expr:
        return 1 / normal_density(self)

    def _eval_rewrite_as_erf(self, probability: Expr, **_: Any) -> Expr:
        return sp.sqrt(2) * sp.erfinv(2 * probability - 1)


class Cumulative(Special):
    """A distribution function of its last argument. The others are shapes."""

    @staticmethod
    def slope(*arguments: Expr) -> Expr:
        raise NotImplementedError

    def fdiff(self, argindex: int = 1) -> Expr:
        return self.slope(*self.args) if argindex == len(self.args) else super().fdiff(argindex)


class student_cdf(Cumulative):
    numeric = "stdtr"

    @staticmethod
    def slope(*arguments: Expr) -> Expr:
        freedom, t = arguments
        height = sp.gamma((freedom + 1) / 2) / (sp.sqrt(freedom * sp.pi) * sp.gamma(freedom / 2))
        return height * (1 + t**2 / freedom) ** (-(freedom + 1) / 2)


class beta_cdf(Cumulative):
    numeric = "betainc"

    @staticmethod
    def slope(*arguments: Expr) -> Expr:
        a, b, x = arguments
        return x ** (a - 1) * (1 - x) ** (b - 1) * sp.gamma(a + b) / (sp.gamma(a) * sp.gamma(b))


class gamma_cdf(Cumulative):
    numeric = "gammainc"

    @staticmethod
    def slope(*arguments: Expr) -> Expr:
        shape, x = arguments
        return x ** (shape - 1) * sp.exp(-x) / sp.gamma(shape)


class gamma_tail(Special):
    """1 - gamma_cdf, without the loss of digits."""

    numeric = "gammaincc"


class student_quantile(Special):
    numeric = "stdtrit"


class beta_quantile(Special):
    numeric = "betaincinv"


class gamma_quantile(Special):
    numeric = "gammaincinv"


class poisson_quantile(Special):
    """Of a probability and a rate; a real number whose ceiling is the count."""

    numeric = "pdtrik"
