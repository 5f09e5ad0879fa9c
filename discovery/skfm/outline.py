"""What SKFM takes from BRIDGE: the order, the targets and the screen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kdc.core.arrays import Bools
from kdc.core.knowledge import Constraints
from kdc.core.table import Experiment, Table
from kdc.discovery.bridge.pipeline import Bridge
from kdc.discovery.bridge.screen import Screen


@dataclass(frozen=True, eq=False)
class Outline:
    """Variables are numbered in causal order. BRIDGE calls number k `screen.order[k]`."""

    table: Table
    """With the learned targets."""
    candidates: list[list[int]]
    """For each variable, the earlier ones that could be its parents or share a cause with it."""
    severed: Bools
    """`[regime, variable]`: the intervention is seen to cut the target off from its causes."""
    known: Constraints
    screen: Screen

    @classmethod
    def of(cls, bridge: Bridge) -> Self:
        table = bridge.problem.table
        screen = bridge.model().screen
        order, rank = screen.order, np.argsort(screen.order)
        names = np.array(bridge.sample.names, dtype=object)
        experiments = tuple(
            Experiment(each.label, tuple(names[hit]))
            for each, hit in zip(table.experiments, screen.hit, strict=True)
        )
        return cls(
            replace(table, experiments=experiments).select(names[order].tolist()),
            [sorted(rank[screen.candidates[variable]].tolist()) for variable in order],
            screen.cut[:, order],
            Constraints(**{name: m[order][:, order] for name, m in vars(bridge.known).items()}),
            screen,
        )
