"""PC, FCI and CD-NOD against causal-learn: one call in Python, and a whole process on a file."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

import numpy as np

from benchmarks import peers
from benchmarks.constraint_models import ALPHA, CONTESTS, CONTEXT
from benchmarks.publish import publish

SEED = 2000
SHARE = 8  # one model is timed for every so many that the study of accuracy draws


def in_python(contest, cases):
    """The mean seconds of each tool, once its imports are paid for."""
    contest.ours(cases[0])
    ours = [timeit(partial(contest.ours, case), number=1) for case in cases]
    return np.mean(ours), np.mean([seconds for _, seconds in contest.theirs(cases)])


def from_a_file(contest, case, path):
    case.data.to_csv(path, index=False, float_format="%.6g")
    ours = [sys.executable, "-m", "kdc", "discover", path, "--method", contest.method, "--json"]
    ours += ["--test", contest.test] if contest.test else []
    ours += ["--context", CONTEXT] if case.changing else []
    theirs = [peers.interpreter("search"), peers.HERE / "constraint.py", contest.method, path]
    theirs += [str(ALPHA), contest.peer_test]
    run = partial(subprocess.run, check=True, capture_output=True)
    return [timeit(partial(run, command), number=1) for command in (ours, theirs)]


def main():
    rows = []
    with TemporaryDirectory() as folder:
        for contest in CONTESTS:
            cases = [contest.draw(SEED + at) for at in range(max(contest.models // SHARE, 1))]
            rows.append([contest.method, contest.data, contest.peer_test])
            path = Path(folder) / "data.csv"
            for ours, theirs in (in_python(contest, cases), from_a_file(contest, cases[0], path)):
                rows[-1] += [f"{ours:.3g}", f"{theirs:.3g}", f"{theirs / ours:.1f}"]
    header = ["Method", "Data", "Peer's test", "Call (s)", "Peer's", "Ratio"]
    publish("constraint-speed", [*header, "Command (s)", "Peer's", "Ratio"], rows)
