"""The steps of SKFM, joined."""

from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.problem import Problem
from kdc.discovery.skfm.confounding import Dependence, confounded, dependence
from kdc.discovery.skfm.inputs import Inputs
from kdc.discovery.skfm.mechanisms import mechanisms
from kdc.discovery.skfm.outline import Outline, outline
from kdc.discovery.skfm.slots import Mechanism
from kdc.discovery.skfm.spectrum import District, districts
from kdc.geometry.estimated.atlas import Estimate
from kdc.geometry.estimated.comparison import Pool


@dataclass(frozen=True, eq=False)
class Fit:
    """Variables are numbered in causal order."""

    outline: Outline
    inputs: Inputs
    mechanisms: dict[int, Mechanism]
    """Of the variables that have a flow. BRIDGE's model speaks for the others."""
    dependence: Dependence
    confounded: Bools
    residuals: dict[tuple[int, int], Estimate]
    """By regime and variable."""
    districts: list[District]


def fit(problem: Problem) -> Fit:
    start = outline(problem)
    inputs, table, alpha = Inputs(start), start.atlas.table, start.bridge.alpha
    fitted, count = mechanisms(inputs), len(table.names)
    measured = dependence(fitted, table.regime, count)
    flowing = np.isin(np.arange(count), list(fitted))
    arcs = np.where(
        np.outer(flowing, flowing),
        confounded(measured, fitted, start.known.confoundable, alpha),
        start.model.confounded[np.ix_(start.order, start.order)],
    )
    disturbances = np.full(table.values.shape, np.nan)
    for variable, mechanism in fitted.items():
        unit = start.atlas.flow.axis(variable).spread
        disturbances[:, variable] = mechanism.disturbance * unit
    arrows = _arrows(fitted, count)
    residuals = brackets(start, arcs | arrows)
    problem.budget.spent("factoring the curvature")
    spectra = districts(disturbances, arcs, arrows, alpha, problem.generator())
    return Fit(start, inputs, fitted, measured, arcs, residuals, spectra)


def _arrows(fitted: dict[int, Mechanism], count: int) -> Bools:
    arrows = np.zeros((count, count), dtype=np.bool_)
    for variable, mechanism in fitted.items():
        arrows[mechanism.parents, variable] = True
    return arrows


def brackets(start: Outline, joined: Bools) -> dict[tuple[int, int], Estimate]:
    """The residual of each regime at the later variables that are joined to its targets."""
    atlas, budget, found = start.atlas, start.bridge.problem.budget, {}
    targeted = atlas.table.targeted
    wanted = (targeted @ np.triu(joined)) & ~targeted
    for regime, variables in enumerate(wanted):
        if budget.spent("estimating residuals", regime / len(wanted)):
            break
        pool = Pool(atlas.table, regime)
        for variable in np.flatnonzero(variables).tolist():
            given = {*start.candidates(variable), *np.flatnonzero(joined[:variable, variable])}
            found[regime, variable] = atlas.estimate(pool, variable, sorted(map(int, given)))
    return found
