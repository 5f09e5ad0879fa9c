"""Random specs, each with a way to answer its queries that does not use the prover."""

from fractions import Fraction
from itertools import product
from random import Random

import numpy as np

import kdc


class Structural:
    """Three-state variables, each a random function of two parents and of explicit noise."""

    def __init__(self, seed, size=4):
        random = self.random = Random(seed)
        self.names = [f"V{i}" for i in range(size)]
        self.noises = {f"U{i}": Fraction(random.randint(1, 9), 10) for i in range(size + 1)}
        self.functions, lines = {}, ["space S = {0, 1, 2}", "model M {"]
        lines += [f"latent {name}: Bool ~ Bernoulli({p})" for name, p in self.noises.items()]
        for i, name in enumerate(self.names):
            parents = [f"U{i}", random.choice([u for u in self.noises if u != f"U{i}"])]
            parents += random.sample(self.names[:i], min(i, 2))
            table = {key: random.randrange(3) for key in product(*map(self.states, parents))}
            self.functions[name] = parents, table
            lines.append(f"{name}: S = {self._match(parents, table, ())}")
        self.model = kdc.parse("\n".join([*lines, "}"]))

    def states(self, name):
        return range(2 if name in self.noises else 3)

    def _match(self, parents, table, key):
        if len(key) == len(parents):
            return table[key]
        name = parents[len(key)]
        labels = ["false", "true"] if name in self.noises else ["0", "1", "2"]
        arms = (f"{at}: {self._match(parents, table, (*key, i))}" for i, at in enumerate(labels))
        return f"match {name} {{{', '.join(arms)}}}"

    def solve(self, noise, **done):
        values = dict(noise)
        for name, (parents, table) in self.functions.items():
            values[name] = done.get(name, table[tuple(values[each] for each in parents)])
        return values

    def chance(self, event):
        """Of an event of the noises, by going through all their values."""
        total = Fraction(0)
        for states in product(*map(self.states, self.noises)):
            noise = dict(zip(self.noises, states, strict=True))
            weights = (p if noise[name] else 1 - p for name, p in self.noises.items())
            total += np.prod(list(weights)) * event(noise)
        return total


class Linear:
    """Normal noise. `weights[j, i]` is that of variable i in the equation of variable j."""

    def __init__(self, seed, size=6):
        generator = np.random.default_rng(seed)
        self.weights = np.triu(np.tril(generator.integers(-2, 3, (size, size)), -1), -4) / 2
        self.offsets, self.scales = generator.integers(1, 4, (2, size))
        lines = (
            f"V{j}: Real ~ Normal({' + '.join([str(self.offsets[j]), *self._terms(j)])}, {scale})"
            for j, scale in enumerate(self.scales)
        )
        self.model = kdc.parse(f"model M {{ {'  '.join(lines)} }}")

    def _terms(self, j):
        return [f"({weight}) * V{i}" for i, weight in enumerate(self.weights[j]) if weight]

    def law(self, done):
        """The means, and the loadings on the noises."""
        weights, offsets, scales = (
            np.array(x, float) for x in (self.weights, self.offsets, self.scales)
        )
        for j, value in done.items():
            weights[j], offsets[j], scales[j] = 0, value, 0
        total = np.linalg.inv(np.eye(len(offsets)) - weights)
        return total @ offsets, total * scales


ROOTS = (
    *("Normal(1/2, 1)", "Normal(0, 2)", "Uniform(-1, 2)", "Laplace(1, 1/2)", "Logistic(0, 1/2)"),
    *("Exponential(2)", "Gamma(3/2, 2)", "Gamma(3, 2)", "Beta(2, 3)", "Beta(3/2, 5/2)"),
    *("StudentT(12)", "LogNormal(0, 1/3)", "Poisson(3/2)", "Bernoulli(1/3)"),
    "Mixture(1/4: Normal(-1, 1/2), 3/4: Uniform(0, 2))",
    "Mixture(1/3: 0, 2/3: Exponential(1))",
)
LINKS = (
    *("{a} + {root}", "2 * {a} - {b}", "{a} * {root}", "{a} * {b}", "abs({a}) + {root}"),
    *("max({a}, {b})", "min({a}, {root})", "relu({a} - 1)", "{a}^2 + {root}", "sign({a} - 1/2)"),
    *("tanh({a}) + {root}", "cos({a}) + {root}", "exp({a} / 8)", "softplus({a})", "atan({a})"),
    *("Bernoulli(sigmoid({a}))", "Poisson(abs({a}))", "Normal({a}, 1 + abs({b}))"),
    *("Uniform(0, 1 + {a}^2)", "Exponential(1 + abs({a}))", "log(1 + abs({a}))", "sqrt(abs({a}))"),
    "if {a} > 1/2 then {root} else -{b}",
)


def mixed(seed):
    """Any families and functions, with a number and an event to ask about."""
    random, lines = Random(seed), []
    for i in range(3):
        a, b = (f"V{random.randrange(max(i, 1))}" for _ in "ab")
        link = random.choice(LINKS) if i == 2 or (i and random.random() < 0.5) else "{root}"
        lines.append(f"V{i}: Real = 1 * ({link.format(a=a, b=b, root=random.choice(ROOTS))})")
    target = random.choice(["V2", "V2", "V0 * V2", "V1", "V2 > 3/4", "V0 < V2"])
    event = random.choice(["", "", "V0 > 1/4", "V1 < 1", "V2 > 1/4", "V0 + V1 > 1/2"])
    return kdc.parse(f"model M {{ {'  '.join(lines)} }}"), target, event


def simulated(model, target, event, rows):
    """The sample mean, and its standard error."""
    data = model.sample(rows)
    values = (data.query(event) if event else data).eval(target).astype(float)
    return values.mean(), values.sem()
