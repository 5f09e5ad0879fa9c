"""What the methods ask of a class of mechanisms: to fit one, to choose its inputs, its noise."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from kdc.core.arrays import Floats
from kdc.discovery.bridge.gram.stepwise import TERM_COST
from kdc.discovery.functional.noise import FEATURES, Views, correlation, dependence, views
from kdc.discovery.functional.observations import Observations
from kdc.discovery.hsic import Dependence

CACHE_BYTES = 2**27  # for each kind of array that is kept by mechanism
Inputs = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Mechanism:
    """A variable as a function of its inputs and of noise."""

    variable: int
    inputs: Inputs
    rows: int
    size: int
    """The number of its coefficients."""
    likelihood: float
    """In nats, up to a constant for each row."""
    residuals: Callable[[], Floats]
    """Works out the noise, which is NaN in the rows that were not used."""


class Mechanisms(ABC):
    """Fits are remembered, so the same question gives the same object."""

    def __init__(self, data: Observations) -> None:
        self.data = data
        room = max(CACHE_BYTES // (8 * data.rows), 2 * FEATURES)
        self.noise = lru_cache(room)(self._noise)
        self._embedded = lru_cache(room // FEATURES)(self._embed)
        self._fitted, self._selected = cache(self._fit), cache(self._select)
        self.shape = cache(self._shape)
        self.dependence, self.correlated = cache(self._dependence), cache(self._correlated)

    def fit(
        self, variable: int, inputs: Iterable[int] = (), beside: int | None = None
    ) -> Mechanism:
        """On all the inputs. Rows that lack the variable `beside` are left out too."""
        gapped = () if beside is None or not self.data.incomplete[beside] else (beside,)
        return self._fitted(variable, tuple(sorted(inputs)), gapped)

    def select(self, variable: int, candidates: Iterable[int]) -> Mechanism:
        """On those of the candidates that are required, or allowed and worth their price."""
        allowed = self.data.known.allowed[:, variable]
        chosen = self._selected(variable, tuple(sorted({k for k in candidates if allowed[k]})))
        return self.fit(variable, chosen)

    def prune(self, variable: int, candidates: Iterable[int]) -> Mechanism:
        """The same, as carefully as a result needs."""
        return self.select(variable, candidates)

    def worth(self, mechanism: Mechanism) -> float:
        """The log-likelihood, with the noise's shape, less the cost of the coefficients."""
        return mechanism.likelihood + self.shape(mechanism) - TERM_COST * mechanism.size

    def score(self, mechanism: Mechanism) -> float:
        """The worth less the price of the arrows, as if every row of the variable had been used."""
        seen = self.data.seen[mechanism.variable]
        fit = (mechanism.likelihood + self.shape(mechanism)) * seen / max(mechanism.rows, 1)
        arrows = len(mechanism.inputs) * (self.data.price - TERM_COST)
        return fit - TERM_COST * mechanism.size - arrows

    def margin(self, cause: int, effect: int, given: Collection[int]) -> float:
        """Nats by which cause -> effect beats its reverse, with these inputs to both."""
        forward, backward = self.arrow(cause, effect, given), self.arrow(effect, cause, given)
        return sum(map(self.worth, forward)) - sum(map(self.worth, backward))

    def arrow(self, cause: int, effect: int, given: Collection[int]) -> tuple[Mechanism, Mechanism]:
        """The mechanisms of both ends, in the same rows."""
        return self.fit(cause, given, beside=effect), self.fit(effect, [*given, cause])

    def support(self, mechanism: Mechanism, causes: Iterable[int]) -> float:
        """The least margin of the arrows from these inputs.

        Between closely correlated variables, noise can pass for independent both ways while the
        likelihood is still clear.
        """
        effect, inputs = mechanism.variable, set(mechanism.inputs)
        turnable = (each for each in inputs.intersection(causes) if self.orients(each, effect))
        return min((self.margin(each, effect, inputs - {each}) for each in turnable), default=0.0)

    def orients(self, a: int, b: int) -> bool:
        """Whether the class of mechanisms can speak of this pair's direction."""
        return bool(self.data.numeric[a] and self.data.numeric[b])

    def decides(self, a: int, b: int) -> bool:
        """Whether it can do so with certainty. The lumps of tied values pass for shapes."""
        return bool(self.data.smooth[a] and self.data.smooth[b])

    def misfit(self, cause: Mechanism, effect: Mechanism) -> float:
        """The p-value of the claim that the noise terms are independent, if both have one."""
        testable = self.data.numeric[cause.variable] and self.data.numeric[effect.variable]
        return self.dependence(cause, effect).p_value if testable else 1.0

    def _correlated(self, first: Mechanism, second: Mechanism) -> bool:
        """Whether their noise terms are, by enough to pay for an edge."""
        r, rows = correlation(self.noise(first), self.noise(second))
        return bool(r * r > -np.expm1(-2 * self.data.price / max(rows, 1)))

    @abstractmethod
    def _fit(self, variable: int, inputs: Inputs, gapped: Inputs) -> Mechanism: ...

    @abstractmethod
    def _select(self, variable: int, candidates: Inputs) -> Inputs: ...

    def _shape(self, mechanism: Mechanism) -> float:
        """What the shape of the noise adds to the likelihood, if the fit has left that out."""
        return 0.0

    def _noise(self, mechanism: Mechanism) -> Floats:
        return mechanism.residuals()

    def _embed(self, mechanism: Mechanism) -> Views:
        return views(self.noise(mechanism), curved=mechanism.size > len(mechanism.inputs))

    def _dependence(self, cause: Mechanism, effect: Mechanism) -> Dependence:
        """Whether the effect's noise depends on the cause's, in more than a straight line."""
        return dependence(self._embedded(cause), self._embedded(effect))
