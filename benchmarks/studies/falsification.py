"""How often `kdc falsify` rejects true models, and models that lack an arrow or a hidden cause."""

from dataclasses import replace
from itertools import chain

import numpy as np

from benchmarks.publish import publish
from kdc.api.falsify import falsify
from kdc.core.graph.implications import closures, independences
from kdc.testing.families import FAMILIES, simulate

RUNS = 100
FIRST_SEED = 10_000
SMALL = {"variables": 6, "arrows": 7, "latents": 1}
STUDIED = ("linear", "additive", "neural", "soft", "sharp", "heavy-tailed", "two-peaked", "skewed")


def breakages(case):
    """The truth less one edge, where that makes it imply something false."""
    truth = case.truth
    without = chain(
        (replace(truth, directed=truth.directed - {each}) for each in sorted(truth.directed)),
        (
            replace(truth, bidirected=truth.bidirected - {each})
            for each in sorted(truth.bidirected, key=sorted)
        ),
    )
    return [graph for graph in without if _claims(graph, case) - _claims(truth, case)]


def _claims(graph, case):
    pairs = {frozenset((each.first, each.second)) for each in independences(graph)}
    closed = (closures(graph, label, targets) for label, targets in case.targets.items())
    return pairs | {(each.regime, each.variable) for each in chain(*closed)}


def measure(family, seeds):
    """The shares rejected of the true models, and of those with one edge taken out at random."""
    true, broken = [], []
    for seed in seeds:
        case = simulate(family, seed)
        true.append(falsify(case.truth, case.data, targets=case.targets).rejected)
        wrong = np.random.default_rng(seed).choice(breakages(case))
        broken.append(falsify(wrong, case.data, targets=case.targets).rejected)
    return float(np.mean(true)), float(np.mean(broken))


def main():
    seeds = range(FIRST_SEED, FIRST_SEED + RUNS)
    rows = [[name, *measure(replace(FAMILIES[name], **SMALL), seeds)] for name in STUDIED]
    publish("falsification", ["Family", "True models rejected", "Broken models rejected"], rows)
