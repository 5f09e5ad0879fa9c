"""The best other tools for data from experiments, scored on the same cases as kdc."""

import numpy as np
from joblib import Memory

from benchmarks import peers
from kdc.api.tables import as_table
from kdc.discovery.result import Edge, Result
from kdc.testing import score

# The environment, the adapter, and the penalties among which the truth chooses.
RIVALS = {
    "TOPIC": ("lingam", "topic", [{}]),
    "XGES": ("search", "xges", [{"penalty": each} for each in (8, 32, 128)]),
    "BOSS": ("tetrad", "boss", [{"penalty": each} for each in (8, 32, 128)]),
    "BOSS-FCI": ("tetrad", "boss", [{"penalty": each, "latents": True} for each in (8, 32)]),
}
_remembered = Memory(peers.HOME / "answers", verbose=0).cache(peers.call)


def peer_scores(environment, name, cases, call=peers.call, **options):
    """The score and the seconds of a peer on each case."""
    tables = [as_table(case.data, targets=case.targets) for case in cases]
    answers = call(environment, f"experiments.{name}", [_arrays(t) | options for t in tables])
    return [
        (score(case.truth, _result(table.names, edges)), seconds)
        for case, table, (edges, seconds) in zip(cases, tables, answers, strict=True)
    ]


def scores(rival, cases):
    """At its best penalty for these cases, which favours it. Answers are kept between runs."""
    environment, name, settings = RIVALS[rival]
    runs = (peer_scores(environment, name, cases, _remembered, **each) for each in settings)
    return min(([found for found, _ in run] for run in runs), key=lambda run: mean(run, "shd"))


def mean(found, measure):
    return float(np.mean([getattr(each, measure) for each in found]))


def _arrays(table):
    """Without a control, the first regime serves. A missing cell gets the control's mean."""
    control = table.values[table.regime == 0]
    standard = (table.values - np.nanmean(control, axis=0)) / np.nanstd(control, axis=0)
    return {
        "values": np.ascontiguousarray(np.nan_to_num(standard)),
        "regime": table.regime,
        "targets": [np.flatnonzero(hit).tolist() for hit in table.targeted],
    }


def _result(names, edges):
    kinds = [
        tuple(Edge(names[a], names[b]) for a, own, b in edges if own == marks)
        for marks in ("-->", "---", "<->")
    ]
    return Result(names, *kinds)
