"""Errors of the non-Gaussian and nonlinear methods beside lingam's and causal-learn's."""

import numpy as np

from benchmarks.functional_models import mean_and_error, simulate
from benchmarks.functional_peers import MATCHES
from benchmarks.publish import publish

FIRST_SEED = 5000


def row(match):
    cases = [simulate(match.model, FIRST_SEED + seed) for seed in range(match.seeds)]
    ours = np.array([case.errors(case.discover(match.method)) for case in cases])
    answers = zip(cases, match.run_peer(cases), strict=True)
    theirs = np.array([case.errors(result) for case, (result, _) in answers])
    errors = map(mean_and_error, (ours, theirs))
    return [f"`{match.method}`", match.peer, match.size, len(cases), *errors]


def main():
    header = ["Method", "Peer", "Variables x rows", "Models", "Errors", "Peer's errors"]
    publish("functional-accuracy", header, list(map(row, MATCHES)))
