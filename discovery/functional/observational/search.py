"""The sparsest additive model, with hidden causes where the data show them.

The first search assumes that there are none, and weighs orders by their whole likelihood. The
second starts from there and lets variables share noise. If the noise terms are still widely
dependent after that, the data are not of this form, their dependence is no sign of hidden causes,
and the first graph stands.
"""

from collections.abc import Mapping

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.functional.additive import TERMS, Additive
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.lingam import causal_order
from kdc.discovery.functional.mechanisms import Mechanism
from kdc.discovery.functional.noise import correlation
from kdc.discovery.functional.observational.equations import Equations, Shared, shape_weight
from kdc.discovery.functional.observational.evidence import Evidence
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import OrderSearch, likeliest, related
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result

# Nats a row. Between linear variables, a hidden cause gives the regression a bend above the first
# of these on under a fifth of the arrows, and above the second hardly ever.
BENT, SHARPLY_BENT = 0.015, 0.12
CURVED_SYSTEM = 0.25  # the share of bent arrows above which that is no explanation
FITTING = 0.05  # the p-value above which a curve leaves independent noise
WIDENINGS = 3
# Hidden causes leave dependent noise on a few arrows, and on under half of the others.
FEW, HOPELESS = 4, 0.5


def discover(problem: Problem) -> Result:
    data = Observations(problem, takes=["engine", "lags"])
    if data.settings.engine == "flow":
        data.notes.append("The flow engine compares regimes. With only one, splines were used.")
    curves, lines = Additive(data, TERMS), Additive(data, terms=1)
    pairs, start = related(curves), causal_order(lines)
    curves = curves.interacting(pairs)
    plain = likeliest(curves, pairs, start)
    believed, curved = _believed_curves(curves, plain.mechanisms)
    if not believed.all():
        curves = curves.straightened(believed)
        plain = likeliest(curves, pairs, start)
    findings = Findings(curves, lines, {k: fit.inputs for k, fit in plain.mechanisms.items()})
    misfits = sum(link.misfit for link in findings.arrows.values())
    hopeless = misfits > HOPELESS * len(findings.arrows) + FEW
    if data.smooth.sum() > 1 and not hopeless and not data.budget.exhausted:
        evidence = Evidence(curves, lines, with_hidden_causes(curves, pairs, plain, curved))
        findings = evidence if evidence.adequate() else findings
    return findings.result(hidden=True, colliders=True, leaning=False)


def with_hidden_causes(
    curves: Additive, pairs: Bools, plain: OrderSearch[Mechanism], curved: bool = False
) -> dict[int, Shared]:
    data, equations = curves.data, Equations(curves, 1.0 if curved else shape_weight(curves.data))
    order, fits = plain.order, plain.mechanisms
    for round_ in range(WIDENINGS):
        wider = _widened(curves, pairs, fits)
        unsettled = np.flatnonzero((wider != pairs).any(axis=0) | (round_ == 0)).tolist()
        if not unsettled:
            break
        search = OrderSearch(equations.fit, wider, data.known.precedes, order, chained=True)
        pairs, order = wider, search.climb(data.budget, unsettled).order
        fits = {each: shared.equation for each, shared in search.mechanisms.items()}
    return search.mechanisms


def _widened(curves: Additive, pairs: Bools, fits: Mapping[int, Mechanism]) -> Bools:
    """A hidden cause can cancel an arrow in the blanket, but it leaves the noise dependent."""
    data, steps = curves.data, pairs.astype(np.float32)
    wider, joinable = pairs.copy(), data.known.allowed | data.known.confoundable
    for a, b in np.argwhere((steps @ steps > 0) & ~pairs & joinable).tolist():
        r, rows = correlation(curves.noise(fits[a]), curves.noise(fits[b]))
        testable = data.smooth[a] and data.smooth[b]
        if rows * r * r > data.price or (testable and curves.misfit(fits[a], fits[b]) < data.level):
            wider[a, b] = wider[b, a] = True
    return wider


def _believed_curves(curves: Additive, fits: Mapping[int, Mechanism]) -> tuple[Bools, bool]:
    """And whether the system is curved. The fewer arrows are bent, the more is asked of a curve."""
    smooth = curves.data.smooth
    gains = {
        (cause, effect): gain
        for effect, fit in fits.items()
        for cause, gain in curves.bends(fit).items()
        if smooth[cause] and smooth[effect]
    }
    bent = sum(gain > BENT for gain in gains.values())
    believed = ~np.outer(smooth, smooth) | (bent > CURVED_SYSTEM * len(gains) + 1)
    curved = bent > CURVED_SYSTEM * len(gains)
    least = 0 if curved else SHARPLY_BENT
    for (cause, effect), gain in gains.items():
        fitting = gain > least and curves.misfit(fits[cause], fits[effect]) > FITTING
        believed[cause, effect] |= fitting or gain > 3 * SHARPLY_BENT
    return np.asarray(believed | believed.T), curved
