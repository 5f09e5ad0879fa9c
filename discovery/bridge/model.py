"""Every mechanism, fitted in causal order, and the hidden causes between them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from kdc.core.arrays import Bools
from kdc.core.knowledge import Constraints
from kdc.discovery.bridge.basis import Rows
from kdc.discovery.bridge.confounding import Dependence, confounded, dependence
from kdc.discovery.bridge.design import Block, Role
from kdc.discovery.bridge.mechanism import Mechanism, Task, fit
from kdc.discovery.bridge.noise import noise_blocks
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.screen import Screen
from kdc.discovery.bridge.survey import Survey
from kdc.discovery.problem import Budget

TIE_ROUNDS = 4
CACHED_NOISES = 128


@dataclass(frozen=True, eq=False)
class Model:
    screen: Screen
    mechanisms: list[Mechanism]
    dependence: Dependence
    confounded: Bools
    reread: Bools
    """The arrows that fitted as well, and were given up for a hidden cause."""

    def parents(self) -> dict[int, list[int]]:
        return {variable: list(each.parents) for variable, each in enumerate(self.mechanisms)}


class Fitter:
    """Fits models to one sample, and never the same mechanism twice."""

    def __init__(
        self,
        sample: Sample,
        survey: Survey,
        known: Constraints,
        alpha: float,
        budget: Budget,
        noise: Rows | None = None,
    ) -> None:
        """`noise[variable, row]`, from another engine, takes the place of the fitted noise terms."""
        self.sample, self.survey, self.known = sample, survey, known
        self.alpha, self.budget, self.given = alpha, budget, noise
        self._fitted: dict[int, tuple[Hashable, Mechanism]] = {}
        self._noise = lru_cache(CACHED_NOISES)(self._noise_blocks)

    def model(self, screen: Screen, noise_terms: bool = True) -> Model:
        """Where arrows and a hidden cause fit alike, one cause that explains three edges wins."""
        cut = screen.cut
        reread = np.zeros_like(self.known.allowed)
        for _ in range(TIE_ROUNDS):
            mechanisms: dict[int, Mechanism] = {}
            for done, variable in enumerate(screen.order):
                self.budget.spent("Fitting mechanisms", done / len(self.sample))
                mechanisms[variable] = self._mechanism(
                    variable, screen, mechanisms, cut if noise_terms else None, reread[:, variable]
                )
            fitted = [mechanisms[variable] for variable in range(len(self.sample))]
            measured = dependence(self.sample, fitted, screen.hit)
            arcs = confounded(measured, fitted, self.known.confoundable, self.alpha)
            model = Model(screen, fitted, measured, arcs, reread)
            if self.budget.exhausted or not (ties := self._triangular_ties(model)).any():
                break
            reread = reread | ties
        return model

    def _triangular_ties(self, model: Model) -> Bools:
        tied = np.zeros_like(model.confounded)
        for variable, mechanism in enumerate(model.mechanisms):
            tied[[each for each, link in mechanism.parents.items() if link.tied], variable] = True
        tied &= self.known.confoundable & ~self.known.required
        linked = model.confounded | tied | tied.T
        for cause, effect in np.argwhere(tied):
            tied[cause, effect] = (linked[cause] & linked[effect]).any()
        return tied

    def _mechanism(
        self,
        variable: int,
        screen: Screen,
        earlier: dict[int, Mechanism],
        cut: Bools | None,
        barred: Bools,
    ) -> Mechanism:
        sample, known, hit = self.sample, self.known, screen.hit
        manipulated, candidates = screen.manipulated, screen.candidates[variable]
        # A candidate that nobody targets may only be standing in for its parents.
        behind = {p for each in candidates if not manipulated[each] for p in earlier[each].parents}
        causes = [*candidates, *sorted(behind.difference(candidates))]
        causes = [each for each in causes if known.allowed[each, variable] and not barred[each]]
        # The noise term of a root that nobody targets is the root itself.
        twins = [each for each in causes if not manipulated[each] and not earlier[each].parents]
        noises = [
            (each, earlier[each], hit[:, each].tobytes(), cut[:, each].tobytes())
            for each in candidates
            if cut is not None and known.confoundable[each, variable] and each not in twins
        ]
        key = (*causes, *noises, hit[:, [variable, *causes]].tobytes())
        if variable not in self._fitted or self._fitted[variable][0] != key:
            blocks = [self._arrow(each) for each in causes]
            blocks += [block for noise in noises for block in self._noise(*noise)]
            required = np.flatnonzero(known.required[:, variable]).tolist()
            before = {each: earlier[each] for each in (*causes, *candidates)}
            task = Task(variable, blocks, hit, required, twins, before)
            mechanism = fit(sample, self.survey, task)
            if self.given is not None and sample.continuous[variable]:
                mechanism = replace(mechanism, noise=self.given[[variable]], spread=None)
            self._fitted[variable] = key, mechanism
        return self._fitted[variable][1]

    def _arrow(self, cause: int) -> Block:
        missing = self.sample.missing[cause] if self.sample.incomplete[cause] else None
        return Block(Role.ARROW, (cause,), self.sample.terms(cause), missing)

    def _noise_blocks(
        self, variable: int, fitted: Mechanism, hit: bytes, cut: bytes
    ) -> list[Block]:
        masks = (np.frombuffer(mask, dtype=np.bool_) for mask in (hit, cut))
        return noise_blocks(self.sample, variable, fitted.noise, *masks)
