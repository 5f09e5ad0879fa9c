"""The visible laws of a model in all its regimes: charts, density ratios and means."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, wraps
from typing import Concatenate, ParamSpec, Self, TypeVar

import sympy as sp

from kdc.core.errors import InputError, unknown
from kdc.core.exact.limit import OutOfReach, within
from kdc.core.exact.rational import lowest_terms
from kdc.core.exact.symbols import parameter_values
from kdc.core.model.models import Model
from kdc.core.model.regimes import CONTROL, Regime
from kdc.geometry.exact.algebra.compiling import Library, compiled
from kdc.geometry.exact.algebra.integrals import Array
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.algebra.tidying import tidy
from kdc.geometry.exact.expectation import Integrand, closed_mean, quadrature
from kdc.geometry.exact.laws.system import Equation, System
from kdc.geometry.exact.laws.visible import VisibleLaw
from kdc.geometry.exact.quantity import Quantity, Undefined
from kdc.geometry.exact.support import covers, leaves

SECONDS = 10.0  # for one formula; those of textbook models take milliseconds

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Owner = TypeVar("Owner", bound="Atlas")


def limited(
    method: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """The method raises `OutOfReach` once it has taken its owner's `seconds`."""

    @wraps(method)
    def run(self: Owner, /, *given: Arguments.args, **named: Arguments.kwargs) -> Result:
        return within(self.seconds, lambda: method(self, *given, **named))

    return run


class Atlas:
    """Formulas are in the symbols of the visible variables and, if `symbolic`, of the parameters.

    A formula that does not exist raises `Undefined`, and one that is not found `OutOfReach`.
    """

    def __init__(self, model: Model, seconds: float = SECONDS, symbolic: bool = True) -> None:
        self.model, self.seconds = model, seconds
        self.parameters: dict[Expr, Expr] = parameter_values(model.parameters)
        self._symbolic = symbolic and bool(self.parameters)
        self._law = cache(self._new_law)
        self._exit = cache(self._find_exit)
        self._obstacle = cache(self._find_obstacle)

    @cached_property
    def numeric(self) -> Self:
        """The same, with each parameter at its declared value."""
        return type(self)(self.model, self.seconds, symbolic=False) if self._symbolic else self

    @cached_property
    @limited
    def control(self) -> VisibleLaw:
        return VisibleLaw(System.of(self.model, {} if self._symbolic else self.parameters))

    @cached_property
    def symbols(self) -> dict[str, Expr]:
        """The symbol of each visible variable, in causal order."""
        return {name: each.symbol for name, each in self.control.system.equations.items()}

    def law(self, regime: str | Regime) -> VisibleLaw:
        return self._law(self.model.regime(regime) if isinstance(regime, str) else regime)

    def _new_law(self, regime: Regime) -> VisibleLaw:
        return VisibleLaw(self.control.system.under(regime)) if regime.targets else self.control

    def equation(self, variable: str) -> Equation:
        if variable in self.model.latents:
            raise InputError(f"{variable} is latent, and geometry is about the visible variables.")
        if variable not in self.symbols:
            raise unknown("variable", variable, self.symbols)
        return self.control.system.equations[variable]

    def touches(self, regime: str | Regime, variable: str) -> bool:
        """Whether any of the mechanisms that the variable's conditional is made from differs."""
        before, after = (law.system.districts[variable] for law in (self.control, self.law(regime)))
        return before != after

    @limited
    def chart(self, variable: str, regime: str | Regime = CONTROL) -> Expr:
        """Z_e^k: the normal score of a variable given its predecessors, in a regime."""
        self.check_continuous(variable, regime)
        return self.law(regime).conditional(variable).chart

    def check_continuous(self, variable: str, regime: str | Regime = CONTROL) -> None:
        before, after = self.equation(variable), self.law(regime).system.equations[variable]
        if before.discrete or after.discrete:
            raise Undefined(f"{variable} is discrete, and fields need a continuous variable")
        if not before.sources:
            raise Undefined(f"{variable} is deterministic")
        if not after.sources:
            raise Undefined(f"a point intervention leaves {variable} without a density")

    def check_density(self, variable: str) -> None:
        """Raise `Undefined` if the variable is known to have no density given its past."""
        if isinstance(obstacle := self.numeric._obstacle(variable), Undefined):
            raise obstacle.with_traceback(None)

    def _find_obstacle(self, variable: str) -> OutOfReach | None:
        def build() -> object:
            if not (normal := self.control.normal(variable)):
                return self.control.averaged(variable)
            has_own_noise = set(normal.form.loadings).difference(normal.filter.shared)
            return has_own_noise or normal.variance

        try:
            within(self.seconds, build)
        except OutOfReach as obstacle:
            return obstacle
        return None

    @limited
    def log_ratio(self, regime: str) -> Expr:
        """log rho_e: the logarithm of the regime's visible density over the control's."""
        return sp.Add(*self.log_ratio_terms(regime).values())

    def ratio(self, regime: str) -> Expr:
        return sp.exp(self.log_ratio(regime))

    @limited
    def log_ratio_terms(self, regime: str, dialled: Regime | None = None) -> dict[str, Expr]:
        """The term of each variable whose conditional the regime touches."""
        self.check_support(regime)
        terms, changed = {}, self.law(dialled or regime)
        for name in (name for name in self.symbols if self.touches(regime, name)):
            if not self.equation(name).discrete:
                self.check_continuous(name, regime)
            before, after = (law.conditional(name).log_density for law in (self.control, changed))
            terms[name] = tidy(after - before)
        return terms

    def check_support(self, regime: str, variable: str | None = None) -> None:
        """The regime must stay in the control's support, up to this variable or throughout."""
        position = self.control.system.position
        if found := self._exit(regime):
            name, obstacle = found
            if variable is None or position[name] <= position[variable]:
                raise obstacle.with_traceback(None)

    @limited
    def _find_exit(self, regime: str) -> tuple[str, OutOfReach] | None:
        """The first variable at which the regime leaves the support, or may."""
        system, numeric = self.law(regime).system, self.numeric
        doubtful = {name for name in system.targets if not covers(self.control, system, name)}
        for name, district in self.control.system.districts.items():
            if doubtful.isdisjoint(member.name for member in district):
                continue
            try:
                if leaves(numeric.control, numeric.law(regime).system, name):
                    return name, Undefined(f"{regime} takes {name} outside its observed support")
            except OutOfReach as obstacle:
                return name, OutOfReach(f"{regime} may take {name} out of its support: {obstacle}")
        return None

    def mean(self, formula: Expr, regime: str = CONTROL) -> Quantity:
        """The mean of a formula in a regime: in closed form, or else by quadrature."""
        system = self.law(regime).system
        try:
            return self.known(lambda: lowest_terms(closed_mean(system, formula)), self.seconds)
        except Undefined as obstacle:
            return Quantity.missing(obstacle)
        except OutOfReach:
            numbers = formula.xreplace(self.parameters)
        try:
            return self.integrate(lambda: Integrand.of(numbers), regime)
        except OutOfReach as obstacle:
            return Quantity.missing(obstacle)

    def known(self, closed_form: Callable[[], Expr], seconds: float) -> Quantity:
        if seconds <= 0:
            raise OutOfReach("the time limit ran out")
        return within(seconds, lambda: Quantity.known(closed_form(), self.parameters))

    def integrate(self, integrand: Callable[[], Integrand], regime: str) -> Quantity:
        """A mean by quadrature, at the declared parameters. Making the integrand is timed too."""
        system = self.numeric.law(regime).system
        return within(self.seconds, lambda: quadrature(system, integrand()))

    def compile(
        self, formula: Expr | Sequence[Expr], library: Library = "numpy"
    ) -> Callable[[Array], Array]:
        """A NumPy or torch function of `points[..., variable]`, at the declared parameters."""
        function = compiled(formula, [*self.symbols.values(), *self.parameters], library)
        values = list(map(float, self.parameters.values()))
        return lambda points: function(*(points[..., k] for k in range(len(self.symbols))), *values)
