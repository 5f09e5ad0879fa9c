"""A regime with a dial: at strength 0 it changes nothing, and at strength 1 it is itself."""

from dataclasses import replace

from kdc.core.exact.symbols import to_sympy
from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import Draw, Expression, Parameter, lift
from kdc.core.model.mechanisms import inlined
from kdc.core.model.models import Model
from kdc.core.model.regimes import Intervention, Regime
from kdc.core.model.spaces import REAL
from kdc.geometry.exact.algebra.calculus import slope
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.quantity import Undefined

STRENGTH = Parameter("`strength", REAL, lift(1))  # no name in a file holds a backquote


def dialled(model: Model, regime: Regime) -> Regime:
    """Locations move in proportion to the strength, and scales by its power."""
    return replace(regime, interventions=tuple(_dialled(model, i) for i in regime.interventions))


def _dialled(model: Model, intervention: Intervention) -> Intervention:
    if intervention.kind == "shift":
        return replace(intervention, value=intervention.value * STRENGTH)
    if intervention.kind == "scale":
        return replace(intervention, value=intervention.value**STRENGTH)
    old = model.variable(intervention.target).mechanism
    return replace(intervention, value=_between(old and inlined(old), intervention))


def _between(old: Expression | None, intervention: Intervention) -> Expression:
    match old, inlined(intervention.value):
        case Draw(family, (*shape, start, narrow)), Draw(other, (*new_shape, end, wide)) if (
            FAMILIES[family].location_scale and (family, shape) == (other, new_shape)
        ):
            location, scale = start + (end - start) * STRENGTH, narrow * (wide / narrow) ** STRENGTH
            return Draw(family, (*shape, location, scale))
    raise Undefined(
        f"`do {intervention.target}` has no strength: it changes more than location and scale"
    )


def first_order(formula: Expr) -> Expr:
    """The rate at which a formula of a dialled regime leaves the control."""
    strength = to_sympy(STRENGTH)
    return slope(formula, strength).xreplace({strength: to_sympy(lift(0))})
