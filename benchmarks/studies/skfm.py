"""SKFM, BRIDGE on each engine, and the best peers, on simulated families."""

import numpy as np

import kdc
from benchmarks.publish import publish
from benchmarks.rivals import peer_scores
from kdc.testing import FAMILIES, score, simulate

SEEDS = range(1000, 1006)
OURS = {
    "SKFM": {"method": "skfm"},
    "BRIDGE, flow engine": {"engine": "flow"},
    "BRIDGE, spline engine": {},
}
PENALTIES = (16, 32, 64)  # the truth picks XGES's, which favours it


def row(family, name, scores):
    means = np.mean([(each.shd, each.f1, each.bidirected_f1) for each in scores], axis=0)
    hidden = FAMILIES[family].latents and name in OURS
    return [
        family,
        name,
        f"{means[0]:.1f}",
        f"{means[1]:.3f}",
        f"{means[2]:.2f}" if hidden else None,
    ]


def rows(family):
    cases = [simulate(FAMILIES[family], seed) for seed in SEEDS]
    for name, options in OURS.items():
        if family == "two-peaked" or "engine" not in options:
            found = (kdc.discover(case.data, targets=case.targets, **options) for case in cases)
            yield row(family, name, list(map(score, (case.truth for case in cases), found)))
    if family == "two-peaked":
        yield row(family, "TOPIC", [each for each, _ in peer_scores("lingam", "topic", cases)])
        runs = (
            [each for each, _ in peer_scores("search", "xges", cases, penalty=p)] for p in PENALTIES
        )
        yield row(family, "XGES", min(runs, key=lambda run: sum(each.shd for each in run)))


def main():
    table = [each for family in ("ten-node", "neural", "two-peaked") for each in rows(family)]
    publish("skfm", ["Family", "Method", "shd", "Directed F1", "Bidirected F1"], table)
