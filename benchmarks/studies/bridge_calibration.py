"""How often BRIDGE reports any hidden cause where there is none."""

import kdc
from benchmarks.publish import publish
from kdc.testing import FAMILIES, simulate

SEEDS = range(2000, 2200)
LEVELS = (0.01, 0.05)


def row(family):
    false = dict.fromkeys(LEVELS, 0)
    for seed in SEEDS:
        case = simulate(FAMILIES[family], seed)
        for alpha in LEVELS:
            false[alpha] += bool(
                kdc.discover(case.data, targets=case.targets, alpha=alpha).bidirected
            )
    return [family, *(f"{count} of {len(SEEDS)}" for count in false.values())]


def main():
    header = ["Family", "`--alpha 0.01` (the default)", "`--alpha 0.05`"]
    publish("bridge-calibration", header, map(row, ("sufficient", "sufficient-neural")))
