"""The non-Gaussian and nonlinear methods on public data, from the folder that KDC_DATA names."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

import kdc
from benchmarks.functional_models import OWN_MODELS
from benchmarks.publish import publish
from kdc.core.graph.mixed import MixedGraph
from kdc.testing.score import score

EXAMPLES = ("6vars", "6vars_top_latent", "6vars_mid_latent")


def example_errors(folder, method):
    truth = json.loads((folder / "truth.json").read_text())
    graph = MixedGraph.of(truth["nodes"], truth["directed"], truth["bidirected"])
    scored = score(graph, kdc.discover(folder / "data.csv", method=method))
    return scored.shd + scored.bidirected_errors


def pairs_row(method, pairs, truth):
    """A pair that gets no arrow counts half, as a toss of a coin would."""
    credit, definite = np.full(len(truth), 0.5), np.zeros(len(truth), dtype=bool)
    for at, (pair, cause) in enumerate(zip(truth["pair"], truth["cause"], strict=True)):
        for edge in kdc.discover(pairs.get_group(pair)[["x", "y"]], method=method).directed:
            credit[at], definite[at] = edge.source == cause, not edge.alternative
    accuracy, given = (
        np.average(each, weights=truth["weight"]) for each in (credit, credit != 0.5)
    )
    right = f"{credit[definite].sum():.0f} of {definite.sum()}"
    return [f"`{method}`", f"{accuracy:.3f}", f"{given:.0%}", right]


def main():
    if "KDC_DATA" not in os.environ:
        print("Skipped: KDC_DATA does not name a folder of third-party data.")
        return
    data = Path(os.environ["KDC_DATA"])
    rows = [
        [f"`{method}`", *(example_errors(data / "lingam" / name, method) for name in EXAMPLES)]
        for method in ("bridge", "lingam", "parcelingam", "rcd", "bowfree", "camuv")
    ]
    publish("lingam-examples", ["Method", *EXAMPLES], rows)
    pairs = pd.read_csv(data / "tuebingen" / "pairs.csv.gz").groupby("pair")
    truth = pd.read_csv(data / "tuebingen" / "truth.csv")
    header = ["Method", "Weighted accuracy", "Given an arrow", "Right among definite arrows"]
    publish(
        "tuebingen", header, [pairs_row(each, pairs, truth) for each in ("bridge", *OWN_MODELS)]
    )
