"""BRIDGE on the flow engine: its screen and its score, with the flow's charts and residuals."""

from dataclasses import replace

import numpy as np

from kdc.discovery.bridge.findings import Findings
from kdc.discovery.bridge.model import Fitter
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result
from kdc.geometry.estimated.engines import require_torch


def discover(problem: Problem) -> Result:
    require_torch()
    from kdc.discovery.skfm.inputs import Inputs
    from kdc.discovery.skfm.mechanisms import mechanisms
    from kdc.discovery.skfm.outline import outline

    start = outline(problem)
    bridge, screen, order = start.bridge, start.model.screen, start.order
    noise = np.array([each.standard_noise()[0] for each in start.model.mechanisms])
    candidates = list(screen.candidates)
    for variable, mechanism in mechanisms(Inputs(start)).items():
        own = mechanism.noise[bridge.sample.rows]
        noise[order[variable]] = np.where(np.isnan(own), noise[order[variable]], own)
        kept = {*start.candidates(variable), *(each.variable for each in mechanism.kept)}
        candidates[order[variable]] = order[sorted(kept)].tolist()
    fitter = Fitter(bridge.sample, bridge.survey, bridge.known, bridge.alpha, problem.budget, noise)
    return Findings(bridge, fitter.model(replace(screen, candidates=candidates))).result()
