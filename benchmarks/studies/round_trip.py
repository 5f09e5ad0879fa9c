"""Whether a spec that was fitted to a discovered graph gives that graph again."""

from importlib.resources import files

import kdc
from benchmarks.publish import publish
from kdc.api.fitting import fit_spec
from kdc.api.model import CausalModel, parse
from kdc.core.graph.mixed import MixedGraph

SPECS = ("demo", "bow", "chain", "fork")
SEEDS, ROWS = range(100, 120), 2_000


def same(first: MixedGraph, second: MixedGraph) -> bool:
    return (first.directed, first.bidirected) == (second.directed, second.bidirected)


def trip(model: CausalModel, seed: int) -> tuple[bool, bool]:
    """Whether the first graph is the true one, and whether the second is the first."""
    data = model.sample(ROWS, seed)
    first = kdc.discover(data, targets=model.targets)
    fitted = parse(fit_spec(first, data, targets=model.targets))
    second = kdc.discover(fitted.sample(ROWS, seed + len(SEEDS)), targets=fitted.targets)
    return same(first.graph, model.graph), same(second.graph, first.graph)


def main() -> None:
    rows = []
    for name in SPECS:
        model = parse(files("kdc.specs").joinpath(f"{name}.kdc").read_text(encoding="utf-8"))
        counts = map(sum, zip(*(trip(model, seed) for seed in SEEDS), strict=True))
        rows.append([f"{name}.kdc", *(f"{count} of {len(SEEDS)}" for count in counts)])
    publish("round-trip", ["Model", "First graph is true", "Second graph is the first"], rows)
