"""The exact geometry of a model: its fields, and the residuals of their brackets."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import sympy as sp

from kdc.core.errors import InputError
from kdc.core.exact.limit import OutOfReach, within
from kdc.core.model.regimes import CONTROL, Regime
from kdc.geometry.exact import residuals, strength
from kdc.geometry.exact.algebra.calculus import slope
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.algebra.tidying import tidy
from kdc.geometry.exact.atlas import Atlas, limited
from kdc.geometry.exact.curvature import Curvature, curvature
from kdc.geometry.exact.fields import Field, bracket, decompose, dot, vanishes
from kdc.geometry.exact.quantity import ROUNDING, ZERO, Quantity, Undefined
from kdc.geometry.exact.residuals import Residual

PATIENCE = 3  # residuals that may run out of time, in one call
GIVEN_UP = Quantity("undecided", note="the time limit ran out on earlier residuals")


class Geometry(Atlas):
    """Fields are in the coordinates x of the continuous visible variables."""

    @cached_property
    def coordinates(self) -> tuple[Expr, ...]:
        return tuple(self.symbols[name] for name in self._continuous)

    @cached_property
    def _continuous(self) -> tuple[str, ...]:
        return tuple(name for name in self.symbols if not self.equation(name).discrete)

    @limited
    def component(self, regime: str, variable: str, dialled: Regime | None = None) -> Expr:
        """v_e^k = Z_0^k - Z_e^k: the coefficient of the shift s_k in the intervention field."""
        self.check_continuous(variable, regime)
        self.check_support(regime, variable)
        if not self.touches(regime, variable):
            return sp.S.Zero
        return tidy(self.chart(variable) - self.chart(variable, dialled or regime))

    @limited
    def along(self, formula: Expr, variable: str) -> Expr:
        """d/dz_k of a formula that reads no later variable."""
        x = self.symbols[variable]
        return tidy(slope(formula, x) / slope(self.chart(variable), x))

    @limited
    def from_chart(self, components: Sequence[Expr]) -> Field:
        """The field with these coefficients of the shifts. The chart's Jacobian is triangular."""
        speeds: list[Expr] = []
        for name, component in zip(self._continuous, components, strict=True):
            if component == 0 and not any(speeds):
                speeds.append(sp.S.Zero)
                continue
            chart, so_far = self.chart(name), Field(self.coordinates[: len(speeds)], tuple(speeds))
            speeds.append(tidy((component - so_far(chart)) / slope(chart, self.symbols[name])))
        return Field(self.coordinates, tuple(speeds))

    @limited
    def in_chart(self, field: Field) -> Field:
        """The coefficients of the shifts in a field, as functions of x."""
        return Field(self.coordinates, tuple(tidy(field(self.chart(n))) for n in self._continuous))

    def shift_probe(self, variable: str) -> Field:
        """s_k = d/dz_k: it moves x_k, and later variables follow as observation predicts."""
        self.check_continuous(variable)
        return self.from_chart([sp.S(int(name == variable)) for name in self._continuous])

    def dilation_probe(self, variable: str) -> Field:
        """d_k = z_k d/dz_k."""
        return self.chart(variable) * self.shift_probe(variable)  # type: ignore[no-any-return]

    def field(self, regime: str) -> Field:
        """The intervention field v_e, at the regime's full strength."""
        return self.from_chart([self.component(regime, name) for name in self._continuous])

    @limited
    def first_order(self, regime: str) -> Field:
        """The intervention field at first order in the strength: the flow from P_0 towards P_e."""
        dialled = strength.dialled(self.model, self.model.regime(regime))
        components = (self.component(regime, name, dialled) for name in self._continuous)
        return self.from_chart(list(map(strength.first_order, components)))

    @limited
    def gradient(self, regime: str) -> Field:
        """grad log rho_e, at first order in the strength. Its brackets do not witness latents."""
        dialled = strength.dialled(self.model, self.model.regime(regime))
        score = strength.first_order(sp.Add(*self.log_ratio_terms(regime, dialled).values()))
        return Field(self.coordinates, tuple(tidy(slope(score, x)) for x in self.coordinates))

    def outside(self, field: Field, family: Sequence[Field], regime: str = CONTROL) -> Quantity:
        """The mean squared distance of a field from a family's span, measured in the chart."""

        def distance() -> Expr:
            _, rest = decompose(self.in_chart(field), list(map(self.in_chart, family)))
            return tidy(dot(rest, rest))

        return self.mean(within(self.seconds, distance), regime)

    def gradient_residual(self, first: str, second: str) -> Quantity:
        """A reading that fails: the mean squared length of the bracket of two gradient fields."""
        twist = within(self.seconds, lambda: bracket(self.gradient(first), self.gradient(second)))
        return self.mean(dot(twist, twist))

    def span_residual(self, first: str, second: str) -> Quantity:
        """A reading that fails: two regimes' bracket against the fields of all the regimes."""
        twist = within(self.seconds, lambda: bracket(self.field(first), self.field(second)))
        return self.outside(twist, [self.field(regime.name) for regime in self.model.regimes])

    def curvature(self) -> Curvature:
        return curvature(self)

    def residual(self, regime: str, variable: str) -> Residual:
        """R(e, k). It never raises for want of a value: see its `status`."""
        self.equation(variable)
        if variable in self.model.regime(regime).targets:
            raise InputError(f"{variable} is a target of {regime}; residuals are at the others.")
        return self._residual(regime, variable, self.seconds)

    def residuals(self, *regimes: str) -> tuple[Residual, ...]:
        """Those of these regimes, or of all.

        They share one time limit for symbolic parameters. And once a few have run out of time, the
        others that need work are undecided at once, so that a large model never seems to hang.
        """
        deadline, patience = time.process_time() + self.seconds, PATIENCE
        found = []
        for regime in tuple(map(self.model.regime, regimes)) or self.model.regimes:
            for name in (name for name in self.symbols if name not in regime.targets):
                if patience <= 0 and self.touches(regime.name, name):
                    found.append(Residual.of(GIVEN_UP, regime.name, name, closes=None))
                    continue
                start = time.process_time()
                found.append(self._residual(regime.name, name, deadline - start))
                patience -= found[-1].value is None and time.process_time() - start > self.seconds
        return tuple(found)

    def closes(self, regime: str) -> bool | None:
        """Whether every residual is 0 at all values of the parameters. None if not settled."""
        return residuals.regime_closes(self.residuals(regime))

    def _residual(self, regime: str, variable: str, seconds: float) -> Residual:
        equation = self.equation(variable)
        try:
            if not equation.discrete:
                self.check_continuous(variable)
            self.check_support(regime, variable)
            self.check_density(variable)
        except OutOfReach as obstacle:
            return Residual.of(Quantity.missing(obstacle), regime, variable, closes=None)
        try:
            found = self._difference(regime, variable, seconds)
        except OutOfReach as obstacle:
            found = Quantity.missing(obstacle)
        closes = self._is_zero(found, regime, variable)
        if equation.discrete and (found.value is not None or closes is not None):
            masses = {True: "agree", False: "differ", None: "are not told apart"}[closes]
            found = Quantity("undefined", note=f"{variable} is discrete; its masses {masses}")
        elif closes:
            found = ZERO
        return Residual.of(found, regime, variable, closes)

    def _difference(self, regime: str, variable: str, seconds: float) -> Quantity:
        """In closed form; failing that, at the declared parameters; failing that, by quadrature."""
        laws = self.control, self.law(regime)
        if not self.touches(regime, variable):
            return ZERO
        try:
            allowed = self.seconds if self.numeric is self else seconds
            return self.known(lambda: residuals.closed_form(*laws, variable), allowed)
        except Undefined:
            raise
        except OutOfReach as obstacle:
            if self.numeric is self:
                return self.integrate(lambda: residuals.integrand(*laws, variable), regime)
            found = self.numeric._difference(regime, variable, seconds)
            note = found.note or f"at the declared parameters, as {obstacle} with symbols"
            return replace(found, status="numeric", exact=None, note=note)

    def _is_zero(self, found: Quantity, regime: str, variable: str) -> bool | None:
        """Only algebra says yes. A value that is clear of 0 says no."""
        if found.exact == 0:
            return True
        if found.positive:
            return False
        with suppress(OutOfReach):
            if found.exact is not None:
                return within(self.seconds, lambda: vanishes(found.exact))
            if found.value is not None and found.value <= ROUNDING:
                laws = self.control, self.law(regime)
                return within(self.seconds, lambda: residuals.same_law(*laws, variable)) or None
            laws = self.numeric.control, self.numeric.law(regime)
            capped = self.integrate(lambda: residuals.integrand(*laws, variable).capped(), regime)
            return False if capped.positive else None
        return None
