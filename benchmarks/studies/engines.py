"""The spline and flow engines against the exact residuals of the shipped specs."""

from importlib.resources import files

import numpy as np

import kdc
from benchmarks.publish import publish

SEEDS = range(1000, 1002)
RUNS = [
    *((spec, 20_000, ("spline", "flow")) for spec in ("fork", "bow", "circle", "chain")),
    ("circle", 50_000, ("spline",)),
]


def row(spec, rows, engine):
    path = files("kdc.specs") / f"{spec}.kdc"
    runs = [kdc.agree(path, rows=rows, seed=seed, engine=engine) for seed in SEEDS]
    pairs = [pair for run in runs for pair in run.pairs]
    exact, found, stderr, z = np.transpose([(p.exact, p.estimate, p.stderr, p.z) for p in pairs])
    if exact.all():
        errors = np.abs(found / exact - 1)
        figures = [f"{each:.1%}" for each in (errors.mean(), errors.max(), max(stderr / exact))]
    else:
        figures = [f"{each:.4f}" for each in (found.mean(), found.max(), stderr.max())]
    return [spec, f"{rows:,}", engine, len(pairs), *figures, f"{np.abs(z).max():.1f}"]


def main():
    header = ["Spec", "Rows a regime", "Engine", "Values", "Mean error", "Largest error"]
    header += ["Largest stderr", "Largest z"]
    publish("engines", header, [row(spec, rows, each) for spec, rows, own in RUNS for each in own])
