"""BRIDGE and the best peers on harder families, and against the number of rows."""

from dataclasses import replace
from functools import partial

import kdc
from benchmarks import rivals
from benchmarks.publish import DOCS, publish
from benchmarks.rivals import mean
from benchmarks.studies.bridge_accuracy import STANDARD
from kdc.draw.figures import new_figure
from kdc.io.figures import save_figure
from kdc.testing import FAMILIES, score, simulate
from kdc.testing.sensors import simulate_sensors

SEEDS = range(2000, 2005)
PEERS = ("TOPIC", "XGES", "BOSS")
ELSEWHERE = (*STANDARD, "observational", "screen", "long")
MAKERS = {
    **{name: partial(simulate, each) for name, each in FAMILIES.items() if name not in ELSEWHERE},
    "sensors": simulate_sensors,
    "sensors, one input hidden": partial(simulate_sensors, hidden=1),
}
ROWS = (30, 100, 300, 1000, 10_000)


def ours(cases):
    return [score(case.truth, kdc.discover(case.data, targets=case.targets)) for case in cases]


def row(family):
    cases = [MAKERS[family](seed) for seed in SEEDS]
    found, theirs = ours(cases), {name: mean(rivals.scores(name, cases), "shd") for name in PEERS}
    best = min(theirs, key=theirs.get)
    return [
        family,
        f"{mean(found, 'shd'):.1f}",
        f"{theirs[best]:.1f} ({best})",
        f"{mean(found, 'f1'):.2f}",
        f"{mean(found, 'bidirected_f1'):.2f}" if cases[0].truth.bidirected else None,
    ]


def plot():
    """TOPIC is left out: it would take hours on the most rows."""
    figure, curves = new_figure(5.5, 3.2), {"BRIDGE": [], "XGES": [], "BOSS": []}
    for rows in ROWS:
        family = replace(FAMILIES["sharp"], regime_rows=rows, control_rows=5 * rows)
        cases = [simulate(family, seed) for seed in SEEDS]
        for name, curve in curves.items():
            curve.append(
                mean(ours(cases) if name == "BRIDGE" else rivals.scores(name, cases), "shd")
            )
    axes = figure.add_subplot(xscale="log", xlabel="rows a regime", ylabel="errors (shd)")
    for name, curve in curves.items():
        axes.plot(ROWS, curve, "o-", label=name)
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    save_figure(figure, DOCS / "images" / "rows.svg")


def main():
    header = ["Family", "shd", "Best peer's shd", "Directed F1", "Bidirected F1"]
    publish("bridge-families", header, map(row, MAKERS))
    plot()
