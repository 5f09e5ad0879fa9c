"""From a fitted model to a result: each edge with its evidence, and what is left open."""

from math import log10

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Bools
from kdc.core.graph.equivalence.orientation import ARROWHEAD, Orientation
from kdc.discovery.bridge.directions import Directions
from kdc.discovery.bridge.model import Model
from kdc.discovery.bridge.notes import notes
from kdc.discovery.bridge.pipeline import Bridge
from kdc.discovery.bridge.screen import Screen
from kdc.discovery.functional import verdict
from kdc.discovery.result import Edge, Latent, Residual, Result

ALL_RESIDUALS = 2500  # with more pairs of a regime and a variable, only the open ones are listed


class Findings:
    def __init__(self, bridge: Bridge, model: Model) -> None:
        self.bridge, self.model, self.names = bridge, model, bridge.sample.names
        self.hit, self.rank = model.screen.hit, np.argsort(model.screen.order)
        self.labels = [each.label for each in bridge.problem.table.experiments]

    def result(self) -> Result:
        model, graph = self.model, self._oriented()
        directed, undirected = [], []
        for effect in model.screen.order:
            for cause in sorted(model.mechanisms[effect].parents, key=self.rank.__getitem__):
                decided = graph.mark[cause][effect] is ARROWHEAD
                (directed if decided else undirected).append(self._arrow(cause, effect, graph))
        arcs = np.argwhere(model.confounded & (self.rank[:, None] < self.rank))
        directed += self._activities()
        return _result(
            self.bridge,
            model.screen,
            notes(self.bridge, model.screen, model),
            directed=tuple(directed),
            undirected=tuple(undirected),
            bidirected=tuple(self._arc(first, second) for first, second in arcs),
            absent=self._absent(),
            latents=tuple(
                Latent(tuple(self.names[each] for each in clique))
                for clique in _clique_cover(model.confounded)
            ),
            residuals=self._residuals(),
        )

    def _oriented(self) -> Orientation:
        model, parents = self.model, self.model.parents()
        directions = Directions(self.bridge.sample, self.bridge.survey, self.hit)
        moves = model.screen.shown

        def margin(cause: int, effect: int) -> float:
            if moves[cause, effect] > moves[effect, cause] + verdict.DECISIVE:
                return np.inf
            return directions.margin(parents, cause, effect)

        arrows = {pair: verdict.Link(margin=margin(*pair)) for pair in verdict.arrows_of(parents)}
        arcs = {(a, b): verdict.Link() for a, b in np.argwhere(np.triu(model.confounded)).tolist()}
        return verdict.Verdict(self.names, self.bridge.known, arrows, arcs)._oriented()

    def _arrow(self, cause: int, effect: int, graph: Orientation) -> Edge:
        source, target = self.names[cause], self.names[effect]
        link = self.model.mechanisms[effect].parents[cause]
        moved = bool(self.model.screen.influence[cause, effect] > 0)
        if graph.mark[cause][effect] is not ARROWHEAD:
            reason = "Nothing in the data favours a direction."
        elif moved:
            reason = f"Intervening on {source} moves {target}."
        elif self.hit[:, [cause, effect]].any() and graph.reasons[cause, effect] == verdict.FORM:
            reason = "Only this direction keeps both mechanisms the same across the regimes."
        else:
            reason = f"The direction follows from {graph.reasons[cause, effect]}."
        if link.on_spread:
            reason += " The effect is on the spread."
        tied = link.tied and self.bridge.known.confoundable[cause, effect] and not moved
        tied = tied and not self.bridge.known.required[cause, effect]
        return Edge(
            source,
            target,
            link.strength,
            float(chdtrc(1, 2 * max(link.gain, 0))),
            alternative=f"{source} <-> {target}" if tied else None,
            evidence={"reason": reason, "gain": round(link.gain, 1), "moved": moved},
        )

    def _activities(self) -> list[Edge]:
        """Where regimes act on activity, a changed mechanism is that of a child of the target."""
        sources, edges = self.bridge.sources(self.hit), {}
        for regime, effect in np.argwhere(self.hit & ~sources):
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
            for regime in np.flatnonzero(self.hit[:, hit] & ~self.hit[:, at])
        ]
        backed = bool(tests) and min(tests)[0] * len(tests) < self.bridge.alpha
        evidence: dict[str, object] = {"bracket": bool(backed)}
        if backed:
            p_value, value, regime, at = min(tests)
            reason = f"Their noise terms depend, and {regime} does not close at {at}."
            evidence |= {"regime": regime, "residual": float(value), "residual_p": float(p_value)}
        else:
            reason = (
                "Their noise terms depend. No bracket residual backs it, only the model's form."
            )
        measured = self.model.dependence
        return Edge(
            source,
            target,
            float(measured.strengths[first, second]),
            float(measured.p_values[first, second]),
            alternative=f"{source} -> {target}" if self.model.reread[first, second] else None,
            evidence={"reason": reason, **evidence},
        )

    def _absent(self) -> tuple[Edge, ...]:
        reason = "The screen kept this arrow, but it adds too little to the other parents."
        return tuple(
            Edge(self.names[cause], name, evidence={"reason": reason, "gain": round(gain, 1)})
            for name, mechanism in zip(self.names, self.model.mechanisms, strict=True)
            for cause, gain in mechanism.rejected.items()
        )

    def _residuals(self) -> tuple[Residual, ...]:
        """At each variable after a regime's first target. Before it, R is 0 in any model."""
        first = np.where(self.hit, self.rank, len(self.rank)).min(axis=1)
        residuals = []
        for variable in self.model.screen.order:
            closure = self.model.mechanisms[variable].closure
            listed = (first < self.rank[variable]) & ~self.hit[:, variable] & (closure.errors > 0)
            if self.hit.size > ALL_RESIDUALS:
                listed &= closure.p_values * self.hit.size < self.bridge.alpha
            figures = np.transpose([closure.values, closure.errors, closure.p_values])
            residuals += [
                Residual(self.labels[regime], self.names[variable], *figures[regime].tolist())
                for regime in np.flatnonzero(listed)
            ]
        return tuple(residuals)


def screen_result(bridge: Bridge, screen: Screen) -> Result:
    """The screen alone. Its latent candidates are the pairs whose brackets do not close."""
    names = bridge.sample.names
    candidates = [(names[a], names[b]) for a, b in np.argwhere(screen.unclosed)]
    latents = tuple(map(Latent, candidates))
    return _result(bridge, screen, notes(bridge, screen, None), latents=latents)


def _result(bridge: Bridge, screen: Screen, said: list[str], **found: tuple) -> Result:  # type: ignore[type-arg]
    names, table = bridge.sample.names, bridge.problem.table
    admissible = screen.admissible(bridge.known.allowed)
    removed = _magnitudes_removed(admissible)
    said.append(
        f"The screen keeps {admissible.sum():,} of {len(names) * (len(names) - 1):,} arrows, which"
        f" removes at least {removed:,.1f} orders of magnitude of DAGs (a bound)."
    )
    return Result(
        nodes=table.names,
        admissible=tuple(Edge(names[a], names[b]) for a, b in np.argwhere(admissible).tolist()),
        targets={
            each.label: tuple(
                names[target] for target in np.flatnonzero(bridge.sources(screen.hit)[regime])
            )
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


def _clique_cover(linked: Bools) -> list[list[int]]:
    """Groups that are linked throughout, and between them hold every link. Greedy, so maybe more
    than the fewest."""
    left, cliques = np.triu(linked), []
    for first, second in np.argwhere(left):
        if left[first, second]:
            clique = [first, second]
            while (common := linked[clique].all(axis=0)).any():
                clique.append(common.argmax())
            left[np.ix_(clique, clique)] = False
            cliques.append(sorted(map(int, clique)))
    return cliques
