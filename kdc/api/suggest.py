"""The next experiment."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Unpack

from kdc.api.structure import Source, is_structure, structure
from kdc.api.tables import Data, DataOptions
from kdc.core.errors import InputError
from kdc.core.graph.equivalence.classes import cpdag, pag
from kdc.core.graph.mixed import MixedGraph
from kdc.core.graph.readings import OpenGraph
from kdc.core.knowledge import Knowledge
from kdc.discovery.suggestion import Suggestions, suggestions
from kdc.io.files import PathLike


def suggest(
    source: Source | Data,
    *,
    among: Sequence[str] = (),
    method: str | None = None,
    knowledge: Knowledge | PathLike | None = None,
    model: str | None = None,
    seed: int = 0,
    progress: Callable[[str, float | None], None] | None = None,
    **reading: Unpack[DataOptions],
) -> Suggestions:
    """Rank interventions, on the variables `among` or on any, by the open marks that they settle.

    The marks are those of a result; of what `method` discovers in data; or, for a spec, those that
    its independences would leave open.
    """
    notes: tuple[str, ...] = ()
    if not is_structure(source):
        from kdc.api.discover import discover

        chosen = method or "bridge"
        source = discover(
            source, method=chosen, knowledge=knowledge, seed=seed, progress=progress, **reading
        )
        notes = source.notes
    elif method or knowledge:
        raise InputError("--method and --knowledge are for data; this graph is already made.")
    known = structure(source, model)
    graph, targeted = known.graph, set[str]()
    if known.result:
        targeted = {name for targets in known.result.targets.values() for name in targets}
    else:
        graph = _observable(graph.certain)
        notes = ("The open marks are those that the model's independences alone would leave.",)
    allowed = dict.fromkeys(map(known.variable, [among] if isinstance(among, str) else among))
    return replace(suggestions(graph, allowed or known.nodes, targeted), notes=notes)


def _observable(graph: MixedGraph) -> OpenGraph:
    kind, marked = ("PAG", pag(graph)) if graph.bidirected else ("CPDAG", cpdag(graph))
    return OpenGraph.of(marked.nodes, marked.edges, kind)
