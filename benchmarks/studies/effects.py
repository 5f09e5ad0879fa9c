"""How often the 95% intervals of `kdc effect` cover the truth, by each route.

Every run draws new mechanisms. The truth comes from running them again under the intervention.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.publish import publish
from kdc.api.effect import effect
from kdc.core.graph.mixed import MixedGraph
from kdc.dsl import parse
from kdc.testing.families import CURVES, NOISES

RUNS = 200
FIRST_SEED = 10_000
ROWS = 1000
TRUTH_ROWS = 100_000


class World:
    """Draws of one random model. Worlds with one seed have the same mechanisms."""

    def __init__(self, seed, rows, setting=None):
        self.shapes, self.draws = np.random.default_rng(seed), np.random.default_rng([seed, rows])
        self.rows, self.setting = rows, setting

    def noise(self):
        kind = self.shapes.choice(["normal", "uniform", "laplace", "exponential"])
        return NOISES[kind](self.draws, self.rows)

    def weight(self):
        return self.shapes.choice([-1, 1]) * self.shapes.uniform(0.5, 1.2)

    def curved(self, *inputs):
        curves = CURVES["smooth"]
        return sum(self.weight() * self.shapes.choice(curves)(each) for each in inputs)

    def coin(self, signal):
        return (self.draws.random(self.rows) < 0.05 + 0.9 * expit(signal)).astype(float)

    def treatment(self, signal, binary, spread=1.0):
        natural = self.coin(signal) if binary else signal + spread * self.noise()
        return natural if self.setting is None else self.setting(natural)


def confounded(world, binary, curved=False):
    """Confounders that interact, an effect that varies with them, and uneven noise."""
    a, b, c = world.noise(), world.noise(), world.noise()
    shared = a * np.tanh(b)
    x = world.treatment(world.curved(a, b, c) + shared / 2, binary, np.exp(np.tanh(a) / 3))
    response = world.curved(x) if curved else x * (world.weight() + np.tanh(a) / 2)
    y = response + world.curved(a, b, c) + shared + world.noise()
    return {"A": a, "B": b, "C": c, "X": x, "Y": y}


def mediated(world, binary):
    c, hidden = world.noise(), world.noise()
    x = world.treatment(world.curved(c) + hidden, binary)
    m = world.weight() * x + world.curved(c) + world.noise()
    carried = world.curved(m) + m * np.tanh(hidden) / 2 if binary else world.weight() * m
    return {"C": c, "X": x, "M": m, "Y": carried + world.curved(c) + 2 * hidden + world.noise()}


def encouraged(world, binary):
    c, hidden = world.noise(), world.noise()
    z = world.curved(c) + world.noise()
    x = world.treatment(1.5 * np.tanh(z) + z / 2 + world.curved(c) / 2 + hidden, binary)
    y = world.weight() * x + world.curved(c, hidden) + hidden + world.noise()
    return {"C": c, "Z": z, "X": x, "Y": y}


def bow(world, binary):
    hidden = world.noise()
    x = world.treatment(world.curved(hidden), binary)
    return {"X": x, "Y": world.weight() * x + world.curved(hidden) + world.noise()}


def widened(world, binary):
    """Here the setting is a factor on the treatment's own noise."""
    hidden, own = world.noise(), world.noise()
    x = world.curved(hidden) + (own if world.setting is None else world.setting(own))
    return {"X": x, "Y": world.weight() * x + world.curved(hidden) + world.noise()}


def napkin(world, binary):
    u, v = world.noise(), world.noise()
    w = world.coin(u + v)
    z = world.coin(2 * w - 1)
    x = world.treatment(2 * z - 1 + u, binary)
    return {"W": w, "Z": z, "X": x, "Y": world.coin(world.weight() * x + v)}


@dataclass(frozen=True)
class Scenario:
    route: str
    model: Callable
    graph: object
    binary: bool = False
    regime: Callable | None = None
    """What the experiment makes of the treatment's natural values."""
    options: dict = field(default_factory=dict)

    def truth(self, seed):
        def mean(setting):
            return self.model(World(seed, TRUTH_ROWS, setting), self.binary)["Y"].mean()

        if self.binary or "before" in self.options:
            before, after = self.options.get("before", 0), self.options.get("after", 1)
            return mean(lambda x: 0 * x + after) - mean(lambda x: 0 * x + before)
        return mean(lambda x: x + 1) - mean(None)

    def estimate(self, seed, rows=ROWS):
        data = pd.DataFrame(self.model(World(seed, rows), self.binary))
        if self.regime:
            changed = pd.DataFrame(self.model(World(seed, rows // 2, self.regime), self.binary))
            data = {"obs": data, "X": changed}
        return effect(self.graph, data, "X", "Y", **self.options).estimate


def _shuffled(natural):
    return np.random.default_rng(0).permutation(natural)


BACK_DOOR = MixedGraph.of("ABCXY", ["AX", "BX", "CX", "AY", "BY", "CY", "XY"])
FRONT_DOOR = MixedGraph.of("CXMY", ["CX", "CM", "CY", "XM", "MY"], ["XY"])
INSTRUMENT = MixedGraph.of("CZXY", ["CZ", "CX", "CY", "ZX", "XY"], ["XY"])
NAPKIN = MixedGraph.of("WZXY", ["WZ", "ZX", "XY"], ["WX", "WY"])
BOW = MixedGraph.of("XY", ["XY"], ["XY"])
SCALED = parse("model M { latent L: Real  X: Real <- L  Y: Real <- X, L  regime X = scale X by 2 }")
HARD = {"randomised": ["X"]}
SCENARIOS = {
    "hard, binary": Scenario("experiment", bow, BOW, True, _shuffled, HARD),
    "hard, continuous": Scenario("experiment", bow, BOW, False, _shuffled, HARD),
    "one arm, binary": Scenario("experiment", bow, BOW, True, np.zeros_like),
    "shift, continuous": Scenario("experiment", bow, BOW, False, lambda x: x + 1),
    "scaling, continuous": Scenario("experiment", widened, SCALED.model(), False, lambda e: 2 * e),
    "binary": Scenario("adjustment", confounded, BACK_DOOR, True),
    "continuous, slope": Scenario("adjustment", confounded, BACK_DOOR),
    "continuous, two values of a curve": Scenario(
        "adjustment", partial(confounded, curved=True), BACK_DOOR, options={"before": 0, "after": 1}
    ),
    "binary, curved mediator": Scenario("front-door", mediated, FRONT_DOOR, True),
    "continuous": Scenario("front-door", mediated, FRONT_DOOR),
    "binary, with a covariate": Scenario("instrument", encouraged, INSTRUMENT, True),
    "continuous, with a covariate": Scenario("instrument", encouraged, INSTRUMENT),
    "napkin, binary": Scenario("formula", napkin, NAPKIN, True),
}


def measure(scenario, seeds, rows=ROWS):
    """The runs that gave an estimate, the share of those that cover, and their median width."""
    runs = [(scenario.estimate(seed, rows), scenario.truth(seed)) for seed in seeds]
    given = [(each, truth) for each, truth in runs if each and each.route == scenario.route]
    covered = [each.interval[0] <= truth <= each.interval[1] for each, truth in given]
    widths = [np.ptp(each.interval) for each, _ in given]
    return len(given), float(np.mean(covered)), float(np.median(widths))


def main():
    seeds = range(FIRST_SEED, FIRST_SEED + RUNS)
    rows = [[each.route, name, *measure(each, seeds)] for name, each in SCENARIOS.items()]
    publish("effect-coverage", ["Route", "Treatment", "Estimates", "Coverage", "Width"], rows)
