"""The Frobenius residual R(e, k): what a regime's brackets leave along a variable it spares."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import sympy as sp

from kdc.core.arrays import Floats
from kdc.core.exact.algebra import total
from kdc.core.exact.limit import OutOfReach
from kdc.core.exact.rational import Rationals, lowest_terms
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.algebra.tidying import less_root
from kdc.geometry.exact.expectation import Columns, Integrand, closed_mean
from kdc.geometry.exact.fields import vanishes
from kdc.geometry.exact.laws.normal import Normal, NormalForm
from kdc.geometry.exact.laws.system import sources_of
from kdc.geometry.exact.laws.visible import VisibleLaw
from kdc.geometry.exact.quantity import Quantity

Value = TypeVar("Value", Floats, Expr)

# The arithmetic is left to FLINT: long decimals give fractions that SymPy is slow to reduce.
_plus, _times = partial(sp.Add, evaluate=False), partial(sp.Mul, evaluate=False)


@dataclass(frozen=True, kw_only=True)
class Residual(Quantity):
    """`closes` is a claim about all values of the parameters; None where it is not settled."""

    regime: str
    variable: str
    closes: bool | None

    @staticmethod
    def of(size: Quantity, regime: str, variable: str, closes: bool | None) -> "Residual":
        return Residual(**vars(size), regime=regime, variable=variable, closes=closes)

    def to_dict(self) -> dict[str, Any]:
        place = {"regime": self.regime, "variable": self.variable}
        return place | super().to_dict() | {"closes": self.closes}


def regime_closes(residuals: Iterable[Residual]) -> bool | None:
    answers = {residual.closes for residual in residuals}
    return False if False in answers else None if None in answers else True


def along_probe(z: Value, field: Value, field_slope: Value) -> tuple[Value, Value]:
    """The parts of [v, s_k] and [v, d_k] along s_k, from z_k, v^k and dv^k/dz_k."""
    return -field_slope, field - z * field_slope


def closed_form(control: VisibleLaw, changed: VisibleLaw, name: str) -> Expr:
    """R, or at a discrete variable the mean squared difference of the two masses."""
    before, after = control.conditional(name), changed.conditional(name)
    if isinstance(before, Normal) and isinstance(after, Normal):
        return _NormalPair(before, after, changed).residual()
    if control.system.equations[name].discrete and before.closed and after.closed:
        gap = changed.averaged(name).density - control.averaged(name).density
        return lowest_terms(closed_mean(changed.system, gap**2))
    raise OutOfReach("the mean has no closed form")


def same_law(control: VisibleLaw, changed: VisibleLaw, name: str) -> bool:
    """Whether algebra shows that the two conditionals agree wherever the regime goes."""
    if (old := control.normal(name)) and (new := changed.normal(name)):
        gaps = sp.Tuple(new.variance - old.variance, new.mean - old.mean)
    else:
        gaps = sp.Tuple(changed.averaged(name).density - control.averaged(name).density)
    for equation in reversed(changed.system.ancestors(gaps.free_symbols)):
        if not equation.sources:
            gaps = gaps.xreplace({equation.symbol: equation.value})
    return all(map(vanishes, gaps))


def integrand(control: VisibleLaw, changed: VisibleLaw, name: str) -> Integrand:
    """What `closed_form` is the mean of, under the regime."""
    if (old := control.normal(name)) and (new := changed.normal(name)):
        return Integrand.of(_NormalPair(old, new, changed).integrand())
    before, after = control.averaged(name), changed.averaged(name)

    def mass_gap(at: Columns, level: int) -> Floats:
        return (after.mass_at(at, level) - before.mass_at(at, level)) ** 2

    def brackets(at: Columns, level: int) -> Floats:
        z, log_slope = before.chart_at(at, level)
        moved, moved_log_slope = after.chart_at(at, level)
        shift, dilation = along_probe(z, z - moved, -np.expm1(moved_log_slope - log_slope))
        return np.asarray(shift**2 + dilation**2)

    return Integrand(
        before.reads | after.reads,
        mass_gap if control.system.equations[name].discrete else brackets,
        lambda level: max(before.nodes(level), after.nodes(level)),
    )


@dataclass(frozen=True)
class _NormalPair:
    """R = E[(1 - s_0/s_e)^2 + (m_e - m_0)^2 / s_e^2] for two normal conditionals.

    Where no coefficient depends on a variable, the means need not be formed. The control's
    innovation x - m_0 becomes I + D in the regime: I is its usual linear form in scores, with
    variance s_0^2, and the drift D comes from the targets alone. As x - m_e is orthogonal to the
    past, E(m_e - m_0)^2 = E(I + D)^2 - s_e^2.
    """

    before: Normal
    after: Normal
    changed: VisibleLaw

    def residual(self) -> Expr:
        if not self._steady():
            return lowest_terms(closed_mean(self.changed.system, self.integrand()))
        parts = self.before.variance, self.after.variance, self._mean_excess(), sp.S.One
        field = Rationals(parts)
        before, after, excess, one = map(field.element, parts)
        ratio = field.expression(before / after)
        if not field.atoms:
            return less_root(field.expression((before + before + excess) / after), 2, ratio)
        gap = lowest_terms(field.expression((before + excess) / after - one))
        return (1 - sp.sqrt(lowest_terms(ratio))) ** 2 + gap

    def integrand(self) -> Expr:
        before, after = self.before, self.after
        ratio = before.variance / after.variance
        if self._steady():
            return less_root(2 * ratio + self._excess() / after.variance, 2, ratio)
        return (1 - sp.sqrt(ratio)) ** 2 + (after.mean - before.mean) ** 2 / after.variance

    def _steady(self) -> bool:
        variables = self.changed.system.symbols
        atoms = (*self.before.filter.field.atoms, *self.after.filter.field.atoms)
        return all(variables.isdisjoint(atom.free_symbols) for atom in atoms)

    def _drifts(self) -> list[tuple[Expr, Expr]]:
        """D, as each target's weight and the change in its disturbance."""
        targets = self.changed.system.targets
        hit = [form for form in self.before.weights if form.equation.name in targets]
        return [(self.before.weights[form], self._drift(form)) for form in hit]

    def _drift(self, old: NormalForm) -> Expr:
        new = self.changed.form(old.equation.name)
        same = new is not None and new.reading == old.reading
        reading = new.offset + total(new.loadings) if new and same else old.reading
        return reading - old.offset - total(old.loadings)

    def _excess(self) -> Expr:
        """D (D + 2 I), without the scores of I that D does not depend on."""
        drift = sp.Add(*(weight * change for weight, change in self._drifts()))
        behind = sources_of(self.changed.system.ancestors(drift.free_symbols))
        scores = drift.free_symbols | {source.score for source in behind}
        usual = {score: each for score, each in self.before.loadings.items() if score in scores}
        return drift * (drift + 2 * total(usual))

    def _mean_excess(self) -> Expr:
        """Scores are orthonormal, so where D is linear in them the mean is a sum of products."""
        drift: dict[Expr, list[Expr]] = {}
        for weight, change in self._drifts():
            if (line := self.changed.linear(change)) is None:
                return closed_mean(self.changed.system, self._excess())
            for key, entry in line.items():
                drift.setdefault(key, []).append(_times(weight, entry))
        usual = self.before.loadings
        terms = (
            _times(_plus(*parts), _plus(*parts, _times(2, usual.get(key, 0))))
            for key, parts in drift.items()
        )
        return lowest_terms(_plus(*terms))
