"""What every discovery method returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Edge:
    """An edge and the grounds for it. A method leaves out what it does not measure."""

    source: str
    target: str
    strength: float | None = None
    """From 0 to 1, like a partial correlation."""
    p_value: float | None = None
    marks: str | None = None
    """In a PAG or CPDAG: "-->", "o->", "o-o", "---" or "<->"."""
    alternative: str | None = None
    """Another reading that the data support as well, such as "a <-> b"."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """Further JSON values. The key "reason" holds one short sentence for people."""


@dataclass(frozen=True)
class Latent:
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


@dataclass(frozen=True)
class Result:
    """A discovered graph with its evidence."""

    nodes: tuple[str, ...]
    directed: tuple[Edge, ...] = ()
    undirected: tuple[Edge, ...] = ()
    bidirected: tuple[Edge, ...] = ()
    admissible: tuple[Edge, ...] = ()
    """The arrows that a screen kept."""
    absent: tuple[Edge, ...] = ()
    """Pairs that were weighed and left without an edge, with the grounds."""
    latents: tuple[Latent, ...] = ()
    targets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    residuals: tuple[Residual, ...] = ()
    notes: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON values particular to the method: the order, test counts, a spectrum."""
    partial: bool = False
