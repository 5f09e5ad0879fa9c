"""Time of the non-Gaussian and nonlinear methods beside lingam's and causal-learn's."""

from functools import partial
from statistics import median

from benchmarks.functional_models import simulate
from benchmarks.functional_peers import MATCHES
from benchmarks.publish import publish
from benchmarks.timing import seconds

FIRST_SEED = 5000
CASES = 5
SLOW = 10  # a peer with fewer seeds than this takes many seconds a case, and is given one


def row(match):
    count = CASES if match.seeds >= SLOW else 1
    cases = [simulate(match.model, FIRST_SEED + seed) for seed in range(count)]
    cases[0].discover(match.method)  # imports, and loads the compiled loops
    ours = median(seconds(partial(case.discover, match.method)) for case in cases)
    theirs = median(took for _, took in match.run_peer(cases))
    return [f"`{match.method}`", match.peer, match.size, ours, theirs, f"{theirs / ours:.1f}"]


def main():
    header = ["Method", "Peer", "Variables x rows", "Seconds", "Peer's seconds", "Times faster"]
    publish("functional-speed", header, list(map(row, MATCHES)))
