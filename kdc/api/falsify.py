"""Whether data contradict a model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Unpack

from kdc.api.matching import matched, unmeasured, written
from kdc.api.structure import Source, structure
from kdc.api.tables import Data, DataOptions
from kdc.core.errors import InputError
from kdc.core.graph.mixed import MixedGraph
from kdc.core.graph.projection import project, surfacing
from kdc.core.model.expressions import names
from kdc.core.table import Experiment
from kdc.discovery.falsification.result import Falsification
from kdc.discovery.falsification.study import falsification
from kdc.discovery.problem import Budget
from kdc.io.tables.spelling import listing

MOST_CHECKS = 5000  # of each kind: every pair of a hundred variables


def falsify(
    source: Source,
    data: Data,
    *,
    alpha: float = 0.05,
    test: str = "kernel",
    max_checks: int = MOST_CHECKS,
    model: str | None = None,
    seed: int = 0,
    progress: Callable[[str, float | None], None] | None = None,
    **reading: Unpack[DataOptions],
) -> Falsification:
    """Test what the graph of a spec or a result implies. Its mechanisms play no part.

    A true model is rejected with a chance of about `alpha` at most, over all checks together.
    """
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, as 0.05 does; it is {alpha}.")
    if max_checks < 1:
        raise InputError(f"max_checks must be at least 1; it is {max_checks}.")
    known = structure(source, model)
    graph, table = known.graph.widest, matched(data, known, reading)
    absent, notes = unmeasured(table, known)
    if known.result:
        notes += ("A graph is fairly tested only on rows that it was not learned from.",)
    if extra := [name for name in table.names if name not in graph.nodes]:
        notes += (f"Columns that the model lacks were not used: {listing(extra)}.",)

    def under(experiment: Experiment) -> MixedGraph:
        regime = written(known.model, experiment.label) or ()
        added = {(parent, each.target) for each in regime for parent in names(each.value)}
        return project(replace(graph, directed=graph.directed | added), absent)

    def seen(experiment: Experiment) -> Experiment:
        """What acts on a hidden variable acts on its first visible effects."""
        if experiment.targets is None or set(experiment.targets) & set(extra):
            return replace(experiment, targets=None)
        return replace(
            experiment,
            targets=graph.ordered(surfacing(graph, frozenset(absent), experiment.targets)),
        )

    graphs = [under(each) for each in table.experiments]
    table = replace(table, experiments=tuple(map(seen, table.experiments)))
    used = table.select([name for name in table.names if name in graph.nodes])
    member = None if known.single else known.graph.representative
    budget = Budget(report=progress)
    found = falsification(used, graphs, member, alpha, test, max_checks, seed, budget)
    return replace(found, notes=(*known.notes, *table.notes, *notes, *found.notes))
