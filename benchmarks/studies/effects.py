"""How often the 95% intervals of `kdc effect` cover the truth, by each route.

Every run draws new mechanisms. The truth comes from running them again under the intervention.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks import effect_models as models
from benchmarks.effect_models import World
from benchmarks.publish import publish
from kdc.api.effect import effect
from kdc.core.graph.mixed import MixedGraph
from kdc.dsl import parse

RUNS = 100
FIRST_SEED = 10_000
TRUTH_ROWS = 50_000


@dataclass(frozen=True)
class Scenario:
    model: Callable
    graph: object
    binary: bool = False
    regime: Callable | None = None
    """What the experiment makes of the treatment's natural values."""
    options: dict = field(default_factory=dict)
    rows: int = 1000
    gaps: Callable | None = None
    """The chance that each cell of some columns is missing."""

    def truth(self, seed):
        def mean(setting):
            return self.model(World(seed, TRUTH_ROWS, setting), self.binary)["Y"].mean()

        if self.binary or "before" in self.options:
            before, after = self.options.get("before", 0), self.options.get("after", 1)
            return mean(lambda x: 0 * x + after) - mean(lambda x: 0 * x + before)
        return mean(lambda x: x + 1) - mean(None)

    def data(self, seed):
        world = World(seed, self.rows)
        data = pd.DataFrame(self.model(world, self.binary))
        for name, chance in self.gaps(data).items() if self.gaps else ():
            data[name] = data[name].mask(world.draws.random(self.rows) < chance)
        if not self.regime:
            return data
        changed = self.model(World(seed, self.rows // 2, self.regime), self.binary)
        return {"obs": data, "X": pd.DataFrame(changed)}

    def effect(self, seed):
        return effect(self.graph, self.data(seed), "X", "Y", **self.options)


def _shuffled(natural):
    return np.random.default_rng(0).permutation(natural)


def _shifted(natural):
    return natural + 1


def _by_chance(data):
    return dict.fromkeys(data, 0.1)


def _by_the_others(data):
    """A confounder is missing for high outcomes of the treated, and the outcome for high B."""
    outcome = (data.Y - data.Y.mean()) / data.Y.std()
    return {"A": 0.7 * expit(2 * outcome * (2 * data.X - 1) - 1), "Y": 0.4 * expit(2 * data.B - 1)}


def _confounded_by(*causes):
    return MixedGraph.of([*causes, "X", "Y"], ["XY", *((c, end) for c in causes for end in "XY")])


BACK_DOOR = _confounded_by(*"ABC")
CROWD = _confounded_by(*(f"C{at}" for at in range(20)))
FRONT_DOOR = MixedGraph.of("CXMY", ["CX", "CM", "CY", "XM", "MY"], ["XY"])
TWO_DOORS = MixedGraph.of("XMNY", ["XM", "XN", "MY", "NY"], ["XY"])
INSTRUMENT = MixedGraph.of("CZXY", ["CZ", "CX", "CY", "ZX", "XY"], ["XY"])
NAPKIN = MixedGraph.of("WZXY", ["WZ", "ZX", "XY"], ["WX", "WY"])
BOW = MixedGraph.of("XY", ["XY"], ["XY"])
SCALED = parse("model M { latent L: Real  X: Real <- L  Y: Real <- X, L  regime X = scale X by 2 }")
HARD = {"randomised": ["X"]}
STEP = {"before": 0, "after": 1}

curved_bow = partial(models.bow, curved=True)
curved_back_door = partial(models.confounded, curved=True)
SCENARIOS = {
    "experiment": {
        "randomised, binary": Scenario(models.bow, BOW, True, _shuffled, HARD),
        "randomised, slope": Scenario(models.bow, BOW, False, _shuffled, HARD),
        "randomised, step on a curve": Scenario(curved_bow, BOW, False, _shuffled, HARD | STEP),
        "one arm": Scenario(models.bow, BOW, True, np.zeros_like),
        "one arm, the treated gain most": Scenario(
            models.selective, BACK_DOOR, True, np.zeros_like
        ),
        "shift, slope": Scenario(models.bow, BOW, False, _shifted),
        "shift, step on a line": Scenario(models.bow, BOW, False, _shifted, STEP),
        "shift, step on a curve": Scenario(curved_bow, BOW, False, _shifted, STEP),
        "scaling, slope": Scenario(models.widened, SCALED.model(), False, lambda noise: 2 * noise),
    },
    "adjustment": {
        "binary": Scenario(models.confounded, BACK_DOOR, True),
        "slope": Scenario(models.confounded, BACK_DOOR),
        "step on a curve": Scenario(curved_back_door, BACK_DOOR, options=STEP),
        "100 rows": Scenario(models.confounded, BACK_DOOR, True, rows=100),
        "all binary": Scenario(models.tabled, BACK_DOOR, True),
        "poor overlap": Scenario(models.selective, BACK_DOOR, True),
        "rare outcome": Scenario(models.rare, BACK_DOOR, True),
        "skewed, count outcome": Scenario(models.counted, BACK_DOOR, True),
        "20 confounders": Scenario(models.crowded, CROWD, True),
        "10% of cells missing": Scenario(models.confounded, BACK_DOOR, True, gaps=_by_chance),
        "cells missing by the outcome": Scenario(
            models.confounded, BACK_DOOR, True, gaps=_by_the_others
        ),
    },
    "front-door": {
        "all binary": Scenario(models.switched, FRONT_DOOR, True),
        "binary, curved mediator": Scenario(models.mediated, FRONT_DOOR, True),
        "slope": Scenario(models.mediated, FRONT_DOOR),
        "two mediators, step on a curve": Scenario(models.relayed, TWO_DOORS, options=STEP),
    },
    "instrument": {
        "binary": Scenario(models.encouraged, INSTRUMENT, True),
        "slope": Scenario(models.encouraged, INSTRUMENT),
        "weak": Scenario(partial(models.encouraged, strength=0.15), INSTRUMENT),
        "step on a line": Scenario(models.encouraged, INSTRUMENT, options=STEP),
        "step on a curve": Scenario(
            partial(models.encouraged, curved=True), INSTRUMENT, options=STEP
        ),
    },
    "formula": {
        "napkin, binary": Scenario(models.napkin, NAPKIN, True),
        "napkin, numeric outcome": Scenario(partial(models.napkin, numeric=True), NAPKIN, True),
    },
}


def measure(route, scenario, seeds):
    """The runs with an estimate by the route, how many of those miss, and their median width."""
    runs = {seed: scenario.effect(seed).estimate for seed in seeds}
    given = {seed: each.interval for seed, each in runs.items() if each and each.route == route}
    missed = sum(not low <= scenario.truth(seed) <= high for seed, (low, high) in given.items())
    return len(given), missed, float(np.median([high - low for low, high in given.values()] or 0))


def main():
    seeds, rows = count(FIRST_SEED), []
    for route, scenarios in SCENARIOS.items():
        counts = {
            name: measure(route, scenario, islice(seeds, RUNS))
            for name, scenario in scenarios.items()
        }
        counts["**all**"] = (*np.sum([*counts.values()], axis=0)[:2].astype(int), None)
        for name, (given, missed, width) in counts.items():
            rows.append([route, name, given, f"{1 - missed / given:.1%}", width])
    publish("effect-coverage", ["Route", "Case", "Estimates", "Coverage", "Median width"], rows)
