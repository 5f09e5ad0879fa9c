"""Formulas as NumPy or torch functions. The tree is walked; no text is ever executed.

>>> x = sp.Symbol("x", real=True)
>>> compiled(sp.Max(x, 0) ** 2 + 1, [x])(np.array([-1.0, 2.0]))
array([1., 5.])
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from importlib import import_module
from typing import Any, Literal

import numpy as np
import sympy as sp

from kdc.core.errors import InputError, unknown
from kdc.core.exact.limit import OutOfReach
from kdc.core.graph.mixed import reachable
from kdc.core.model.functions import COMPARISONS
from kdc.geometry.exact.algebra.calculus import RealIntegral
from kdc.geometry.exact.algebra.integrals import Array, Integrals
from kdc.geometry.exact.algebra.special import Expr, Special

Library = Literal["numpy", "torch"]

_FOLDS = {sp.Add: operator.add, sp.Mul: operator.mul, sp.And: operator.and_, sp.Or: operator.or_}
_RENAMED = {"Abs": "abs", "ceiling": "ceil", "Max": "maximum", "Min": "minimum"}
_IN_SPECIAL = {"erf": "erf", "erfc": "erfc", "erfinv": "erfinv", "loggamma": "gammaln"}


def compiled(
    formula: Expr | Sequence[Expr], arguments: Sequence[Expr], library: Library = "numpy"
) -> Callable[..., Array]:
    """A function of one array for each argument. Several formulas are stacked on the last axis.

    With torch the result is differentiable by autograd. Arithmetic is in double precision.
    Integrals are refined point by point; where that does not settle, the value is NaN.
    """
    if library not in ("numpy", "torch"):
        raise unknown("library", library, ("numpy", "torch"))
    several = isinstance(formula, Sequence)
    formulas = [sp.sympify(each, strict=True) for each in (formula if several else [formula])]
    if missing := sp.Tuple(*formulas).free_symbols - set(arguments):
        raise InputError(f"No argument stands for {', '.join(sorted(map(str, missing)))}.")

    def function(*columns: Array) -> Array:
        evaluate = Evaluator(dict(zip(arguments, columns, strict=True)), library)
        blank = sum(map(evaluate.arrays.zeros_like, map(evaluate, arguments)))
        results = [each + blank for each in evaluate.together(formulas)]
        return evaluate.arrays.stack(results, -1) if several else results[0]

    return function


class Evaluator:
    """Values of formulas at one set of points. Shared parts are computed once.

    Integrals take the rule of the given level, or else one that is fine enough for each point.
    """

    def __init__(
        self, values: Mapping[Expr, Array], library: Library = "numpy", level: int | None = None
    ) -> None:
        self.library, self.level = library, level
        self.arrays = import_module(library)
        self._special = import_module("torch.special" if library == "torch" else "scipy.special")
        self.known = {symbol: self._array(value) for symbol, value in values.items()}

    def __call__(self, formula: Expr) -> Array:
        if formula not in self.known:
            with np.errstate(all="ignore"):  # both branches of a Piecewise are computed
                self.known[formula] = self._compute(formula)
        return self.known[formula]

    def _array(self, value: Any) -> Array:
        if self.library == "torch":
            return self.arrays.as_tensor(value, dtype=self.arrays.float64)
        return np.asarray(value, dtype=np.float64)

    def _compute(self, formula: Expr) -> Array:
        if formula in (sp.true, sp.false):
            return self._array(bool(formula)) > 0
        if formula.is_Atom and formula.is_number:
            return self._array(float(formula) if formula.is_extended_real else np.nan)
        match formula:
            case sp.Piecewise():
                value = self._array(np.nan)
                for branch, condition in reversed(formula.args):
                    value = self.arrays.where(self(condition), self(branch), value)
                return value
            case sp.ITE():
                return self.arrays.where(*map(self, formula.args))
        return self._function(formula)(*map(self, formula.args))

    def _function(self, formula: Expr) -> Callable[..., Array]:
        name, arrays = type(formula).__name__, self.arrays
        if formula.func in _FOLDS:
            return lambda *operands: reduce(_FOLDS[formula.func], operands)
        if formula.is_Relational:
            return COMPARISONS[formula.rel_op]
        match formula:
            case sp.Pow():
                exponent = formula.exp
                return (lambda base, _: base ** float(exponent)) if exponent.is_Number else pow
            case sp.Not():
                return operator.invert
            case sp.Max() | sp.Min():
                return lambda *operands: reduce(getattr(arrays, _RENAMED[name]), operands)
            case sp.Heaviside():
                return lambda x, _: (1 + arrays.sign(x)) / 2
            case sp.gamma():
                return lambda x: arrays.exp(self._special.gammaln(x))
            case sp.factorial():
                return lambda x: arrays.exp(self._special.gammaln(x + 1))
        if isinstance(formula, Special) or name in _IN_SPECIAL:
            found = getattr(self._special, _IN_SPECIAL.get(name) or formula.numeric, None)
        elif formula.is_Function and hasattr(sp, name):
            found = getattr(arrays, _RENAMED.get(name, name), None)
        else:
            found = None
        if found is None:
            raise OutOfReach(f"{self.library} has no form of {name}")
        return found  # type: ignore[no-any-return]

    def together(self, formulas: Sequence[Expr]) -> list[Array]:
        """The values of formulas that may hold integrals."""
        groups: dict[tuple[Expr, ...], list[Expr]] = {}
        for integral in _integrals(formulas):
            groups.setdefault(integral.limits, []).append(integral)
        for group in groups.values():
            columns = {x: self(x) for each in group for x in each.free_symbols}
            blank = sum(map(self.arrays.zeros_like, columns.values()), self._array(0))
            rows = {x: (column + blank).reshape(-1, 1) for x, column in columns.items()}
            integrals = Integrals(group, partial(Evaluator, library=self.library), self.arrays)
            for each, values in zip(group, integrals.at(rows, self.level).T, strict=True):
                self.known[each] = values.reshape(blank.shape)
        return list(map(self, formulas))


def _integrals(formulas: Sequence[Expr]) -> list[Expr]:
    def parts(node: Expr) -> Sequence[Expr]:
        return () if isinstance(node, RealIntegral) else node.args

    return [node for node in reachable(formulas, parts) if isinstance(node, RealIntegral)]
