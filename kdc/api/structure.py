"""The graph behind a spec or a discovered result."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from kdc.core.errors import InputError
from kdc.core.graph.mixed import MixedGraph
from kdc.core.graph.projection import visible_graph
from kdc.core.graph.readings import OpenGraph
from kdc.core.model.models import Model
from kdc.discovery.readings import open_graph
from kdc.discovery.result import Result
from kdc.discovery.storage import load_result
from kdc.dsl import read
from kdc.io.tables.spelling import Names

DATA_SUFFIXES = (".csv", ".tsv", ".gz", ".parquet", ".xlsx", ".h5ad")

Source = Any
"""A .kdc file, a model from `kdc.load`, a `Result` or its .json file, or a `MixedGraph`."""


@dataclass(frozen=True)
class Structure:
    graph: OpenGraph
    model: Model | None = None
    result: Result | None = None

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.graph.skeleton.nodes

    def variable(self, typed: str) -> str:
        """The visible variable that a user means."""
        if self.model and typed in self.model.latents:
            raise InputError(f"{typed} is latent, so nothing that is observed can speak of it.")
        if self.result and typed in self.result.set_aside:
            raise InputError(f"{typed} is not in the graph: it is {self.result.set_aside[typed]}.")
        return typed if typed in self.nodes else Names(self.nodes).require(typed, "variable")

    @property
    def single(self) -> bool:
        """Whether it is one causal graph, and does not stand for several."""
        return not (self.graph.open or self.graph.ancestral)

    @property
    def notes(self) -> tuple[str, ...]:
        stopped = "The search that gave this graph was stopped early, so edges may be wrong."
        return (stopped,) if self.result and self.result.partial else ()


def structure(source: Source, model: str | None = None) -> Structure:
    if isinstance(source, str | PathLike):
        source = _read(Path(source), model)
    elif isinstance(source, Mapping):
        source = load_result(source)
    if isinstance(source, Result):
        return Structure(open_graph(source), result=source)
    if isinstance(source, MixedGraph):
        return Structure(OpenGraph.settled(replace(source, nodes=source.order)))
    if not isinstance(core := getattr(source, "core", source), Model):
        raise InputError(f"Expected a spec, a model or a result, not a {type(source).__name__}.")
    return Structure(OpenGraph.settled(visible_graph(core)), model=core)


def is_structure(source: Source) -> bool:
    """Whether it is a graph in one of its forms, as against data."""
    if isinstance(source, str | PathLike):
        return Path(source).suffix.lower() in (".kdc", ".json")
    return isinstance(getattr(source, "core", source), Result | MixedGraph | Model)


def _read(path: Path, model: str | None) -> Model | Result:
    if path.suffix.lower() == ".json":
        return load_result(path)
    if path.is_dir() or path.suffix.lower() in DATA_SUFFIXES:
        raise InputError(f"{path} should be a .kdc spec or a saved .json result. Data come second.")
    return read(path).model(model)
