"""`kdc.discover` beside the peers, each warm and on one core."""

from functools import partial

import numpy as np

import kdc
from benchmarks.publish import publish
from benchmarks.rivals import peer_scores
from benchmarks.studies.bridge_accuracy import cases
from benchmarks.timing import seconds

REPEATS = 3
# For each family: the peer's environment, its adapter and its options.
PEERS = {
    "additive": {
        "XGES": ("search", "xges", {"penalty": 32}),
        "BOSS": ("tetrad", "boss", {"penalty": 32}),
        "TOPIC": ("lingam", "topic", {}),
    },
    "wide": {
        "XGES": ("search", "xges", {"penalty": 128}),
        "BOSS": ("tetrad", "boss", {"penalty": 128}),
    },
}


def theirs(name, peer, own):
    environment, adapter, options = peer
    own, repeats = (own[:3], 1) if name == "TOPIC" else (own, REPEATS)
    runs = peer_scores(environment, adapter, [own[0], *own * repeats], **options)[1:]
    return np.reshape([took for _, took in runs], (repeats, -1)).min(axis=0)


def rows(family):
    own = cases(family)
    calls = [partial(kdc.discover, case.data, targets=case.targets) for case in own]
    calls[0]()
    for name, peer in PEERS[family].items():
        ours, other = np.array([seconds(each, REPEATS) for each in calls]), theirs(name, peer, own)
        ours = np.median(ours[: len(other)])
        yield [family, name, ours, np.median(other), ours / np.median(other)]


def main():
    header = ["Family", "Peer", "kdc (s)", "Peer (s)", "Ratio"]
    publish("bridge-speed", header, [row for family in PEERS for row in rows(family)])
