"""How often `kdc falsify` rejects true models, and models that lack an arrow or a hidden cause.

Whether a lack is clear is judged on other rows of the same model, and by plain regression.
"""

from dataclasses import replace
from itertools import chain

import numpy as np

from benchmarks.publish import publish
from kdc.api.falsify import falsify
from kdc.core.graph.implications import Closure, closures, independences
from kdc.core.graph.separation import separated
from kdc.testing.families import FAMILIES, simulate

RUNS = 50
FIRST_SEED = 10_000
SIZE = {"variables": 6, "arrows": 7, "latents": 1, "control_rows": 2000, "regime_rows": 400}
STUDIED = (
    *("linear", "additive", "neural", "soft", "point"),
    *("sharp", "heavy-tailed", "two-peaked", "skewed", "missing"),
)
CLEAR = 0.2  # the partial rank correlation of the two variables, or of the variable and the regime


def lacking(truth):
    """The truth less each one of its edges."""
    for arrow in sorted(truth.directed):
        yield replace(truth, directed=truth.directed - {arrow})
    for pair in sorted(truth.bidirected, key=sorted):
        yield replace(truth, bidirected=truth.bidirected - {pair})


def false_claims(graph, case):
    closed = chain(*(closures(graph, label, targets) for label, targets in case.targets.items()))
    arrows = {(label, target) for label, targets in case.targets.items() for target in targets}
    truth = case.truth
    truth = replace(truth, nodes=(*truth.nodes, *case.targets), directed=truth.directed | arrows)
    claims = chain(independences(graph), closed)
    return [each for each in claims if not separated(truth, *_pair(each), each.given)]


def _pair(claim):
    return (claim.regime, claim.variable) if isinstance(claim, Closure) else claim.variables[:2]


def strength(claim, data):
    if isinstance(claim, Closure):
        data = data[data.regime.isin(["obs", claim.regime])]
        data = data.assign(**{claim.regime: data.regime != "obs"})
    else:
        data = data[data.regime == "obs"]
    precision = np.linalg.inv(data[[*_pair(claim), *claim.given]].dropna().rank().corr())
    return abs(precision[0, 1]) / np.sqrt(precision[0, 0] * precision[1, 1])


def trial(family, seed):
    """Whether the truth is rejected; then a testably wrong model; then a clearly wrong one."""
    case, rng = simulate(replace(FAMILIES[family], **SIZE), seed), np.random.default_rng(seed)
    tested, judged = case.data[::2], case.data[1::2]
    wrong = {
        graph: claims for graph in lacking(case.truth) if (claims := false_claims(graph, case))
    }
    clear = [g for g, claims in wrong.items() if any(strength(c, judged) >= CLEAR for c in claims)]
    return [
        falsify(rng.choice(graphs), tested, targets=case.targets).rejected if graphs else np.nan
        for graphs in ([case.truth], list(wrong), clear)
    ]


def main():
    seeds = iter(range(FIRST_SEED, FIRST_SEED + RUNS * len(STUDIED)))
    trials = {name: [trial(name, next(seeds)) for _ in range(RUNS)] for name in STUDIED}
    trials["all"] = list(chain(*trials.values()))
    rows = [
        [name, *map("{:.1%}".format, np.nanmean(each, axis=0))] for name, each in trials.items()
    ]
    publish("falsification", ["Family", "True", "Testably wrong", "Clearly wrong"], rows)
