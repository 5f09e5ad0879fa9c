"""The obstruction to identification."""

from dataclasses import dataclass

from kdc.core.graph.mixed import MixedGraph


@dataclass(frozen=True)
class Hedge:
    """Two nested sets, each one district, with the same sinks (Shpitser and Pearl).

    The outer one is `graph`, and holds treatments. The `inner` one holds none, and leads to the
    outcomes. Two models then agree on everything that can be observed, and differ on the effect.
    """

    graph: MixedGraph
    inner: tuple[str, ...]
    treatments: tuple[str, ...]

    @property
    def arrows(self) -> list[tuple[str, str]]:
        return sorted(self.graph.directed)

    @property
    def confounded(self) -> list[tuple[str, ...]]:
        return sorted(map(self.graph.ordered, self.graph.bidirected))

    def __str__(self) -> str:
        outer, inner = ", ".join(self.graph.order), ", ".join(self.inner)
        arrows, confounded = map(" -> ".join, self.arrows), map(" <-> ".join, self.confounded)
        return (
            f"{{{outer}}} and {{{inner}}} form a hedge: what {', '.join(self.treatments)} "
            f"causes ({', '.join(arrows)}) cannot be told from what is confounded "
            f"({', '.join(confounded)})"
        )

    def to_dict(self) -> dict[str, object]:
        return {
            "outer": list(self.graph.order),
            "inner": list(self.inner),
            "directed": [{"source": a, "target": b} for a, b in self.arrows],
            "bidirected": [{"source": a, "target": b} for a, b in self.confounded],
        }
