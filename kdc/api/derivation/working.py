"""Working a model through: charts, then each regime's ratio, field, brackets and residuals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import sympy as sp

from kdc.api.derivation.document import Derivation, Line, Section, Step
from kdc.api.derivation.shorthands import Shorthands
from kdc.api.geometry import Spec, check_readable, geometry_of
from kdc.core.errors import InputError, unknown
from kdc.core.exact.limit import OutOfReach, within
from kdc.core.exact.rational import size
from kdc.core.model.regimes import CONTROL, Regime
from kdc.dsl import unparse
from kdc.geometry.exact import Field, Geometry, Quantity, Residual, bracket
from kdc.geometry.exact.algebra.printing import quoted, text
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.algebra.tidying import for_printing, tidy
from kdc.geometry.exact.quantity import MOST_BITS
from kdc.geometry.exact.residuals import along_probe, regime_closes

READINGS = ("gradient", "span")
LARGEST_WORKED_DISTRICT = 6  # in a larger one, the formulas fill pages
LONGEST_FORMULA = 200  # leaves
LONGEST_PARTS = 2000  # leaves of all the shorthands that one formula brings in
LONGEST_NUMBER = 200  # bits of a closed form; past this, the decimal says more
LISTED_ZEROS = 8  # more residuals that are 0 are counted, and not listed


def derive(
    spec: Spec,
    model: str | None = None,
    *,
    regimes: Sequence[str] = (),
    readings: Sequence[str] = (),
    curvature: bool = False,
    full: bool = False,
    time_limit: float | None = None,
) -> Derivation:
    """Work out the geometry of a model, for these regimes or for all.

    `readings` add the two alternatives that fail, "gradient" and "span". `full` shows formulas of
    any length. `time_limit` is the seconds for each; one that runs out is reported as undecided.
    """
    geometry = geometry_of(spec, model)
    if time_limit is not None:
        geometry = Geometry(geometry.model, time_limit)
    for reading in set(readings).difference(READINGS):
        raise unknown("reading", reading, READINGS)
    chosen = [geometry.model.regime(name) for name in dict.fromkeys(regimes)]
    chosen = chosen or list(geometry.model.regimes)
    names = [regime.name for regime in chosen]
    if readings and len(names) < 2:
        raise InputError("A reading brackets the fields of two regimes, so it needs at least two.")
    check_readable(geometry)
    residuals = geometry.residuals(*names) if names else ()
    of_regime: dict[str, list[Residual]] = {name: [] for name in names}
    for residual in residuals:
        of_regime[residual.regime].append(residual)
    work = _Work(geometry, full, Shorthands(geometry.parameters))
    sections = [work.opening(), *(work.regime(each, of_regime[each.name]) for each in chosen)]
    sections += [work.curvature()] if curvature else []
    sections += [work.gradients(names)] if "gradient" in readings else []
    sections += [work.spans(names)] if "span" in readings else []
    closes = {name: regime_closes(found) for name, found in of_regime.items()}
    notes = [] if names else [f"{geometry.model.name} has no regime, so it has no residuals."]
    return Derivation(geometry, tuple(sections), residuals, closes, tuple(notes))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names))


@dataclass(frozen=True)
class _Work:
    geometry: Geometry
    full: bool
    shorthands: Shorthands

    def line(self, kind: str, about: Sequence[str], compute: Callable[[], object]) -> Line:
        line = Line(kind, tuple(about))
        try:
            found = within(self.geometry.seconds, compute)
        except OutOfReach as obstacle:
            return replace(line, remark=str(Quantity.missing(obstacle)))
        if isinstance(found, Quantity):
            return self.measured(kind, about, found)
        formula = sp.Tuple(*found.components) if isinstance(found, Field) else sp.S(found)
        return self._showing(line, formula)

    def measured(self, kind: str, about: Sequence[str], quantity: Quantity) -> Line:
        line = Line(kind, tuple(about), quantity=quantity)
        if (exact := quantity.exact) is None or quantity.bits > MOST_BITS:
            return line
        if exact.free_symbols:
            return self._showing(line, exact)
        return (
            replace(line, formula=for_printing(exact))
            if self.full or quantity.bits <= LONGEST_NUMBER
            else line
        )

    def _showing(self, line: Line, formula: Expr) -> Line:
        if self.full:
            return replace(line, formula=formula)
        short, new = self.shorthands.shorten(formula)
        if size(short) > LONGEST_FORMULA or sum(map(size, new)) > LONGEST_PARTS:
            return replace(line, remark="a long formula; --full shows it")
        self.shorthands.names.update(new)
        return replace(line, formula=short, where=tuple(zip(new.values(), new, strict=True)))

    def each(
        self, kind: str, names: Sequence[str], compute: Callable[[str], Expr]
    ) -> tuple[Line, ...]:
        return tuple(self.line(kind, [name], partial(compute, name)) for name in names)

    def worked(self, names: Sequence[str]) -> list[str]:
        districts = self.geometry.control.system.districts
        return [n for n in names if self.full or len(districts[n]) <= LARGEST_WORKED_DISTRICT]

    def continuous(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if not self.geometry.equation(name).discrete]

    def opening(self) -> Section:
        geometry, model = self.geometry, self.geometry.model
        facts = [f"The visible variables, in order, are {_listed(model.visible)}."]
        for district in dict.fromkeys(geometry.control.system.whole_districts.values()):
            if len(district) > 1:
                facts.append(f"Hidden causes join {_listed([each.name for each in district])}.")
        if values := [f"{text(name)} = {text(v)}" for name, v in geometry.parameters.items()]:
            facts.append(f"Parameters stay symbols; their declared values are {', '.join(values)}.")
        continuous = self.continuous(model.visible)
        if discrete := [name for name in model.visible if name not in continuous]:
            facts.append(f"Discrete variables have masses, and no chart: {_listed(discrete)}.")
        steps = [Step(" ".join(facts))]
        if charts := self.each("control_chart", self.worked(continuous), self._chart):
            prose = (
                "The chart z is each variable's normal score given those before it, under "
                "observation. Its probes are the shift s = d/dz and the dilation d = z d/dz."
            )
            steps.append(Step(prose, charts))
        if len(charts) < len(continuous):
            steps.append(Step("Formulas in large districts are left out; --full shows them."))
        return Section(f"Model {quoted(model.name)}", tuple(steps))

    def _chart(self, name: str, regime: str = CONTROL) -> Expr:
        return tidy(self.geometry.chart(name, regime))

    def regime(self, regime: Regime, residuals: Sequence[Residual]) -> Section:
        title = f"Regime {unparse(regime).strip().removeprefix('regime ')}"
        steps = (*self._formulas(regime), *self._residuals(regime.name, residuals))
        return Section(title, steps, regime.name)

    def _formulas(self, regime: Regime) -> Iterator[Step]:
        geometry, name = self.geometry, regime.name
        touched = [each for each in geometry.symbols if geometry.touches(name, each)]
        if not touched:
            yield Step("It changes no mechanism.")
            return
        worked = self.worked(self.continuous(touched))
        yield Step(
            f"A changed mechanism enters only the conditionals of {_listed(touched)}."
            + " The charts in this regime are:" * bool(worked),
            self.each("chart", worked, lambda each: self._chart(each, name)),
        )
        if self.worked(touched) == touched:
            ratio = self.line("log_ratio", [], lambda: geometry.log_ratio(name))
            yield Step("The density ratio rho to observation comes from those alone:", (ratio,))
        if worked:
            yield Step(
                "The intervention field v has the components z - Z along their shifts:",
                self.each("field", worked, lambda each: geometry.component(name, each)),
            )
        if spared := [each for each in worked if each not in regime.targets]:
            yield Step(
                "At a variable that is no target, the brackets with its probes have the parts "
                "-dv/dz and v - z dv/dz along its own shift:",
                tuple(line for each in spared for line in self._bracket_lines(name, each)),
            )

    def _bracket_lines(self, regime: str, name: str) -> Iterator[Line]:
        for part, kind in enumerate(("shift_bracket", "dilation_bracket")):
            yield self.line(kind, [name], partial(self._bracket, regime, part, name))

    def _bracket(self, regime: str, part: int, name: str) -> Expr:
        geometry = self.geometry
        component = geometry.component(regime, name)
        parts = along_probe(geometry.chart(name), component, geometry.along(component, name))
        return tidy(parts[part])

    def _residuals(self, regime: str, residuals: Sequence[Residual]) -> Iterator[Step]:
        zeros = sum(each.exact == 0 for each in residuals)
        shown = [each for each in residuals if zeros <= LISTED_ZEROS or each.exact != 0]
        lines = [self.measured("residual", (regime, each.variable), each) for each in shown]
        if lines:
            prose = "A residual is the regime's mean of the squares of those two parts:"
            if not any(self.geometry.touches(regime, each.variable) for each in residuals):
                prose = "At the other variables v is 0, and so are the brackets and the residuals:"
            if not self.continuous([each.variable for each in residuals]):
                prose = "At a discrete variable, the two conditional masses are compared:"
            yield Step(prose, tuple(lines))
        if zeros > LISTED_ZEROS:
            yield Step(f"The {'other ' * bool(lines)}{zeros} residuals are 0.")
        witnesses = _listed([each.variable for each in residuals if each.closes is False])
        yield Step(
            {
                True: f"So {quoted(regime)} closes.",
                False: f"So {quoted(regime)} does not close: hidden causes join {witnesses} "
                "to a target.",
                None: f"Whether {quoted(regime)} closes is not settled.",
            }[regime_closes(residuals)]
        )

    def curvature(self) -> Section:
        try:
            found = self.geometry.curvature()
        except OutOfReach as obstacle:
            return Section("Curvature", (Step(f"It is {Quantity.missing(obstacle)}."),))
        pairs = [
            pair for pair in combinations(found.variables, 2) if frozenset(pair) in found.entries
        ]
        lines = [self.measured("curvature", pair, found[pair]) for pair in pairs]
        lines.append(self.line("rank", [], lambda: found.rank))
        prose = "C is the mean Hessian of the log density of the disturbances; 0 between districts."
        return Section("Curvature", (Step(prose, tuple(lines)),))

    def gradients(self, regimes: Sequence[str]) -> Section:
        geometry, pairs = self.geometry, list(combinations(regimes, 2))

        def twist(first: str, second: str) -> Field:
            return bracket(geometry.gradient(first), geometry.gradient(second))

        lines = [*self.each("gradient", regimes, geometry.gradient)]
        for pair in pairs:
            lines.append(self.line("gradient_bracket", pair, partial(twist, *pair)))
            size = partial(geometry.gradient_residual, *pair)
            lines.append(self.line("gradient_residual", pair, size))
        prose = (
            "Here g is the gradient of log rho, at first order in the strength. Its brackets can "
            "be nonzero with nothing hidden, and 0 with a hidden cause."
        )
        return Section("A reading that fails: gradient fields", (Step(prose, tuple(lines)),))

    def spans(self, regimes: Sequence[str]) -> Section:
        lines = tuple(
            self.line("span_residual", pair, partial(self.geometry.span_residual, *pair))
            for pair in combinations(regimes, 2)
        )
        prose = (
            "This is the part of the bracket of two intervention fields outside the span of all of "
            "them. Once they span every direction it is 0, whatever is hidden."
        )
        return Section("A reading that fails: the span of all fields", (Step(prose, lines),))
