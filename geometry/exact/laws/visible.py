"""The law of the visible variables in one regime: one conditional after another."""

from functools import cache, lru_cache

import sympy as sp

from kdc.core.exact.algebra import Terms, affine
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.laws.averaged import Averaged
from kdc.geometry.exact.laws.normal import Filter, Normal, NormalForm
from kdc.geometry.exact.laws.sources import Score
from kdc.geometry.exact.laws.system import System

Conditional = Normal | Averaged

# Regimes share most of their equations with the control, and so their forms too.
normal_form = lru_cache(maxsize=4096)(NormalForm.of)


class VisibleLaw:
    """Everything is computed when first asked for, from the district of the variable alone."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.form = cache(lambda name: normal_form(system.equations[name]))
        self.averaged = cache(lambda name: Averaged(system.districts[name]))
        self.linear = cache(self._linear)
        self._filter = cache(self._new_filter)

    def conditional(self, name: str) -> Conditional:
        """The law of a variable given its predecessors."""
        return self.normal(name) or self.averaged(name)

    def normal(self, name: str) -> Normal | None:
        if all(self.form(member.name) for member in self.system.districts[name]):
            return self._filter(self.system.whole_districts[name][0].name).conditional(name)
        return None

    def _new_filter(self, name: str) -> Filter:
        forms = (self.form(member.name) for member in self.system.whole_districts[name])
        return Filter([form for form in forms if form])

    def _linear(self, expression: Expr) -> Terms | None:
        """A function of variables and scores as a linear form in scores and 1, if it is one."""
        lines: dict[Expr, Terms] = {}
        for equation in self.system.ancestors(expression.free_symbols):
            form = self.form(equation.name)
            if form is None or form.reading != equation.symbol:
                return None
            if (line := self._through(equation.in_scores, lines)) is None:
                return None
            lines[equation.symbol] = line
        return self._through(expression, lines)

    def _through(self, expression: Expr, lines: dict[Expr, Terms]) -> Terms | None:
        if not (line := affine(expression, lines.keys() | expression.atoms(Score))):
            return None
        terms = {sp.S.One: line[1]}
        for symbol, slope in line[0].items():
            for key, entry in lines.get(symbol, {symbol: 1}).items():
                terms[key] = terms.get(key, 0) + slope * entry
        return terms
