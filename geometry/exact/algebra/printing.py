"""Formulas for people, as text in the syntax of the language or as LaTeX.

>>> x = sp.Symbol("blood pressure", real=True)
>>> print(text(x**2 / 2), "|", latex(sp.Symbol("lambda") + 1))
`blood pressure`^2/2 | \\text{lambda} + 1
"""

from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from kdc.core.latex import latex_name
from kdc.geometry.exact.algebra.special import Expr


class Shorthand(sp.Dummy):  # type: ignore[misc]
    """A letter and a number that stand for a part of a formula."""


class _Text(StrPrinter):  # type: ignore[misc]
    def _print_Symbol(self, symbol: Expr) -> str:
        return quoted(symbol.name)

    def _print_Dummy(self, symbol: Expr) -> str:
        return f"noise[{symbol.name}]"

    def _print_Shorthand(self, symbol: Expr) -> str:
        return f"{symbol.name}[{symbol.dummy_index}]"

    def _print_Pow(self, power: Expr, rational: bool = False) -> str:
        if power.exp in (sp.S.Half, -sp.S.Half, sp.S.NegativeOne):
            return str(super()._print_Pow(power, rational))
        base, exponent = (self.parenthesize(part, PRECEDENCE["Pow"]) for part in power.args)
        return f"{base}^{exponent}"

    def _print_Exp1(self, _: Expr) -> str:
        return "exp(1)"

    def _print_Abs(self, value: Expr) -> str:
        return f"abs({self._print(value.args[0])})"

    def _print_Relational(self, test: Expr) -> str:
        return f"{self._print(test.lhs)} {test.rel_op} {self._print(test.rhs)}"

    def _print_Piecewise(self, cases: Expr) -> str:
        parts = [
            self._print(value)
            if test is sp.true
            else f"if {self._print(test)} then {self._print(value)}"
            for value, test in cases.args
        ]
        return f"({' else '.join(parts)})"

    def _print_Integral(self, integral: Expr) -> str:
        over = " ".join(f"d {self._print(variable)}" for variable in integral.variables)
        return f"integral({self._print(integral.function)} {over})"


class _Latex(LatexPrinter):  # type: ignore[misc]
    def _print_Symbol(self, symbol: Expr, style: str = "plain") -> str:
        return latex_name(symbol.name)

    def _print_Dummy(self, symbol: Expr) -> str:
        return rf"\varepsilon_{{{latex_name(symbol.name)}}}"

    def _print_Shorthand(self, symbol: Expr) -> str:
        return f"{symbol.name}_{{{symbol.dummy_index}}}"

    def _print_sqrt(self, call: Expr, exp: Any = None) -> str:
        root = rf"\sqrt{{{self._print(call.args[0])}}}"
        return root if exp is None else f"{root}^{{{exp}}}"

    def _print_probit(self, call: Expr, exp: Any = None) -> str:
        inverse = rf"\Phi^{{-1}}\left({self._print(call.args[0])}\right)"
        return inverse if exp is None else f"{inverse}^{{{exp}}}"


def quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def _with_phi(formula: Expr) -> Expr:
    """Inside integrals, exp(-u^2 / 2) becomes the normal density phi(u), which takes up the pi."""
    bells = {
        each: sp.sqrt(2 * sp.pi) * sp.Function("phi")(square.base)
        for integral in formula.atoms(sp.Integral)
        for each in integral.atoms(sp.exp)
        if (square := -2 * each.exp).is_Pow and square.exp == 2
    }
    return formula.xreplace(bells)


def text(formula: Expr) -> str:
    return str(_Text().doprint(_with_phi(formula)))


def latex(formula: Expr) -> str:
    return str(_Latex().doprint(_with_phi(formula)))
