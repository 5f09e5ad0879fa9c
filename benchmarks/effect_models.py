"""Random models with a treatment X and an outcome Y, which can be run under any setting of X."""

import numpy as np
from scipy.special import expit

from kdc.testing.families import CURVES, NOISES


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

    def coin(self, signal, floor=0.05):
        chance = floor + (1 - 2 * floor) * expit(signal)
        return (self.draws.random(self.rows) < chance).astype(float)

    def table(self, *causes):
        chances = self.shapes.uniform(0.1, 0.9, [2] * len(causes))
        chance = chances[tuple(each.astype(int) for each in causes)]
        return (self.draws.random(self.rows) < chance).astype(float)

    def treatment(self, signal, binary, spread=1.0, floor=0.05):
        natural = self.coin(signal, floor) if binary else signal + spread * self.noise()
        return natural if self.setting is None else self.setting(natural)


def confounded(world, binary, curved=False):
    """Confounders that interact, an effect that varies with them, and uneven noise."""
    a, b, c = world.noise(), world.noise(), world.noise()
    shared = a * np.tanh(b)
    x = world.treatment(world.curved(a, b, c) + shared / 2, binary, np.exp(np.tanh(a) / 3))
    response = world.curved(x) if curved else x * (world.weight() + np.tanh(a) / 2)
    y = response + world.curved(a, b, c) + shared + world.noise()
    return {"A": a, "B": b, "C": c, "X": x, "Y": y}


def selective(world, binary):
    """The chance of treatment comes close to 0 and to 1, and the treated gain the most."""
    a, b, c = world.noise(), world.noise(), world.noise()
    x = world.treatment(1.5 * a + world.curved(b), binary, floor=0)
    return {"A": a, "B": b, "C": c, "X": x, "Y": x * (1 + a) + world.curved(a, b) + world.noise()}


def rare(world, binary):
    """A few percent of rows have the outcome, and a tenth the treatment."""
    a, b, c = world.noise(), world.coin(np.zeros(world.rows)), world.noise()
    x = world.treatment(a / 2 + b - 3, binary, floor=0)
    y = world.coin(world.weight() * x + world.curved(a) / 2 + b - 4, floor=0)
    return {"A": a, "B": b, "C": c, "X": x, "Y": y}


def tabled(world, binary):
    """Yes-or-no variables, with a chance of their own for each combination of their causes."""
    a, b, c = world.table(), world.table(), world.table()
    x = world.table(a, b, c)
    x = x if world.setting is None else world.setting(x)
    return {"A": a, "B": b, "C": c, "X": x, "Y": world.table(a, b, c, x)}


def counted(world, binary):
    """Skewed covariates, and an overdispersed count as the outcome."""
    a, b, c = (np.tanh(world.noise() / 3) * 3 for _ in range(3))
    x = world.treatment(world.curved(a, b), binary)
    rate = np.exp(1 + np.tanh(x) / 2 + world.curved(a, b) / 2 + np.tanh(world.noise()))
    return {"A": np.exp(a), "B": np.exp(b), "C": c, "X": x, "Y": world.draws.poisson(rate)}


def crowded(world, binary):
    """Twenty confounders, each too weak to stand out."""
    causes = {f"C{at}": world.noise() for at in range(20)}
    shared = world.curved(*causes.values()) / 4
    x = world.treatment(shared, binary)
    return {**causes, "X": x, "Y": world.weight() * x + shared + world.noise()}


def mediated(world, binary):
    c, hidden = world.noise(), world.noise()
    x = world.treatment(world.curved(c) + hidden, binary)
    m = world.weight() * x + world.curved(c) + world.noise()
    carried = world.curved(m) + m * np.tanh(hidden) / 2 if binary else world.weight() * m
    return {"C": c, "X": x, "M": m, "Y": carried + world.curved(c) + 2 * hidden + world.noise()}


def relayed(world, binary):
    """Two mediators. Both steps are curved."""
    hidden = world.noise()
    x = world.treatment(hidden, binary)
    m, n = world.curved(x) + world.noise(), world.coin(2 * x)
    return {"X": x, "M": m, "N": n, "Y": world.curved(m) + n + 2 * hidden + world.noise()}


def switched(world, binary):
    """A front door of yes-or-no variables."""
    c, hidden = world.table(), world.table()
    x = world.treatment(3 * hidden + c - 2, binary)
    m = world.table(x, c)
    return {"C": c, "X": x, "M": m, "Y": world.table(m, c, hidden)}


def encouraged(world, binary, strength=1.0, curved=False):
    c, hidden = world.noise(), world.noise()
    z = world.curved(c) + world.noise()
    push = strength * (1.5 * np.tanh(z) + z / 2)
    x = world.treatment(push + world.curved(c) / 2 + hidden, binary)
    response = world.curved(x) if curved else world.weight() * x
    y = response + world.curved(c, hidden) + hidden + world.noise()
    return {"C": c, "Z": z, "X": x, "Y": y}


def bow(world, binary, curved=False):
    hidden = world.noise()
    x = world.treatment(world.curved(hidden), binary)
    response = 2 * world.curved(x) if curved else world.weight() * x
    return {"X": x, "Y": response + world.curved(hidden) + world.noise()}


def widened(world, binary):
    """Here the setting is a factor on the treatment's own noise."""
    hidden, own = world.noise(), world.noise()
    x = world.curved(hidden) + (own if world.setting is None else world.setting(own))
    return {"X": x, "Y": world.weight() * x + world.curved(hidden) + world.noise()}


def napkin(world, binary, numeric=False):
    u, v = world.noise(), world.noise()
    w = world.coin(u + v)
    z = world.coin(2 * w - 1)
    x = world.treatment(2 * z - 1 + u, binary)
    signal = world.weight() * x + v
    return {"W": w, "Z": z, "X": x, "Y": signal + world.noise() if numeric else world.coin(signal)}
