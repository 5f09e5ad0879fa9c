"""SKFM and SDCD on one case of 20 variables, each on one core. SDCD takes many minutes."""

from benchmarks.publish import publish
from benchmarks.rivals import peer_scores
from benchmarks.studies.skfm_speed import SEEDS, timed, warm_up
from kdc.testing import FAMILIES, simulate


def main():
    warm_up()
    case = simulate(FAMILIES["neural"], SEEDS[0])
    runs = {"SKFM": timed(case), "SDCD": peer_scores("sdcd", "sdcd", [case])[0]}
    rows = [[name, found.shd, found.f1, seconds] for name, (found, seconds) in runs.items()]
    publish("skfm-sdcd", ["Method", "shd", "Directed F1", "Seconds"], rows)
