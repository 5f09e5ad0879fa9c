"""The evidence that a class of mechanisms gives for each edge of a graph."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import chdtrc

from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.mechanisms import Mechanism, Mechanisms
from kdc.discovery.functional.noise import correlation
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.verdict import (
    DECISIVE,
    Link,
    Pair,
    Parents,
    Verdict,
    arrows_of,
    shared_causes,
)
from kdc.discovery.result import Result

MISFIT = 1e-3  # the level at which dependent noise takes the certainty from a direction
UNREJECTED = 0.01  # the p-value above which the reverse of an arrow fits too
NON_NORMAL = 14.0  # nats over a normal line; two normal noises give that under 1 time in 100


class Findings:
    """`lines` are straight mechanisms on the same data: the model that identifies nothing."""

    def __init__(self, models: Mechanisms, lines: Additive, parents: Parents) -> None:
        self.models, self.lines, self.data = models, lines, models.data
        self.parents = {each: set(parents.get(each, ())) for each in range(len(self.data))}
        for cause, effect in np.argwhere(self.data.known.required).tolist():
            self.parents[effect].add(cause)
        self.arrows = {pair: self._arrow(*pair) for pair in arrows_of(self.parents)}
        self.arcs: dict[Pair, Link] = {}

    def mechanism(self, variable: int) -> Mechanism:
        return self.models.fit(variable, self.parents[variable])

    def judge(self, mechanism: Mechanism) -> bool:
        """Whether there is more to the mechanism than a line and normal noise."""
        return self._excess(mechanism, None) > NON_NORMAL / 2

    def confound(self, pairs: Iterable[Pair], mediated: bool = False) -> None:
        """Join pairs whose noise terms are dependent, perhaps through a hidden mediator."""
        known, rank = self.data.known, {each: at for at, each in enumerate(self.order())}
        for pair in pairs:
            a, b = sorted(pair, key=rank.__getitem__)
            link = self._arc(a, b, mediated)
            if known.confoundable[a, b] and (link.identified or not known.allowed[a, b]):
                self.arcs[a, b] = link
            elif known.allowed[a, b]:
                self.arrows[a, b] = Link(link.strength, link.p_value)

    def unjoined(self, among: Iterable[int]) -> list[Pair]:
        pairs = combinations(sorted(among), 2)
        return [(a, b) for a, b in pairs if a not in self.parents[b] and b not in self.parents[a]]

    def correlated(self, a: int, b: int) -> bool:
        return self.models.correlated(self.mechanism(a), self.mechanism(b))

    def order(self) -> list[int]:
        before = self.data.known.precedes.T
        earlier = {
            k: sorted({*v, *np.flatnonzero(before[k]).tolist()}) for k, v in self.parents.items()
        }
        return list(TopologicalSorter(earlier).static_order())

    def result(
        self, *, hidden: bool = False, colliders: bool = False, leaning: bool = True, **details: Any
    ) -> Result:
        """Unless `leaning`, an edge is given no direction that the data favour only slightly."""
        data, arrows = self.data, self.arrows
        if not leaning:
            arrows = {
                pair: replace(link, identified=link.margin > DECISIVE and not link.misfit)
                for pair, link in arrows.items()
            }
        verdict = Verdict(data.names, data.stated, arrows, self.arcs, colliders, hidden)
        return annotated(verdict.result(), data, self.arrows, details)

    def _arrow(self, cause: int, effect: int) -> Link:
        models, data = self.models, self.data
        whole = self.mechanism(effect)
        without = models.fit(effect, self.parents[effect] - {cause}, beside=cause)
        link = weighed(whole.likelihood - without.likelihood, whole.size - without.size, whole.rows)
        if models is self.lines and not data.nominal[[cause, effect]].any():
            slope = self.lines.slope(whole, cause) * data.spreads[effect] / data.spreads[cause]
            link = replace(link, coefficient=float(slope))
        if not (models.orients(cause, effect) and data.known.allowed[effect, cause]):
            return link
        given = shared_causes(self.parents, cause, effect)
        forward, margin = models.arrow(cause, effect, given), models.margin(cause, effect, given)
        excess = self._excess(forward[0], effect) + self._excess(forward[1], None)
        return replace(
            link,
            margin=margin
            if excess > NON_NORMAL and models.decides(cause, effect)
            else min(margin, DECISIVE),
            misfit=models.misfit(*forward) < MISFIT,
            contested=bool(data.smooth[[cause, effect]].all())
            and models.misfit(*models.arrow(effect, cause, given)) > UNREJECTED,
            identified=excess > NON_NORMAL,
        )

    def _excess(self, mechanism: Mechanism, beside: int | None) -> float:
        line = self.lines.fit(mechanism.variable, mechanism.inputs, beside)
        return self.models.worth(mechanism) - self.lines.worth(line) + self.lines.shape(line)

    def _arc(self, a: int, b: int, mediated: bool) -> Link:
        models, names = self.models, self.data.names
        own = self.mechanism(a), self.mechanism(b)
        link = shared_noise(models, *own)
        given = {*self.parents[a], *self.parents[b]} - {a, b}
        fitting = [
            f"{names[cause]} -> {names[effect]}"
            for cause, effect in ((a, b), (b, a))
            if self.data.known.allowed[cause, effect]
            and (
                mediated
                or models.misfit(models.fit(cause, given), models.fit(effect, [*given, cause]))
                > self.data.level
            )
        ]
        reason = "The noise terms are dependent, and no arrow was found to explain it."
        return replace(
            link,
            reason=reason if fitting else "The noise stays dependent under an arrow either way.",
            alternative=" or ".join(fitting) or None,
            identified=models.orients(a, b) and any(map(self.judge, own)),
        )


def weighed(gain: float, coefficients: int, rows: int) -> Link:
    """The strength and p-value of an edge that gains so much log-likelihood."""
    gain = max(float(gain), 0.0)
    strength = float(np.sqrt(-np.expm1(-2 * gain / max(rows, 1))))
    return Link(strength, float(chdtrc(max(coefficients, 1), 2 * gain)))


def shared_noise(models: Mechanisms, first: Mechanism, second: Mechanism) -> Link:
    """The strength and p-value of the dependence between two noise terms."""
    r, rows = correlation(models.noise(first), models.noise(second))
    line = weighed(-rows * np.log1p(-min(r * r, 1 - 1e-12)) / 2, 1, rows)
    curve = models.dependence(first, second)
    if curve.p_value < (line.p_value or 0):
        return Link(max(abs(r), curve.strength), curve.p_value)
    return line


def annotated(
    result: Result, data: Observations, arrows: Mapping[Pair, Link], details: Mapping[str, Any]
) -> Result:
    notes = list(data.notes)
    if misfits := sum(link.misfit for link in arrows.values()):
        notes.append(
            f"On {misfits} of {len(arrows)} edges the noise depends on the cause, against the "
            "model's assumptions. Their form is not taken as proof of a direction."
        )
    if result.undirected and not result.directed and not misfits:
        notes.append(
            "No direction is identified. That takes curved mechanisms, noise that is not normal, "
            "background knowledge or experiments."
        )
    return replace(result, nodes=data.nodes, notes=tuple(notes), details=details)


def in_order(models: Mechanisms, order: Sequence[int]) -> dict[int, tuple[int, ...]]:
    """The parents of each variable among those before it."""
    return {each: models.prune(each, order[:at]).inputs for at, each in enumerate(order)}
