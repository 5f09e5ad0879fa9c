"""BRIDGE and the best peers on real experiments, from the folder that KDC_DATA names."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import kdc
from benchmarks import rivals
from benchmarks.publish import publish
from kdc.core.graph.mixed import MixedGraph
from kdc.testing import score
from kdc.testing.families import Case

NAMES = ("sachs", "chamber_lt", "chamber_lt_hidden_blue", "pcalg_gmInt")
PEERS = ("XGES", "BOSS", "BOSS-FCI")


def true_graph(folder):
    stored = json.loads((folder / "truth.json").read_text())
    return MixedGraph.of(stored["nodes"], stored["directed"], stored["bidirected"])


def subsamples(name):
    folder = Path(os.environ["KDC_DATA"], name)
    parts = (
        pd.read_csv(folder / "data.csv").sample(frac=0.85, random_state=seed) for seed in range(20)
    )
    results = [kdc.discover(part, targets=folder / "targets.csv") for part in parts]
    found = [score(true_graph(folder), each) for each in results]
    arcs = np.mean([len(each.bidirected) for each in results])
    label = f"{name}, mean of 20 draws of 85% of the rows"
    return [label, f"{rivals.mean(found, 'f1'):.2f}", rivals.mean(found, "shd"), arcs, None, None]


def row(name):
    folder = Path(os.environ["KDC_DATA"], name)
    truth = true_graph(folder)
    result = kdc.discover(folder / "data.csv", targets=folder / "targets.csv")
    targets = pd.read_csv(folder / "targets.csv").groupby("regime")["target"].agg(list).to_dict()
    case = Case(pd.read_csv(folder / "data.csv"), targets, truth, targets)
    if name == "sachs":  # the peers are given the logarithms, which BRIDGE must find for itself
        case = replace(case, data=case.data.assign(**np.log(case.data[list(truth.nodes)])))
    ours, theirs = score(truth, result), {each: rivals.scores(each, [case])[0] for each in PEERS}
    best = max(theirs, key=lambda each: theirs[each].f1)
    return [
        name,
        f"{ours.f1:.2f}",
        ours.shd,
        len(result.bidirected),
        f"{ours.bidirected_f1:.2f}" if truth.bidirected else None,
        f"{theirs[best].f1:.2f} ({best})",
    ]


def main():
    header = [
        "Data",
        "Directed F1",
        "shd",
        "Bidirected edges",
        "Their F1",
        "Best peer's directed F1",
    ]
    publish("bridge-public", header, [row(NAMES[0]), subsamples(NAMES[0]), *map(row, NAMES[1:])])
