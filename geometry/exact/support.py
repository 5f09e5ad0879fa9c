"""Whether a regime stays where observation can reach. If not, it has no density ratio."""

import numpy as np
import sympy as sp

from kdc.core.arrays import Floats
from kdc.core.exact.decide import is_above
from kdc.core.exact.limit import OutOfReach
from kdc.geometry.exact.expectation import MOST_LOST, Columns, Integrand, Points
from kdc.geometry.exact.laws.inversion import Law, law_of
from kdc.geometry.exact.laws.system import Equation, System, behind, sources_of
from kdc.geometry.exact.laws.visible import VisibleLaw
from kdc.geometry.exact.quantity import Undefined

SEARCH_POINTS = 512  # in each copy of the lattice
SEARCH_NODES = 400  # at least, over the latents


def covers(control: VisibleLaw, changed: System, target: str) -> bool:
    """Whether algebra shows that the target's mechanism could give whatever its new one gives.

    The regime's law then lies within the control's, latents included.
    """
    before, after = control.system.equations[target], changed.equations[target]
    if before.open or before == after:
        return True
    try:
        old = _own_law(control.system, before)
    except OutOfReach:
        return _always_normal(control, before)
    if before.discrete:
        masses = [mass for source in before.sources[-1:] for mass in source.masses]
        drawn = any(before.value == source.symbol for source in before.sources[-1:])
        return after.discrete and drawn and bool(masses) and all(m.is_positive for m in masses)
    if (old.low, old.high) == (-sp.oo, sp.oo):
        return True
    return _ends_inside(old, changed, after) and _same_latents(old, before, after)


def _ends_inside(old: Law, changed: System, after: Equation) -> bool:
    try:
        new = _own_law(changed, after)
    except OutOfReach:
        return False
    ends = ((old.low, new.low), (new.high, old.high))
    return all(a == b or a == -sp.oo or b == sp.oo or _at_most(a, b) for a, b in ends)


def _same_latents(old: Law, before: Equation, after: Equation) -> bool:
    """Whether the draws that the ends depend on are the same draws in the regime."""
    return set(behind(sp.Tuple(old.low, old.high), before.sources)) <= set(after.sources)


def _at_most(low: sp.Expr, high: sp.Expr) -> bool:
    return bool(not (high - low).has(sp.oo, -sp.oo) and is_above(high - low, strictly=False))


def _own_law(system: System, equation: Equation) -> Law:
    others = (each for each in system.whole_districts[equation.name] if each is not equation)
    return law_of(equation, sources_of(others))


def _always_normal(control: VisibleLaw, equation: Equation) -> bool:
    """Without noise of its own, it may still be one coordinate of a proper normal law."""
    normals = [control.normal(each.name) for each in control.system.whole_districts[equation.name]]
    return all(
        normal
        and normal.filter.step(normal.position).variance
        and normal.form.reading == normal.form.equation.symbol
        for normal in normals
    )


def leaves(control: VisibleLaw, changed: System, name: str) -> bool:
    """Whether the regime gives a variable values that the control excludes, given its past.

    Parameters must be numbers. Points of the regime are searched for a density of zero.
    """
    before, after = control.system.equations[name], changed.equations[name]
    if before.discrete and not after.discrete:
        return True
    try:
        conditional = control.averaged(name)
    except Undefined:  # it has no density, so any change moves it off its graph
        return before != after
    if not (conditional.hidden or before.discrete) and _ends_cross(conditional.law, changed, after):
        return True
    level = next((n for n in range(6) if conditional.nodes(n) >= SEARCH_NODES), 0)

    def density(at: Columns, level: int) -> Floats:
        formulas, weights = conditional.posterior(at, level)
        possible = np.isfinite(formulas(conditional.log_factors[-1]))
        return np.asarray(np.sum(weights * possible, axis=1))

    points = Points.of(changed, conditional.reads, SEARCH_POINTS)
    excluded = Integrand(conditional.reads, density, conditional.nodes).at(points, level) == 0
    return points.share(excluded) > (0 if conditional.closed else MOST_LOST)


def _ends_cross(old: Law, changed: System, after: Equation) -> bool:
    """This finds a shift too small for the search to find."""
    try:
        new = _own_law(changed, after)
    except OutOfReach:
        return False
    return bool((old.low - new.low).is_positive or (new.high - old.high).is_positive)
