"""What each step of BRIDGE is worth."""

from time import process_time

import numpy as np

from benchmarks.publish import publish
from benchmarks.rivals import mean
from benchmarks.studies.bridge_accuracy import cases
from kdc.api.tables import as_table
from kdc.core.knowledge import Knowledge
from kdc.discovery.bridge.findings import Findings
from kdc.discovery.bridge.pipeline import Bridge, Steps
from kdc.discovery.problem import Problem
from kdc.testing import score

FAMILIES = ("additive", "neural", "soft", "unknown")
VARIANTS = {
    "All steps": Steps(),
    "No influence order": Steps(influence=False),
    "No screen": Steps(screen=False),
    "No residuals": Steps(residuals=False),
    "No noise terms": Steps(noise_terms=False),
}


def run(case, steps):
    table = as_table(case.data, targets=case.targets)
    start = process_time()
    bridge = Bridge(Problem(table, Knowledge().constraints(table.names)), steps)
    result = Findings(bridge, bridge.model()).result()
    return score(case.truth, result), process_time() - start


def cell(own, steps):
    found, seconds = zip(*(run(case, steps) for case in own), strict=True)
    figures = mean(found, "shd"), mean(found, "bidirected_f1"), 1000 * np.median(seconds)
    return "{:.1f}, {:.2f}, {:.0f} ms".format(*figures)


def main():
    groups = [cases(family) for family in FAMILIES]
    run(groups[0][0], Steps())  # loads the compiled loops
    rows = ([name, *(cell(own, steps) for own in groups)] for name, steps in VARIANTS.items())
    publish("bridge-ablation", ["shd, bidirected F1, time", *FAMILIES], rows)
