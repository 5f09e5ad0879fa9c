"""BRIDGE on the flow engine: the flows give the screen, the noise terms and the residuals."""

from dataclasses import replace

import numpy as np

from kdc.discovery.bridge.findings import Findings
from kdc.discovery.bridge.model import Fitter
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result
from kdc.geometry.estimated.engines import require_torch


def discover(problem: Problem) -> Result:
    require_torch()
    from kdc.discovery.skfm.findings import listed
    from kdc.discovery.skfm.inputs import Inputs
    from kdc.discovery.skfm.mechanisms import mechanisms
    from kdc.discovery.skfm.outline import outline
    from kdc.discovery.skfm.pipeline import brackets

    start = outline(problem)
    bridge, screen, order = start.bridge, start.model.screen, start.order
    noise = np.array([each.standard_noise()[0] for each in start.model.mechanisms])
    candidates = list(screen.candidates)
    for variable, mechanism in mechanisms(Inputs(start)).items():
        own, flowed = order[variable], mechanism.noise[bridge.sample.rows]
        # Where no flow applies, as in the regimes on the variable, BRIDGE's noise stays.
        unit = np.nanstd(noise[own, ~np.isnan(flowed)]) / np.nanstd(flowed)
        noise[own] = np.where(np.isnan(flowed), noise[own], unit * flowed)
        kept = {*mechanism.parents, *mechanism.partners, *mechanism.misleading}
        candidates[own] = order[sorted(kept)].tolist()
    fitter = Fitter(bridge.sample, bridge.survey, bridge.known, bridge.alpha, problem.budget, noise)
    model = fitter.model(replace(screen, candidates=candidates))
    joined = model.confounded | model.arrows()
    residuals = brackets(start, joined[np.ix_(order, order)])
    return replace(Findings(bridge, model).result(), residuals=listed(residuals.values()))
