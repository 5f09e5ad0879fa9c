"""From a fitted model to a result: each edge with its evidence, and what is left open."""

from dataclasses import replace
from math import erfc, log10, sqrt
from typing import Any

import numpy as np

from kdc.core.arrays import Bools
from kdc.core.graph.equivalence.orientation import ARROWHEAD
from kdc.discovery.bridge.model import Model
from kdc.discovery.bridge.notes import notes
from kdc.discovery.bridge.outline.directions import Directions
from kdc.discovery.bridge.outline.screen import Screen
from kdc.discovery.bridge.pipeline import Bridge
from kdc.discovery.bridge.score.confounding import clique_cover
from kdc.discovery.functional import verdict
from kdc.discovery.result import Edge, Latent, Residual, Result

MANY = 4  # weak dependences that together show hidden causes, as any triangle of them does
FIRM = 3.0  # standard errors
ALL_RESIDUALS = 2500  # with more pairs of a regime and a variable, only the open ones are listed


class Findings:
    def __init__(self, bridge: Bridge, model: Model) -> None:
        self.bridge, self.model, self.names = bridge, model, bridge.sample.names
        self.hit, self.rank = model.screen.hit, np.argsort(model.screen.order)
        self.labels = [each.label for each in bridge.problem.table.experiments]

    def result(self) -> Result:
        model, parents = self.model, self.model.parents()
        reasons = orient(self.bridge, model.screen, parents, model.confounded)
        directed, undirected = list[Edge](), list[Edge]()
        for effect in model.screen.order:
            for cause in sorted(parents[effect], key=self.rank.__getitem__):
                reason = reasons.get((cause, effect))
                (directed if reason else undirected).append(self._arrow(cause, effect, reason))
        pairs = np.argwhere(model.confounded & (self.rank[:, None] < self.rank)).tolist()
        arcs = [self._arc(*pair) for pair in pairs]
        cliques = clique_cover(model.confounded)
        firm = (self._firm(arc, *pair) for arc, pair in zip(arcs, pairs, strict=True))
        few = len(arcs) < max(MANY, len(self.names) / 5) and len(cliques) == len(arcs)
        if few and not any(firm):
            directed, undirected = _doubting(arcs, directed, undirected)
            arcs, cliques = [], []
        return _result(
            self.bridge,
            model.screen,
            notes(self.bridge, model.screen, model),
            directed=(*directed, *self._activities()),
            undirected=tuple(undirected),
            bidirected=tuple(arcs),
            absent=self._absent(),
            latents=tuple(Latent(tuple(self.names[each] for each in clique)) for clique in cliques),
            residuals=self._residuals(),
        )

    def _arrow(self, cause: int, effect: int, grounds: str | None) -> Edge:
        source, target = self.names[cause], self.names[effect]
        link, regimes = self.model.mechanisms[effect].parents[cause], self.model.screen.regimes
        moved = bool(self.model.screen.influence[cause, effect] > 0)
        if grounds is None:
            reason = "Nothing in the data favours a direction."
        elif moved:
            reason = f"Intervening on {source} moves {target}."
        elif (regimes[cause] or regimes[effect]) and grounds == verdict.FORM:
            reason = "Only this direction keeps both mechanisms the same across the regimes."
        else:
            reason = f"The direction follows from {grounds}."
        if link.on_spread:
            reason += " The effect is on the spread."
        alternative, known = None, self.bridge.known
        if known.required[cause, effect]:
            reason = "The knowledge requires it."
        elif link.tied and known.confoundable[cause, effect] and not moved:
            alternative = f"{source} <-> {target}"
        elif link.instrument_for is not None:
            alternative = "no edge"
            reason += f" {self.names[link.instrument_for]} <-> {target} fits as well in its place."
        return Edge(
            source,
            target,
            link.strength,
            erfc(sqrt(max(link.gain, 0))),
            alternative=alternative,
            evidence={"reason": reason, "gain": round(link.gain, 1), "moved": moved},
        )

    def _activities(self) -> list[Edge]:
        """Where regimes act on activity, a changed mechanism is that of a child of the target."""
        sources, edges = self.bridge.sources(self.hit), {}
        for regime, effect in np.argwhere(self.bridge.activities(self.model)):
            for cause in np.flatnonzero(sources[regime]) if sources[regime].sum() == 1 else ():
                possible = self.bridge.known.allowed[cause, effect]
                possible &= self.rank[cause] < self.rank[effect]
                if possible and cause not in self.model.mechanisms[effect].parents:
                    source, target = self.names[cause], self.names[effect]
                    reason = (
                        f"{self.labels[regime]} acts on {source} and changes the mechanism of"
                        f" {target}. An off-target effect would look the same."
                    )
                    evidence = {"reason": reason, "moved": True}
                    edges[cause, effect] = Edge(
                        source, target, None, None, None, "no edge", evidence
                    )
        return list(edges.values())

    def _arc(self, first: int, second: int) -> Edge:
        source, target = self.names[first], self.names[second]
        tests = [
            (closure.p_values[regime], closure.values[regime], self.labels[regime], self.names[at])
            for hit, at in ((first, second), (second, first))
            for closure in [self.model.mechanisms[at].closure]
            for regime in self.model.screen.regimes[hit]
            if not self.hit[regime, at]
        ]
        backed = bool(tests) and min(tests)[0] * len(tests) < self.bridge.alpha
        evidence: dict[str, object] = {"bracket": bool(backed)}
        measured, reason = (
            self.model.dependence,
            "Their noise terms depend. No bracket residual backs it, only the model's form.",
        )
        strength, p_value = measured.strengths[first, second], measured.p_values[first, second]
        if backed:
            residual_p, value, regime, at = min(tests)
            reason = f"Their noise terms depend, and {regime} does not close at {at}."
            evidence |= {
                "regime": regime,
                "residual": float(value),
                "residual_p": float(residual_p),
            }
            if p_value > self.bridge.alpha:
                reason = (
                    f"{regime} does not close at {at}. An off-target effect would look the same."
                )
                strength, p_value = sqrt(value / (1 + value)), residual_p
        return Edge(
            source,
            target,
            float(strength),
            float(p_value),
            alternative=f"{source} -> {target}" if self.model.reread[first, second] else None,
            evidence={"reason": reason, **evidence},
        )

    def _firm(self, arc: Edge, first: int, second: int) -> bool:
        """Whether the regimes rule out an arrow in its place, either way."""
        counts, mechanism = self.bridge.sample.counts, self.model.mechanisms[second]
        # The z-score that an arrow this strong would have had in the regimes on each end.
        forward, backward = (
            (arc.strength or 0) * sqrt(counts @ self.hit[:, each] or counts.sum())
            for each in (first, second)
        )
        pairs = len(self.names) * (len(self.names) - 1) / 2
        backed = arc.evidence.get("residual_p", 1) * pairs < self.bridge.alpha
        survived = mechanism.persistent.get(first, 0)
        ordered = bool(self.model.screen.influence[first, second])
        return (backed or forward > FIRM * (1 + (first in mechanism.parents))) and (
            ordered or backward - survived > FIRM
        )

    def _absent(self) -> tuple[Edge, ...]:
        weak = "The screen kept this arrow, but it adds too little to the other parents."
        parallel = "Both follow the same manipulated causes, so they are read as parallel effects."
        return tuple(
            Edge(
                self.names[cause],
                name,
                evidence={"reason": parallel}
                if cause in mechanism.siblings
                else {"reason": weak, "gain": round(gain, 1)},
            )
            for name, mechanism in zip(self.names, self.model.mechanisms, strict=True)
            for cause, gain in mechanism.rejected.items()
        )

    def _residuals(self) -> tuple[Residual, ...]:
        """At each variable after a regime's first target. Before it, R is 0 in any model."""
        first = np.where(self.hit, self.rank, len(self.rank)).min(axis=1)
        values, errors, p_values = np.array(
            [each.closure for each in self.model.mechanisms]
        ).transpose(1, 2, 0)
        listed = (first[:, None] < self.rank) & ~self.hit & (errors > 0)
        if self.hit.size > ALL_RESIDUALS:
            listed &= p_values * self.hit.size < self.bridge.alpha
        figures = np.transpose([each[listed] for each in (values, errors, p_values)]).tolist()
        return tuple(
            Residual(self.labels[regime], self.names[variable], *own)
            for (regime, variable), own in zip(np.argwhere(listed).tolist(), figures, strict=True)
        )


def _doubting(
    arcs: list[Edge], directed: list[Edge], undirected: list[Edge]
) -> tuple[list[Edge], list[Edge]]:
    """Nothing shows that any cause is hidden, so weak dependences are left open."""
    left = {frozenset((arc.source, arc.target)): arc for arc in arcs}

    def noted(edge: Edge) -> Edge:
        if not left.pop(frozenset((edge.source, edge.target)), None):
            return edge
        a, b = edge.source, edge.target
        return replace(edge, alternative=f"{a} -> {b} and {a} <-> {b}")

    directed, undirected = list(map(noted, directed)), list(map(noted, undirected))
    evidence = {
        "reason": "They depend, too weakly for the regimes to tell an arrow from a hidden cause."
    }
    return directed, undirected + [
        replace(arc, alternative=f"{arc.source} <-> {arc.target}", evidence=evidence)
        for arc in left.values()
    ]


def orient(
    bridge: Bridge, screen: Screen, parents: verdict.Parents, confounded: Bools
) -> dict[verdict.Pair, str]:
    """The arrows whose direction has evidence, each with its grounds."""
    lead, arrows = screen.shown - screen.shown.T, verdict.arrows_of(parents)
    directions = Directions(bridge.sample, bridge.survey, screen.hit, screen.by_activity)
    links = {
        pair: verdict.Link(
            margin=np.inf if lead[pair] > verdict.DECISIVE else directions.margin(parents, *pair)
        )
        for pair in arrows
    }
    if not bridge.known.precedes.any() and all(link.decided for link in links.values()):
        return dict.fromkeys(arrows, verdict.FORM)
    arcs = {(a, b): verdict.Link() for a, b in np.argwhere(np.triu(confounded)).tolist()}
    graph = verdict.Verdict(bridge.sample.names, bridge.known, links, arcs).oriented()
    return {(a, b): graph.reasons[a, b] for a, b in arrows if graph.mark[a][b] is ARROWHEAD}


def screen_result(bridge: Bridge, screen: Screen) -> Result:
    """The screen alone. Its latent candidates are the pairs whose brackets do not close."""
    names = bridge.sample.names
    candidates = [(names[a], names[b]) for a, b in np.argwhere(screen.unclosed)]
    latents = tuple(map(Latent, candidates))
    return _result(bridge, screen, notes(bridge, screen, None), latents=latents)


def _result(bridge: Bridge, screen: Screen, said: list[str], **found: Any) -> Result:
    names, table = bridge.sample.names, bridge.problem.table
    admissible = screen.admissible(bridge.known.allowed)
    removed = _magnitudes_removed(admissible)
    kept = f"The screen keeps {admissible.sum():,} of {len(names) * (len(names) - 1):,} arrows"
    gain = f", which removes at least {removed:,.1f} orders of magnitude of DAGs (a bound)"
    said.append(f"{kept}{gain * (removed >= 1)}.")
    sources = bridge.sources(screen.hit)
    return Result(
        nodes=table.names,
        admissible=tuple(Edge(names[a], names[b]) for a, b in np.argwhere(admissible).tolist()),
        targets={
            each.label: tuple(names[target] for target in sources[regime].nonzero()[0])
            for regime, each in enumerate(table.experiments)
            if regime != table.control
        },
        notes=tuple(said),
        settings={"alpha": bridge.alpha},
        details={"order": [names[each] for each in screen.order], "magnitudes_removed": removed},
        **found,
    )


def _magnitudes_removed(admissible: Bools) -> float:
    """One order alone has 2^pairs DAGs. In the screen a pair has at most 1 + its arrows states."""
    states = 1 + admissible.astype(np.int64) + admissible.T
    pairs = np.triu_indices(len(admissible), 1)
    return max(len(pairs[0]) * log10(2) - float(np.log10(states[pairs]).sum()), 0.0)
