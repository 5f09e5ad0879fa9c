"""Every mechanism, fitted in causal order, and the hidden causes between them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from kdc.core.arrays import Bools
from kdc.core.knowledge import Constraints
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.gram.sums import Rows
from kdc.discovery.bridge.outline.screen import Screen
from kdc.discovery.bridge.outline.survey import Survey
from kdc.discovery.bridge.score.confounding import Dependence, clique_cover, confounded, dependence
from kdc.discovery.bridge.score.design import Block, Role
from kdc.discovery.bridge.score.mechanism import fit
from kdc.discovery.bridge.score.noise import noise_blocks
from kdc.discovery.bridge.score.task import Mechanism, Task
from kdc.discovery.bridge.score.ties import spare_arrows, uneven_arrows
from kdc.discovery.problem import Budget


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

    def size(self) -> int:
        """The arrows in a graph that draws the hidden causes too."""
        return int(self.arrows().sum()) + sum(map(len, clique_cover(self.confounded)))

    def arrows(self) -> Bools:
        arrows = np.zeros_like(self.confounded)
        for variable, mechanism in enumerate(self.mechanisms):
            for parent in mechanism.parents:
                arrows[parent, variable] = True
        return arrows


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
        """`noise[variable, row]`, from another engine, replaces the fitted noise terms."""
        self.sample, self.survey, self.known = sample, survey, known
        self.alpha, self.budget, self.given = alpha, budget, noise
        self._fitted: dict[int, tuple[Hashable, Mechanism]] = {}
        self._source: dict[int, Mechanism] = {}
        self._noise = lru_cache(sample.cached)(partial(_noise_blocks, sample))

    def model(self, screen: Screen, noise_terms: bool = True) -> Model:
        """Fit, and fit again without the arrows that are better read as hidden causes."""
        nothing = np.zeros_like(self.known.allowed)
        model = self._model(screen, noise_terms, nothing)
        # A confounded parent can hide from the screen, if its two paths cancel.
        if (wider := screen.including(model.confounded)) is not screen:
            model = self._model(screen := wider, noise_terms, nothing)
        free = self.known.confoundable & ~self.known.required
        if (ties := uneven_arrows(model.mechanisms, screen.regimes) & free).any():
            model = self._model(screen, noise_terms, model.reread | ties)
        while not self.budget.exhausted:
            ties = spare_arrows(model.mechanisms, model.confounded, screen.regimes) & free
            if not ties.any():
                break
            other = self._model(screen, noise_terms, model.reread | ties)
            if other.size() >= model.size():
                break
            model = other
        return model

    def _model(self, screen: Screen, noise_terms: bool, barred: Bools) -> Model:
        fitted: dict[int, Mechanism] = {}
        for done, variable in enumerate(screen.order):
            self.budget.spent("Fitting mechanisms", done / len(self.sample))
            fitted[variable] = self._mechanism(variable, screen, fitted, noise_terms, barred)
        mechanisms = [fitted[variable] for variable in range(len(self.sample))]
        measured = dependence(self.sample, mechanisms, screen.hit)
        arcs = confounded(measured, mechanisms, self.known.confoundable, self.alpha)
        reread = barred.copy()
        for variable, mechanism in fitted.items():
            if mechanism.siblings:
                reread[mechanism.siblings, variable] = True
        return Model(screen, mechanisms, measured, arcs, reread)

    def _mechanism(
        self,
        variable: int,
        screen: Screen,
        earlier: dict[int, Mechanism],
        noise_terms: bool,
        barred: Bools,
    ) -> Mechanism:
        sample, known, regimes = self.sample, self.known, screen.regimes
        candidates = sorted(screen.candidates[variable])
        # A candidate that nobody targets may only be standing in for its parents.
        behind = {p for each in candidates if not regimes[each] for p in earlier[each].parents}
        causes = [*candidates, *sorted(behind.difference(candidates))]
        causes = [each for each in causes if known.allowed[each, variable] > barred[each, variable]]
        # The noise term of a root that nobody targets is the root itself.
        twins = [each for each in causes if not regimes[each] and not earlier[each].parents]
        noises = [
            (each, self._source[each], screen.hit[:, each].tobytes(), screen.cut[:, each].tobytes())
            for each in candidates
            if noise_terms and known.confoundable[each, variable] and each not in twins
        ]
        key = (
            screen.hit[:, variable].tobytes(),
            *causes,
            *twins,
            *noises,
            *(regimes[each] for each in causes),
        )
        if variable not in self._fitted or self._fitted[variable][0] != key:
            blocks = [self._arrow(each) for each in causes]
            blocks += [block for noise in noises for block in self._noise(*noise)]
            task = Task(
                sample,
                variable,
                blocks,
                hit=screen.hit[:, variable],
                regimes=regimes,
                overlapping=screen.overlapping,
                randomised=screen.randomised[:, variable].nonzero()[0].tolist(),
                required=known.required[:, variable].nonzero()[0].tolist(),
                unshown=[each for each in candidates if not screen.influence[each, variable]],
                earlier=earlier,
                drift=float(self.survey.drifts[variable]),
                batch=self.survey.batch,
            )
            mechanism = fit(task)
            for twin in mechanism.parents.keys() & twins:
                mechanism.parents[twin] = replace(mechanism.parents[twin], tied=True)
            if self.given is not None and sample.continuous[variable]:
                mechanism = replace(mechanism, noise=self.given[[variable]], spread=None)
            # With the same parents the noise is much the same, and nothing after it need change.
            if (
                variable not in self._source
                or self._source[variable].parents.keys() != mechanism.parents.keys()
            ):
                self._source[variable] = mechanism
            self._fitted[variable] = key, mechanism
        return self._fitted[variable][1]

    def _arrow(self, cause: int) -> Block:
        missing = self.sample.missing[cause] if self.sample.incomplete[cause] else None
        return Block(Role.ARROW, (cause,), self.sample.terms(cause), missing)


def _noise_blocks(
    sample: Sample, variable: int, fitted: Mechanism, hit: bytes, cut: bytes
) -> list[Block]:
    masks = (np.frombuffer(mask, dtype=np.bool_) for mask in (hit, cut))
    return noise_blocks(sample, variable, fitted.noise, *masks)
