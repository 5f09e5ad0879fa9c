"""What cells that are missing at random cost the default method."""

import numpy as np

import kdc
from benchmarks.publish import publish
from kdc.testing.families import FAMILIES, simulate
from kdc.testing.score import score

SEEDS = range(700, 710)
SHARES = (0, 0.1, 0.2)


def errors(share: float, seed: int) -> tuple[float, float]:
    case = simulate(FAMILIES["additive"], seed)
    blank = np.random.default_rng(seed).random(case.data.shape) < share
    data = case.data.mask(blank & (case.data.columns != "regime"))
    found = score(case.truth, kdc.discover(data, targets=case.targets))
    return found.shd, found.bidirected_f1


def main() -> None:
    rows = [
        [f"{share:.0%}", *np.mean([errors(share, seed) for seed in SEEDS], axis=0)]
        for share in SHARES
    ]
    publish("missing-cells", ["Cells missing", "Mean shd", "Mean bidirected F1"], rows)
