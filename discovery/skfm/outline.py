"""What SKFM takes from BRIDGE: the order, the targets, a screen, and the discrete mechanisms."""

from dataclasses import dataclass, replace

import numpy as np

from kdc.core.arrays import Bools, Ints
from kdc.core.errors import InputError
from kdc.core.knowledge import Constraints
from kdc.core.table import Experiment
from kdc.discovery.bridge.model import Model
from kdc.discovery.bridge.pipeline import Bridge
from kdc.discovery.problem import Problem
from kdc.geometry.estimated.flow.atlas import FlowAtlas
from kdc.geometry.estimated.flow.fitting import fit_flow


@dataclass(frozen=True, eq=False)
class Outline:
    """Variables are numbered in causal order. BRIDGE calls number k `order[k]`."""

    bridge: Bridge
    model: Model
    atlas: FlowAtlas
    """Its table has the learned targets, and each chart has the screen's candidates as inputs."""
    known: Constraints
    severed: Bools
    """`[regime, variable]`: the intervention is seen to cut the target off from its causes."""

    @property
    def order(self) -> Ints:
        return np.array(self.model.screen.order)

    def candidates(self, variable: int) -> list[int]:
        """The earlier variables that could be its parents, or share a cause with it."""
        return _candidates(self.model, variable)


def outline(problem: Problem) -> Outline:
    if len(problem.table.experiments) < 2:
        raise InputError(
            "SKFM reads the fields of interventions, and the data have only one regime. "
            "Name the column of regime labels with --regime, or use --method bridge."
        )
    bridge = Bridge(problem)
    model = bridge.model()
    order, names = model.screen.order, np.array(bridge.sample.names, dtype=object)
    experiments = tuple(
        Experiment(each.label, tuple(names[hit]))
        for each, hit in zip(problem.table.experiments, model.screen.hit, strict=True)
    )
    table = replace(problem.table, experiments=experiments).select(names[order].tolist())
    severed = model.screen.cut[:, order]
    if table.control is None:  # a control without rows holds the flows that the regimes share
        table = replace(table, experiments=(*table.experiments, Experiment("", ())))
        table, severed = replace(table, control=len(severed)), np.pad(severed, ((0, 1), (0, 0)))
    inputs = [_candidates(model, variable) for variable in range(len(order))]
    settings = problem.settings
    flow = fit_flow(table, settings.seed, settings.device, problem.budget.spent, inputs)
    return Outline(bridge, model, FlowAtlas(table, flow), bridge.known.take(order), severed)


def _candidates(model: Model, variable: int) -> list[int]:
    own, rank = model.screen.order[variable], np.argsort(model.screen.order)
    return sorted(
        rank[list({*model.screen.candidates[own], *model.mechanisms[own].parents})].tolist()
    )
