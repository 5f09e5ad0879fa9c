"""SKFM on our versions of the small experiments of arXiv 2606.19610."""

from importlib.resources import files

import numpy as np

import kdc
from benchmarks.publish import publish
from kdc.testing import score

SEEDS = range(1000, 1003)
ROWS = {
    **dict.fromkeys(("chain", "fork", "diamond", "circle_observed", "circle_hidden"), 1000),
    "seven": 220,
}


def row(name, rows):
    model = kdc.load(files("kdc.specs") / "paper" / f"{name}.kdc")
    samples = (model.sample(rows=rows, seed=seed) for seed in SEEDS)
    results = [kdc.discover(data, targets=model.targets, method="skfm") for data in samples]
    scores = [score(model.graph, result) for result in results]
    errors = np.mean([(each.shd, each.bidirected_errors) for each in scores], axis=0)
    counts = ", ".join(str(len(result.latents)) for result in results)
    return [name, rows, *(f"{each:.1f}" for each in errors), len(model.graph.bidirected), counts]


def main():
    header = ["Spec", "Rows a regime", "shd", "Bidirected errors", "Latents", "Latents found"]
    publish("skfm-paper", header, [row(name, rows) for name, rows in ROWS.items()])
