"""A million rows of a 50-variable model, beside plain NumPy code for the same model."""

from functools import partial

import numpy as np

import kdc
from benchmarks.publish import publish
from benchmarks.timing import seconds

VARIABLES = 50
ROWS = 1_000_000
REPEATS = 3

# Each model as the mechanism of X[i] from a = X[i - 1] and b = X[i - 2], in a spec and in NumPy.
MODELS = {
    "linear, normal noise": (
        "~ Normal(0.6 * {a} - 0.3 * {b}, 1)",
        lambda rng, a, b: 0.6 * a - 0.3 * b + rng.standard_normal(ROWS),
    ),
    "nonlinear, Laplace noise": (
        "= 2 * tanh({a}) + sin({b}) + Laplace(0, 0.5)",
        lambda rng, a, b: 2 * np.tanh(a) + np.sin(b) + rng.laplace(0, 0.5, ROWS),
    ),
    "switching": (
        "= (if {a} > 0 then -{a} / 2 else {b} / 2) + Uniform(-1, 1)",
        lambda rng, a, b: np.where(a > 0, -a / 2, b / 2) + rng.uniform(-1, 1, ROWS),
    ),
    "logistic": (
        "~ Bernoulli(sigmoid({a} - 2 * {b}))",
        lambda rng, a, b: rng.random(ROWS) < 1 / (1 + np.exp(2.0 * b - a)),
    ),
    "table": (
        "~ Bernoulli(if {a} > 0 then (if {b} > 0 then 0.9 else 0.6) else 0.2)",
        lambda rng, a, b: rng.random(ROWS) < np.where(a > 0, np.where(b > 0, 0.9, 0.6), 0.2),
    ),
}


def loaded(mechanism):
    rest = mechanism.format(a="X[i - 1]", b="X[i - 2]")
    return kdc.parse(f"model M {{ X[i in 1..2] ~ Normal(0, 1)  X[i in 3..{VARIABLES}] {rest} }}")


def plain(mechanism):
    rng = np.random.default_rng(0)
    columns = [rng.standard_normal(ROWS), rng.standard_normal(ROWS)]
    while len(columns) < VARIABLES:
        columns.append(mechanism(rng, columns[-1], columns[-2]))
    return columns


def main():
    rows = []
    for name, (spec, code) in MODELS.items():
        works = partial(loaded(spec).sample, ROWS), partial(plain, code)
        ours, theirs = (seconds(work, REPEATS) for work in works)
        rows.append([name, ours, theirs, f"{ours / theirs:.2f}"])
    publish("sampling_speed", ["model", "kdc, s", "NumPy, s", "ratio"], rows)
