"""What every discovery method returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from kdc.core.graph.mixed import MixedGraph
from kdc.io.files import PathLike

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from kdc.discovery.output.explain import Explanation
    from kdc.draw.picture import Picture

Orientation = Literal["causes", "effects"]

MEANINGS = {
    "-->": "{a} causes {b}",
    "---": "one causes the other, and the data do not say which",
    "o->": "{a} causes {b}, or a hidden variable causes both; {b} does not cause {a}",
    "o-o": "one causes the other, or a hidden variable causes both",
    "<->": "a hidden variable causes both",
    "--o": "{a} causes {b}, or decides which rows were recorded",
}
# Each list of edges, and the marks of an edge in it that has none of its own.
PLAIN_MARKS = {"directed": "-->", "undirected": "---", "bidirected": "<->"}


@dataclass(frozen=True)
class Edge:
    """An edge and the grounds for it. A method leaves out what it does not measure."""

    source: str
    target: str
    strength: float | None = None
    """From 0 to 1, like a partial correlation."""
    p_value: float | None = None
    """Of the test that the edge rests on."""
    marks: str | None = None
    """In a PAG or CPDAG: "-->", "o->", "o-o", "---", "--o" or "<->"."""
    alternative: str | None = None
    """Another reading that the data support as well, such as "a <-> b"."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """Further JSON values. The key "reason" holds one short sentence for people."""
    frequency: float | None = None
    """The share of bootstrap resamples that gave this edge with these marks."""


@dataclass(frozen=True)
class Latent:
    """A hidden common cause."""

    children: tuple[str, ...]
    loadings: tuple[float, ...] = ()


@dataclass(frozen=True)
class Residual:
    """An estimate of R(regime, variable)."""

    regime: str
    variable: str
    value: float
    stderr: float | None
    p_value: float


@dataclass(frozen=True, repr=False)
class Result:
    """A discovered graph with its evidence."""

    nodes: tuple[str, ...]
    directed: tuple[Edge, ...] = ()
    """The edges marked --> or o->."""
    undirected: tuple[Edge, ...] = ()
    bidirected: tuple[Edge, ...] = ()
    """Pairs with a hidden common cause."""
    admissible: tuple[Edge, ...] = ()
    """The arrows that a screen kept."""
    absent: tuple[Edge, ...] = ()
    """Pairs that were weighed and left without an edge, with the grounds."""
    latents: tuple[Latent, ...] = ()
    targets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Those of each regime, declared or learned."""
    residuals: tuple[Residual, ...] = ()
    notes: tuple[str, ...] = ()
    """What was done to the data, and what the method doubts."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What it takes to repeat the run."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON values particular to the method: the order, test counts, a spectrum."""
    partial: bool = False
    """Whether a time limit or Ctrl-C stopped the run."""
    set_aside: Mapping[str, str] = field(default_factory=dict)
    """The columns that are no nodes, each with the reason."""
    resampled: tuple[Edge, ...] = ()
    """Every edge that some bootstrap resample gave, with its marks and frequency."""

    def edges(self) -> Iterator[tuple[Edge, str]]:
        """Every edge of the graph, with its marks."""
        for kind, marks in PLAIN_MARKS.items():
            yield from ((edge, edge.marks or marks) for edge in getattr(self, kind))

    @property
    def graph(self) -> MixedGraph:
        """The arrows and the bidirected edges. Undirected edges and circle marks are not in it."""
        arrows, arcs = (
            [(edge.source, edge.target) for edge in edges]
            for edges in (self.directed, self.bidirected)
        )
        return MixedGraph.of(self.nodes, arrows, arcs)

    def explain(self, first: str, second: str) -> "Explanation":
        """Why these two variables have an edge, or have none."""
        from kdc.discovery.output.explain import explain

        return explain(self, first, second)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values. `kdc.load_result` reads them back."""
        from kdc.discovery.storage import encode

        return encode(self)

    def to_networkx(self) -> "nx.MultiDiGraph":
        """Each edge stands once, under the key "directed", "undirected" or "bidirected"."""
        from kdc.discovery.output.export import to_networkx

        return to_networkx(self)

    def to_matrix(self, *, rows: Orientation, edges: str = "directed") -> "pd.DataFrame":
        """Ones and zeros. With `rows="causes"`, a 1 in row a and column b is the arrow a --> b.

        `edges` may also be "undirected", "bidirected" or "admissible".
        """
        from kdc.discovery.output.export import to_matrix

        return to_matrix(self, rows, edges)

    def picture(self) -> "Picture":
        """The nodes and links that `kdc.draw.graph.draw_graph` draws."""
        from kdc.discovery.output.pictures import picture

        return picture(self)

    def save(self, path: PathLike, *, rows: Orientation | None = None) -> None:
        """Write .json, .html, .svg, .png, .pdf, .dot, .graphml, .dagitty, or a matrix as .csv."""
        from kdc.discovery.output.saving import save

        save(self, path, rows)

    def save_drivers(self, path: PathLike) -> None:
        """For cdnod: draw how each mechanism changes with the context, as .svg, .png or .pdf."""
        from kdc.discovery.output.saving import save_drivers

        save_drivers(self, path)

    def __str__(self) -> str:
        from kdc.discovery.output.text import summary

        return summary(self)

    def __repr__(self) -> str:
        from kdc.discovery.output.text import headline

        return f"<Result {headline(self)}>"

    def _repr_html_(self) -> str:
        from kdc.discovery.output.report import fragment

        return fragment(self)
