"""Random models that meet the assumptions of each non-Gaussian or nonlinear method."""

from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit

import kdc
from kdc.core.graph.mixed import MixedGraph
from kdc.testing.families import CURVES, NOISES
from kdc.testing.score import score

NON_NORMAL = ("uniform", "laplace", "exponential")


@dataclass(frozen=True)
class Model:
    variables: int = 6
    arrows: int = 7
    rows: int = 500
    latents: int = 0
    """Each is a hidden parent of two variables that no arrow joins."""
    form: str = "linear"
    """Or "additive", "post-nonlinear" or "location-scale"."""
    noises: tuple[str, ...] = NON_NORMAL
    binary: int = 0
    group: int = 1
    """Variables come in groups of this size, with shared noise and no arrows within."""
    waves: int = 1
    """The variables fall into this many waves, which are given as tiers."""


@dataclass(frozen=True)
class Case:
    data: pd.DataFrame
    truth: MixedGraph
    options: dict = field(default_factory=dict)

    def discover(self, method):
        return kdc.discover(self.data, method=method, **self.options)

    def errors(self, result):
        """Wrong arrows, with 1/2 for one left undirected, and wrong bidirected edges."""
        scored = score(self.truth, result)
        return scored.shd + scored.bidirected_errors


CURVED = Model(form="additive", noises=("normal", "uniform"))
OWN_MODELS = {
    "lingam": Model(10, 15, 1000),
    "parcelingam": Model(latents=1),
    "rcd": Model(latents=1),
    "camuv": replace(CURVED, arrows=6, latents=1),
    "bowfree": Model(5, 4, latents=1),
    "anm": replace(CURVED, variables=5, arrows=5),
    "cam": replace(CURVED, noises=("normal",)),
    "pnl": Model(4, 4, 1000, form="post-nonlinear", noises=("normal", "uniform")),
    "lsnm": Model(4, 4, 1000, form="location-scale", noises=("normal", "uniform")),
    "grouplingam": Model(9, 10, 1000, group=3),
    "grouplsnm": Model(6, 5, 1000, form="location-scale", noises=("normal",), group=2),
    "longitudinal": Model(12, 16, 1000, waves=3),
    "mixedlingam": Model(5, 5, 1000, binary=2),
}


def standard(values):
    return (values - values.mean()) / values.std()


def simulate(model, seed):
    """Variances and the order of the columns say nothing of the causal order."""
    rng, count = np.random.default_rng(seed), model.variables
    wave = count // model.waves
    pairs = [
        (a, b) for a, b in combinations(range(count), 2) if a // model.group < b // model.group
    ]
    pairs = [(a, b) for a, b in pairs if b // wave - a // wave <= 1]
    pairs = [pairs[at] for at in rng.permutation(len(pairs))]
    arrows, arcs = pairs[: model.arrows], pairs[model.arrows :][: model.latents]
    binary = rng.choice(count, model.binary, replace=False)

    def noise():
        return NOISES[rng.choice(model.noises)](rng, model.rows)

    def signal(inputs):
        curves = CURVES["straight"] if model.form == "linear" else CURVES["smooth"][1:]
        bent = (standard(curves[rng.integers(len(curves))](each)) for each in inputs)
        return sum(rng.choice([-1, 1]) * rng.uniform(0.5, 1.2) * each for each in bent)

    hidden, shared, values = [noise() for _ in arcs], [noise() for _ in range(count)], []
    for child in range(count):
        inputs = [values[a] for a, b in arrows if b == child]
        inputs += [each for each, arc in zip(hidden, arcs, strict=True) if child in arc]
        own = rng.uniform(0.5, 1) * (noise() + (model.group > 1) * shared[child // model.group] / 2)
        if model.form == "location-scale":
            own = own * np.exp(0.8 * np.tanh(signal(inputs)))
        value = standard(signal(inputs) + own)
        if model.form == "post-nonlinear" and inputs:
            value = standard(np.sinh(value) if rng.random() < 0.5 else np.tanh(value / 1.5))
        if child in binary:
            value = standard(rng.random(model.rows) < expit(2 * signal(inputs)))
        values.append(value)
    return _case(model, np.array(values), arrows, arcs, binary, rng)


def _case(model, values, arrows, arcs, binary, rng):
    count, wave = model.variables, model.variables // model.waves
    if model.waves > 1:
        names = [f"{'abcdefgh'[k]}_{t}" for t in range(model.waves) for k in rng.permutation(wave)]
        columns = sorted(names, key=lambda name: name[::-1])
    else:
        names = [f"v{number}" for number in rng.permutation(count)]
        columns = sorted(names)
    values *= rng.lognormal(0, 0.3, (count, 1))
    values[binary] = values[binary] > 0
    options = {}
    if model.group > 1:
        options["groups"] = [names[at : at + model.group] for at in range(0, count, model.group)]
    if model.waves > 1:
        tiers = tuple(tuple(names[at : at + wave]) for at in range(0, count, wave))
        options |= {"knowledge": kdc.Knowledge(tiers), "lags": 1}
    truth = MixedGraph.of(columns, *([(names[a], names[b]) for a, b in e] for e in (arrows, arcs)))
    return Case(pd.DataFrame(values.T, columns=names)[columns], truth, options)


def mean_and_error(values):
    return f"{values.mean():.2f} ± {values.std(ddof=1) / np.sqrt(len(values)):.2f}"
