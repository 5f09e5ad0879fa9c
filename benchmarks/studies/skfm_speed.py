"""SKFM's time on one core. `skfm_sdcd` sets it beside SDCD's."""

from time import perf_counter

import numpy as np

import kdc
from benchmarks.publish import publish
from kdc.testing import FAMILIES, score, simulate

SEEDS = range(1000, 1003)


def timed(case):
    """The score, and the seconds."""
    start = perf_counter()
    result = kdc.discover(case.data, targets=case.targets, method="skfm")
    return score(case.truth, result), perf_counter() - start


def warm_up():
    """Pay for importing torch, as the peers' times leave out their imports."""
    timed(simulate(FAMILIES["ten-node"], 0))


def main():
    warm_up()
    rows = []
    for family in ("ten-node", "additive", "neural", "two-peaked"):
        seconds = [timed(simulate(FAMILIES[family], seed))[1] for seed in SEEDS]
        rows.append([family, FAMILIES[family].variables, np.median(seconds), max(seconds)])
    publish("skfm-speed", ["Family", "Variables", "Median seconds", "Longest"], rows)
