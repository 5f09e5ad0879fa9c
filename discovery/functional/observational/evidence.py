"""What the noise of equations with hidden causes says about each edge."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from kdc.core.graph.mixed import reachable
from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.findings import MISFIT, NON_NORMAL, Findings, shared_noise, weighed
from kdc.discovery.functional.noise import precedence, together
from kdc.discovery.functional.observational.bows import Misfits, bow_misfits
from kdc.discovery.functional.observational.equations import Shared
from kdc.discovery.functional.verdict import Link, arrows_of

SIGN = 0.05  # the level at which dependent noise is worth a closer look
BOW = 8.0  # the fall in chi-square, on 1 degree of freedom, that an arrow beside an arc must give
MIXTURE = 1e-4  # the level at which a pair is no mixture of two own noises and one hidden cause
INADEQUATE = 1 / 3  # the share of edges that may be unexplained before the whole form is given up


class Evidence(Findings):
    def __init__(self, curves: Additive, lines: Additive, fitted: Mapping[int, Shared]) -> None:
        self.curves, self.fitted = curves, fitted
        self.equations = {each: shared.equation for each, shared in fitted.items()}
        partners = arrows_of({each: shared.partners for each, shared in fitted.items()})
        self.partners = [
            (a, b) for a, b in partners if curves.correlated(self.equations[a], self.equations[b])
        ]
        self.confounded = {each for pair in self.partners for each in pair}
        super().__init__(curves, lines, {k: each.inputs for k, each in self.equations.items()})
        self.unexplained = 0
        for a, b in self.partners:
            self._share(a, b)

    def adequate(self) -> bool:
        doubtful = self.unexplained + sum(link.misfit for link in self.arrows.values())
        return doubtful <= INADEQUATE * (len(self.arrows) + len(self.arcs))

    def _arrow(self, cause: int, effect: int) -> Link:
        """Near a hidden cause plain regressions are biased, so the two noise terms are compared."""
        link, curves = super()._arrow(cause, effect), self.curves
        own = self.equations[cause], self.equations[effect]
        near = {cause, effect, *own[0].inputs, *own[1].inputs}
        if self.confounded.isdisjoint(near) or not self.data.smooth[[cause, effect]].all():
            return link
        misfit = (cause, effect) not in self.partners and curves.misfit(*own) < MISFIT
        if np.count_nonzero(curves.owner[own[1].columns] == cause) > 1:
            return replace(link, misfit=misfit)
        first, second = map(curves.noise, own)
        margin = precedence(first, second + curves.slope(own[1], cause) * first)
        return replace(link, margin=margin, misfit=misfit)

    def _share(self, a: int, b: int) -> None:
        """An arc needs grounds that an arrow with normal noise would not also give."""
        link = shared_noise(self.curves, self.equations[a], self.equations[b])
        mixture, bow = self._mixture(a, b), (a, b) in self.arrows
        mixed = mixture is not None and mixture.p_value > MIXTURE
        ways = [(a, b), (b, a)] if not bow else []
        ways = [way for way in ways if self._admits(*way) and not self._collides(*way[::-1])]
        if ways and not mixed:
            self._add(*ways[0], replace(link, misfit=mixture is not None))
            return
        reason = "The noise terms are correlated, and no arrow fits the neighbours."
        if ways:
            reason = "The noise stays dependent under an arrow, unless it is not additive."
        names = self.data.names
        others = " or ".join(f"{names[cause]} -> {names[effect]}" for cause, effect in ways)
        self.arcs[a, b] = replace(link, reason=reason, alternative=others or None)
        if mixture and mixed:
            self._complete_bow(a, b, mixture)
        self.unexplained += mixture is not None and not mixed

    def _mixture(self, a: int, b: int) -> Misfits | None:
        """None if the shapes of the noise terms give no sign of a hidden cause."""
        curves, own = self.curves, (self.equations[a], self.equations[b])
        if sum(map(curves.shape, own)) < NON_NORMAL or curves.misfit(*own) > SIGN:
            return None
        first, second = together(*map(curves.noise, own))
        return bow_misfits(first, second + curves.slope(own[1], a) * first)

    def _complete_bow(self, a: int, b: int, mixture: Misfits) -> None:
        """An arrow beside the arc, if no instrument has shown it already.

        The test has little power against other forms, so it never makes a direction definite.
        """
        margin = (mixture.backward - mixture.forward) / 2
        gain = mixture.hidden_only - min(mixture.forward, mixture.backward)
        if (a, b) in self.arrows:
            self.arrows[a, b] = replace(self.arrows[a, b], margin=max(margin, 0), contested=True)
        elif gain > BOW and self._admits(*(way := (a, b) if margin > 0 else (b, a))):
            link = weighed(gain / 2, 1, self.data.rows)
            self._add(*way, replace(link, margin=abs(margin), contested=True))

    def _collides(self, other: int, variable: int) -> bool:
        """Whether a third edge into the variable comes from one that is not joined to the other."""
        into = {each for pair in self.partners if variable in pair for each in pair}
        joined = {*self.fitted[other].inputs, other, variable}
        thirds = (into | self.parents[variable]) - joined
        return any(other not in self.fitted[each].inputs for each in thirds)

    def _admits(self, cause: int, effect: int) -> bool:
        precedes = self.data.known.precedes
        above = reachable([cause], lambda k: [*self.parents[k], *np.flatnonzero(precedes[:, k])])
        return bool(self.data.known.allowed[cause, effect]) and effect not in above

    def _add(self, cause: int, effect: int, link: Link) -> None:
        self.parents[effect].add(cause)
        self.arrows[cause, effect] = link
