"""Expressions in the observational law: products, ratios and sums of its conditionals.

A formula is a function of its free variables. A sum binds its own, so X may be both free in a
formula and summed over inside it. Equal factors cancel:

>>> prior, likelihood = Formula.of(Conditional("X")), Formula.of(Conditional("Y", frozenset("X")))
>>> prior * likelihood / prior == likelihood
True
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from kdc.core.graph.mixed import Nodes


@dataclass(frozen=True)
class Conditional:
    """P(variable | given)."""

    variable: str
    given: Nodes = frozenset()

    @cached_property
    def free(self) -> Nodes:
        return self.given | {self.variable}


@dataclass(frozen=True)
class Sum:
    """A sum, or for continuous variables an integral."""

    bound: Nodes
    body: "Formula"

    @cached_property
    def free(self) -> Nodes:
        return self.body.free - self.bound


Factor = Conditional | Sum


@dataclass(frozen=True)
class Formula:
    """A product of factors, each to a nonzero whole power. The empty product is 1."""

    powers: frozenset[tuple[Factor, int]] = frozenset()

    @classmethod
    def of(cls, *factors: Factor) -> "Formula":
        return cls.collect((factor, 1) for factor in factors)

    @classmethod
    def collect(cls, powers: Iterable[tuple[Factor, int]]) -> "Formula":
        totals: Counter[Factor] = Counter()
        for factor, power in powers:
            totals[factor] += power
        return cls(frozenset((factor, power) for factor, power in totals.items() if power))

    def __mul__(self, other: "Formula") -> "Formula":
        return self.collect([*self.powers, *other.powers])

    def __truediv__(self, other: "Formula") -> "Formula":
        return self.collect([*self.powers, *((factor, -power) for factor, power in other.powers)])

    @cached_property
    def free(self) -> Nodes:
        return Nodes().union(*(factor.free for factor, _ in self.powers))

    @cached_property
    def variables(self) -> Nodes:
        """The free variables and the bound ones."""
        sums = (factor for factor, _ in self.powers if isinstance(factor, Sum))
        return self.free.union(*(each.body.variables for each in sums))

    def mentioning(self, variables: Nodes) -> "Formula":
        """The factors that depend on any of these variables."""
        return Formula(frozenset(each for each in self.powers if each[0].free & variables))
