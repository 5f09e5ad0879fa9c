"""BRIDGE and the best peers on the standard families."""

import numpy as np

import kdc
from benchmarks import rivals
from benchmarks.publish import publish
from benchmarks.rivals import mean
from kdc.testing import FAMILIES, score, simulate

SEEDS = range(2000, 2010)
STANDARD = (
    *("ten-node", "sufficient", "sufficient-neural", "linear", "additive", "neural"),
    *("soft", "half", "unknown", "wide"),
)
TOO_SLOW = {("wide", "TOPIC"), ("wide", "BOSS"), ("wide", "BOSS-FCI")}


def cases(family):
    return [simulate(FAMILIES[family], seed) for seed in SEEDS[: 3 if family == "wide" else None]]


def screening(cases, results):
    """The share of the true arrows that the screen keeps, and of all ordered pairs."""
    kept = [{(edge.source, edge.target) for edge in each.admissible} for each in results]
    found = sum(len(own & case.truth.directed) for own, case in zip(kept, cases, strict=True))
    count = len(cases[0].truth.nodes)
    return (
        f"{found / sum(len(case.truth.directed) for case in cases):.1%}",
        f"{np.mean(list(map(len, kept))) / (count * (count - 1)):.1%}",
    )


def main():
    accuracy, screens = [], []
    for family in STANDARD:
        own, hidden = cases(family), FAMILIES[family].latents
        ours = [score(case.truth, kdc.discover(case.data, targets=case.targets)) for case in own]
        theirs = {
            name: rivals.scores(name, own)
            for name in rivals.RIVALS
            if (family, name) not in TOO_SLOW
        }
        errors = [
            f"{mean(theirs[name], 'shd'):.1f}" if name in theirs else None for name in rivals.RIVALS
        ]
        arcs = [
            f"{mean(each, 'bidirected_f1'):.2f}" if each and hidden else None
            for each in (ours, theirs.get("BOSS-FCI"))
        ]
        accuracy.append([family, f"**{mean(ours, 'shd'):.2f}**", *errors, *arcs])
        results = [kdc.discover(case.data, targets=case.targets, screen_only=True) for case in own]
        screens.append([family, *screening(own, results)])
    header = ["Family", "BRIDGE", *rivals.RIVALS, "Bidirected F1, BRIDGE", "BOSS-FCI"]
    publish("bridge-accuracy", header, accuracy)
    publish("bridge-screen", ["Family", "True arrows kept", "Ordered pairs kept"], screens)
