"""PC, FCI and CD-NOD against causal-learn, and L-MARVEL and RSL-D against rcd."""

from functools import partial

import numpy as np

from benchmarks.constraint_models import CONTESTS, Contest, continuous
from benchmarks.publish import publish

SMALL = partial(continuous, count=8, density=0.35, rows=2000, hidden=2)
WIDE = partial(continuous, count=33, density=0.08, rows=2000, hidden=3)
SPARSE = partial(continuous, count=30, density=0.08, rows=2000)
FEW_TESTS = [
    Contest("fci", "8 variables, 2 hidden", SMALL, models=100),
    Contest("lmarvel", "8 variables, 2 hidden", SMALL, models=100),
    Contest("lmarvel", "33 variables, 3 hidden", WIDE),
    Contest("rsl", "30 variables", SPARSE),
]
HEADER = ["Method", "Data", "Models", "Skeleton F1", "Peer's", "Lead", "Wrong pairs", "Peer's"]


def row(contest, seed):
    ours, theirs = contest.scores([contest.draw(seed + at) for at in range(contest.models)])
    lead = ours[:, 0] - theirs[:, 0]
    (f1, wrong, tests), (peer_f1, peer_wrong, peer_tests) = ours.mean(axis=0), theirs.mean(axis=0)
    return [
        *(contest.method, contest.data, contest.models, f"{f1:.3f}", f"{peer_f1:.3f}"),
        f"{lead.mean():+.3f} ± {lead.std(ddof=1) / np.sqrt(len(lead)):.3f}",
        f"{wrong:.1f}",
        "no marks" if contest.environment == "rcd" else f"{peer_wrong:.1f}",
        *(f"{count:,.1f}" if count < 100 else f"{count:,.0f}" for count in (tests, peer_tests)),
    ]


def main():
    header = [*HEADER, "Tests", "Peer's"]
    publish("constraint-tests", header, [row(contest, seed=3000) for contest in FEW_TESTS])
    publish("constraint-accuracy", header, [row(contest, seed=1000) for contest in CONTESTS])
